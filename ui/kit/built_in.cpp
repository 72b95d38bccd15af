#include "ui/kit/built_in.h"

#include <QDir>

#include "core/base/text.h"
#include "ui/kit/qt_text.h"

namespace scalpel {
namespace {

std::string resourceText(const QString& name) {
    return readResource(":/" + name).toStdString();
}

}  // namespace

Target loadTarget(const std::string& choice) {
    const std::string name = lowercase(choice);
    if (name == "onnxruntime" || name == "tensorrt") {
        Target target = parseTarget(resourceText(QString::fromStdString("tables/" + name + ".json")));
        target.isOwnRuntime = name == "onnxruntime";
        return target;
    }
    if (!stampOf(choice) && !choice.contains('.') && !choice.contains('/'))
        fail("The target is onnxruntime, tensorrt or the file of a table, not {}.", quote(choice));
    return readTarget(choice);
}

TfOpsTable loadTfOpsTable(const Path& path) {
    return path.empty() ? parseTfOpsTable(resourceText("tables/tensorflow.json")) : readTfOpsTable(path);
}

ImportScripts importScripts() {
    ImportScripts scripts;
    for (const QString& name : QDir(":/importers").entryList())
        scripts[name.toStdString()] = resourceText("importers/" + name);
    return scripts;
}

}  // namespace scalpel
