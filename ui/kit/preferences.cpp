#include "ui/kit/preferences.h"

#include <QFileInfo>
#include <QSettings>

#include "ui/kit/qt_text.h"

namespace scalpel {
namespace {

constexpr int kMostRecentFiles = 10;

QStringList themeNames() {
    return {"system", "light", "dark"};
}

QString pythonKey(bool isOneFlow) {
    return isOneFlow ? "import/oneflow_python" : "import/tensorflow_python";
}

}  // namespace

ViewPreferences loadViewPreferences() {
    const QSettings settings;
    return {{settings.value("view/attributes", false).toBool(), settings.value("view/weights", true).toBool(),
             settings.value("view/names", false).toBool(), settings.value("view/quantisers", false).toBool()},
            settings.value("view/minimap", true).toBool(),
            static_cast<ThemeChoice>(
                std::max<qsizetype>(0, themeNames().indexOf(settings.value("view/theme").toString())))};
}

void storeViewPreferences(const ViewPreferences& preferences) {
    QSettings settings;
    settings.setValue("view/attributes", preferences.display.attributes);
    settings.setValue("view/weights", preferences.display.weights);
    settings.setValue("view/names", preferences.display.names);
    settings.setValue("view/quantisers", preferences.display.quantisers);
    settings.setValue("view/minimap", preferences.showsMinimap);
    settings.setValue("view/theme", themeNames().at(static_cast<qsizetype>(preferences.theme)));
}

QByteArray storedArrangement(const QString& part) {
    return QSettings().value("arrangement/" + part).toByteArray();
}

void storeArrangement(const QString& part, const QByteArray& state) {
    QSettings().setValue("arrangement/" + part, state);
}

QString storedTarget() {
    return QSettings().value("check/target", "onnxruntime").toString();
}

void storeTarget(const QString& choice) {
    QSettings().setValue("check/target", choice);
}

QString compilerPython(const QString& target) {
    const QSettings settings;
    return settings.value("check/pythons").toMap().value(target, settings.value("check/python")).toString();
}

void storeCompilerPython(const QString& target, const QString& program) {
    QSettings settings;
    QVariantMap programs = settings.value("check/pythons").toMap();
    programs[target] = program;
    settings.setValue("check/pythons", programs);
    settings.setValue("check/python", program);
}

QString importPython(bool isOneFlow) {
    return QSettings().value(pythonKey(isOneFlow)).toString();
}

void storeImportPython(bool isOneFlow, const QString& program) {
    QSettings().setValue(pythonKey(isOneFlow), program);
}

QStringList recentFiles() {
    QStringList files = QSettings().value("files/recent").toStringList();
    files.removeIf([](const QString& file) { return !QFileInfo::exists(file); });
    return files;
}

void addRecentFile(const Path& path) {
    QStringList files = recentFiles();
    files.prepend(QFileInfo(fromPath(path)).absoluteFilePath());
    files.removeDuplicates();
    QSettings().setValue("files/recent", files.mid(0, kMostRecentFiles));
}

void clearRecentFiles() {
    QSettings().remove("files/recent");
}

}  // namespace scalpel
