#include "ui/kit/built_in.h"

#include <QDir>

#include "core/base/text.h"
#include "ui/kit/qt_text.h"

namespace scalpel {
namespace {

std::string resourceText(const QString& name) {
    return readResource(":/" + name).toStdString();
}

std::map<std::string, std::string> scriptsIn(const QString& folder) {
    std::map<std::string, std::string> scripts;
    for (const QString& name : QDir(":/" + folder).entryList())
        scripts[name.toStdString()] = resourceText(folder + '/' + name);
    return scripts;
}

}  // namespace

Target loadTarget(const std::string& choice) {
    const std::string name = lowercase(choice);
    if (std::ranges::contains(kBuiltInTargets, name, &BuiltInTarget::id)) {
        Target target = parseTarget(resourceText(QString::fromStdString("tables/" + name + ".json")));
        target.isOwnRuntime = name == "onnxruntime";
        return target;
    }
    if (!stampOf(choice) && !choice.contains('.') && !choice.contains('/'))
        fail(
            "The target is onnxruntime, tensorrt, tensorrt-rtx, qnn, openvino or the file of a table, not "
            "{}.",
            quote(choice));
    return readTarget(choice);
}

TfOpsTable loadTfOpsTable(const Path& path) {
    return path.empty() ? parseTfOpsTable(resourceText("tables/tensorflow.json")) : readTfOpsTable(path);
}

ImportScripts importScripts() {
    return scriptsIn("importers");
}

std::map<std::string, std::string> adapterScripts() {
    return scriptsIn("adapters");
}

}  // namespace scalpel
