#include "ui/dialogs/file_actions.h"

#include <QCoreApplication>
#include <QFileDialog>
#include <QMessageBox>
#include <QPushButton>

#include "core/base/text.h"
#include "core/edit/recipe.h"
#include "core/workflow/saving.h"
#include "ui/dialogs/storage_dialog.h"
#include "ui/document/waiting.h"
#include "ui/kit/preferences.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

QString tr(const char* text) {
    return QCoreApplication::translate("FileActions", text);
}

// A running save may be about to change the document's path, so nothing that uses the path may start.
bool mustWaitForSave(Document& document) {
    if (document.file().isSaving())
        document.tell(Notice::Level::Note, tr("Wait for the save to end, or cancel it."));
    return document.file().isSaving();
}

// Missing weights have a question of their own.
bool confirmErrors(Document& document, QWidget* parent) {
    Result<Problems> found = waitFor<Problems>(document, [&](const auto& finish) {
        document.study(
            tr("Checking"),
            [find = document.problemFinder()](const SnapshotPtr& snapshot, const Progress& progress) {
                return find(snapshot, nullptr, progress);
            },
            finish);
    });
    if (!found) return found.error().kind != ErrorKind::Cancelled;
    Problems& problems = *found;
    std::erase_if(problems, [](const Problem& problem) { return problem.kind == "missing_data"; });
    const size_t errors = countErrors(problems);
    if (errors == 0) return true;
    const QString question = tr("The model has %1, so a runtime may refuse it.\n\n%2")
                                 .arg(toQt(counted(errors, "error")), toQt(problems.front().message));
    return ask(parent, tr("Save with errors?"), question, QMessageBox::Save | QMessageBox::Cancel,
               tr("Save anyway")) == QMessageBox::Save;
}

