#include "ui/file_actions.h"

#include <QCoreApplication>
#include <QEventLoop>
#include <QFileDialog>
#include <QMessageBox>
#include <QPointer>
#include <QPushButton>

#include "core/base/text.h"
#include "ui/canvas/export.h"
#include "ui/dialogs/storage_dialog.h"
#include "ui/preferences.h"
#include "ui/qt_text.h"
#include "ui/widgets.h"

namespace scalpel {
namespace {

QString tr(const char* text) {
    return QCoreApplication::translate("FileActions", text);
}

// Each filter is like "Name (*.ending)", and gives its ending to a name that has none.
std::optional<Path> askForTarget(QWidget* parent, const QString& title, const Path& suggestion,
                                 const QStringList& filters) {
    QFileDialog dialog(parent, title, fromPath(folderOf(suggestion)));
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setNameFilters(filters);
    const auto useEnding = [&](const QString& filter) {
        dialog.setDefaultSuffix(filter.section("*.", 1).chopped(1));
    };
    useEnding(filters.front());
    QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog, useEnding);
    dialog.selectFile(fromPath(suggestion.filename()));
    return dialog.exec() == QDialog::Accepted ? std::optional(toPath(dialog.selectedFiles().front()))
                                              : std::nullopt;
}

int ask(QWidget* parent, const QString& title, const QString& text, QMessageBox::StandardButtons buttons,
        const QString& saveText = {}) {
    QMessageBox box(QMessageBox::Warning, title, {}, buttons, parent);
    box.setTextFormat(Qt::PlainText);
    box.setText(text);
    if (!saveText.isEmpty()) box.button(QMessageBox::Save)->setText(saveText);
    return box.exec();
}

// The window stays alive meanwhile, so the document may be gone afterwards.
Result<void> saveAndWait(Document& document, const Path& path, const SaveOptions& options) {
    Result<void> result = std::unexpected(Error{"The model was closed.", ErrorKind::Cancelled});
    QEventLoop loop;
    QObject::connect(&document, &QObject::destroyed, &loop, &QEventLoop::quit);
    document.save(path, options, [&](const Result<void>& saved) {
        result = saved;
        loop.quit();
    });
    loop.exec();
    return result;
}

// A running save may be about to change the document's path, so nothing that uses the path may start.
bool mustWaitForSave(Document& document) {
    if (document.isSaving())
        document.tell(Notice::Level::Note, tr("Wait for the save to end, or cancel it."));
    return document.isSaving();
}

bool saveTo(Document& document, const Path& path, SaveOptions options, QWidget* parent) {
    if (mustWaitForSave(document)) return false;
    const Result<void> saved = saveAndWait(document, path, options);
    if (saved) addRecentFile(path);
    if (saved || saved.error().kind == ErrorKind::Cancelled) return saved.has_value();

    const QString cause = toQt(saved.error().message);
    if (saved.error().kind != ErrorKind::WeightsUnavailable || options.storage != Storage::Keep) {
        showError(parent, tr("Not saved"),
                  cause + "\n\n" + tr("Nothing was written, and your edits are still here."));
        return false;
    }
    const QString question =
        cause + "\n\n" + tr("The graph can be saved, but it will run only with the original data beside it.");
    options.allowAbsentWeights = true;
    return ask(parent, tr("Weights are missing"), question, QMessageBox::Save | QMessageBox::Cancel,
               tr("Save without weights")) == QMessageBox::Save &&
           saveTo(document, path, options, parent);
}

}  // namespace

std::vector<Path> askForModels(QWidget* parent) {
    const QStringList recent = recentFiles();
    const QString folder = recent.empty() ? QString() : QFileInfo(recent.front()).path();
    std::vector<Path> paths;
    // Following a link would lose the data file of a model in a Hugging Face cache.
    for (const QString& file : QFileDialog::getOpenFileNames(
             parent, tr("Open a model"), folder, tr("ONNX models (*.onnx *.onnxtxt);;All files (*)"), nullptr,
             QFileDialog::DontResolveSymlinks)) {
        paths.push_back(toPath(file));
    }
    return paths;
}

bool saveDocument(Document& document, QWidget* parent) {
    return saveTo(document, document.path(), {}, parent);
}

bool saveDocumentAs(Document& document, QWidget* parent, const SaveOptions& options) {
    const auto path = askForTarget(parent, tr("Save as"), document.path(),
                                   {tr("ONNX model (*.onnx)"), tr("ONNX text (*.onnxtxt)")});
    return path && saveTo(document, *path, options, parent);
}

void saveDocumentWithOptions(Document& document, QWidget* parent) {
    if (const auto options = askForStorage(*document.index().model(), parent))
        saveDocumentAs(document, parent, *options);
}

bool confirmDiscarding(Document& document, QWidget* parent) {
    if (mustWaitForSave(document)) return false;
    if (!document.isModified()) return true;
    const int answer = ask(parent, tr("Unsaved edits"),
                           tr("Save the edits to %1?").arg(toQt(quote(document.path().filename().string()))),
                           QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel);
    return answer == QMessageBox::Discard || (answer == QMessageBox::Save && saveDocument(document, parent));
}

void reloadDocument(Document& document, const ExternalDataOptions& options, QWidget* parent) {
    if (!confirmDiscarding(document, parent)) return;
    document.load(document.path(), options, [&document](const Result<void>& loaded) {
        document.tell(loaded ? Notice::Level::Note : Notice::Level::Error,
                      loaded ? tr("Reloaded.") : toQt(loaded.error().message));
    });
}

void locateExternalData(Document& document, QWidget* parent) {
    const QString folder = QFileDialog::getExistingDirectory(parent, tr("The folder of the external data"),
                                                             fromPath(folderOf(document.path())));
    if (!folder.isEmpty()) reloadDocument(document, {.folder = toPath(folder)}, parent);
}

void exportDocument(Document& document, QWidget* parent) {
    const auto path =
        askForTarget(parent, tr("Export the graph"), Path(document.path()).replace_extension(),
                     {tr("SVG drawing (*.svg)"), tr("PNG image (*.png)"), tr("PDF document (*.pdf)")});
    if (!path) return;
    document.runTask(tr("Exporting"), [picture = document.picture(), path = *path, theme = currentTheme()](
                                          const Progress&) { return exportPicture(*picture, path, theme); });
}

}  // namespace scalpel