bool saveTo(Document& document, const Path& path, SaveOptions options, QWidget* parent) {
    if (mustWaitForSave(document)) return false;
    if (!options.allowAbsentWeights && !confirmErrors(document, parent)) return false;
    const Result<void> saved =
        waitFor<void>(document, [&](const auto& finish) { document.file().save(path, options, finish); });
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

std::vector<Path> askForModels(QWidget* parent) {
    const QStringList recent = recentFiles();
    const QString folder = recent.empty() ? QString() : QFileInfo(recent.front()).path();
    std::vector<Path> paths;
    // Following a link would lose the data file of a model in a Hugging Face cache.
    for (const QString& file :
         QFileDialog::getOpenFileNames(parent, tr("Open a model"), folder,
                                       tr("ONNX models (*.onnx *.onnxtxt);;TensorFlow models (*.pb *.pbtxt "
                                          "*.keras *.h5 *.tflite);;All files (*)"),
                                       nullptr, QFileDialog::DontResolveSymlinks)) {
        paths.push_back(toPath(file));
    }
    return paths;
}

bool saveDocument(Document& document, QWidget* parent) {
    const std::optional<FileStamp> onDisk = stampOf(document.file().path());
    if (!document.file().isSaving() && onDisk && onDisk != document.file().stamp() &&
        ask(parent, tr("Replace the file?"),
            tr("Another program has changed %1. Saving replaces its version.")
                .arg(toQt(quote(document.file().path().filename().string()))),
            QMessageBox::Save | QMessageBox::Cancel, tr("Replace")) != QMessageBox::Save)
        return false;
    return saveTo(document, document.file().path(), {}, parent);
}

bool saveDocumentAs(Document& document, QWidget* parent, const SaveOptions& options) {
    const auto path = askForTarget(parent, tr("Save as"), document.file().path(),
                                   {tr("ONNX model (*.onnx)"), tr("ONNX text (*.onnxtxt)")});
    return path && saveTo(document, *path, options, parent);
}

void saveDocumentWithOptions(Document& document, QWidget* parent) {
    if (const auto options = askForStorage(*document.index().model(), parent))
        saveDocumentAs(document, parent, *options);
}

bool confirmDiscarding(Document& document, QWidget* parent) {
    if (mustWaitForSave(document)) return false;
    // The window takes edits while a save runs, so there may be new ones afterwards.
    while (document.hasEditsToLose()) {
        const int answer =
            ask(parent, tr("Unsaved edits"),
                tr("Save the edits to %1?").arg(toQt(quote(document.file().path().filename().string()))),
                QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel);
        if (answer == QMessageBox::Discard) return true;
        if (answer != QMessageBox::Save || !saveDocument(document, parent)) return false;
    }
    return true;
}

void reloadDocument(Document& document, const ExternalDataOptions& options, QWidget* parent) {
    if (!confirmDiscarding(document, parent)) return;
    document.file().load(document.file().path(), options, [&document](const Result<void>& loaded) {
        if (loaded) {
            document.tell(Notice::Level::Note, tr("Reloaded."));
        } else {
            document.tell(loaded.error());
        }
    });
}

void locateExternalData(Document& document, QWidget* parent) {
    const QString folder = QFileDialog::getExistingDirectory(parent, tr("The folder of the external data"),
                                                             fromPath(folderOf(document.file().path())));
    if (!folder.isEmpty()) reloadDocument(document, {.folder = toPath(folder)}, parent);
}

void askAndSaveHalves(Document& document, const std::array<Edit, 2>& halves, QWidget* parent) {
    const auto named = [](Path path, std::string_view suffix) {
        return path.replace_filename(formatted("{}{}.onnx", path.stem().string(), suffix));
    };
    std::array<Path, 2> paths;
    for (const size_t half : {0, 1}) {
        const Path suggestion = named(document.file().path(), half == 0 ? "_first" : "_second");
        const auto path = askForTarget(
            parent, half == 0 ? tr("Save the first half") : tr("Save the second half"),
            half == 0 ? suggestion : folderOf(paths[0]) / suggestion.filename(), {tr("ONNX model (*.onnx)")});
        if (!path) return;
        if (*path == paths[0] || (stampOf(*path) && stampOf(*path) == document.file().stamp()))
            return document.tell(Notice::Level::Error,
                                 tr("Each half needs a file of its own, which is not the open model's."));
        paths[half] = *path;
    }
    const std::array parts = {PartToSave{halves[0], paths[0]}, PartToSave{halves[1], paths[1]}};
    const auto work = [parts, source = document.file().path()](const SnapshotPtr& snapshot,
                                                               const Progress& progress) {
        return saveParts(snapshot, parts, {.source = source}, progress);
    };
    document.study(tr("Saving the halves"), work,
                   [&document](const Result<Report>& report) { document.tell(report); });
}

void saveRecipe(Document& document, QWidget* parent) {
    const auto path =
        askForTarget(parent, tr("Save the recipe"),
                     Path(document.file().path()).replace_extension("recipe.json"), {tr("Recipe (*.json)")});
    if (!path) return;
    document.runTask(tr("Saving the recipe"),
                     [recipe = Recipe{document.history().edits(), document.file().openedPath().filename()},
                      path = *path](const Progress&) {
                         writeRecipe(recipe, path);
                         return Report{{formatted("Saved {} as {}.", counted(recipe.steps.size(), "step"),
                                                  quote(path.string()))}};
                     });
}

void applyRecipe(Document& document, QWidget* parent) {
    const QString file =
        QFileDialog::getOpenFileName(parent, tr("Apply a recipe"), fromPath(folderOf(document.file().path())),
                                     tr("Recipes (*.json);;All files (*)"));
    if (file.isEmpty()) return;
    const Result<Recipe> recipe = attempt([&] { return readRecipe(toPath(file)); });
    if (recipe) {
        document.apply(recipe->steps, nullptr);
    } else {
        document.tell(recipe.error());
    }
}

}  // namespace scalpel
