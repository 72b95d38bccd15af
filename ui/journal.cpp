#include "ui/journal.h"

#include <utility>

#include <QDir>
#include <QMessageBox>
#include <QPushButton>
#include <QStandardPaths>
#include <QUuid>

#include "core/base/text.h"
#include "ui/document_view.h"
#include "ui/main_window.h"
#include "ui/qt_text.h"
#include "ui/widgets.h"

namespace scalpel {
namespace {

Path journalFolder() {
    return toPath(QStandardPaths::writableLocation(QStandardPaths::GenericStateLocation)) / "onnx-scalpel" /
           "journals";
}

// Null if a running program has it.
std::unique_ptr<QLockFile> takeLock(const Path& journal) {
    auto lock = std::make_unique<QLockFile>(fromPath(journal) + ".lock");
    lock->setStaleLockTime(0);
    return lock->tryLock() ? std::move(lock) : nullptr;
}

std::string stampText(const std::optional<FileStamp>& stamp) {
    return stamp ? formatted("{} {}", stamp->size, stamp->modified) : "";
}

void discard(const Path& journal) {
    QFile::remove(fromPath(journal));
}

void offer(MainWindow& window, const Path& journal, const std::shared_ptr<QLockFile>& lock) {
    const Result<Recipe> recipe = attempt([&] { return readRecipe(journal); });
    QMessageBox box(QMessageBox::Question, Journal::tr("Unsaved edits"), {}, QMessageBox::Discard, &window);
    box.setTextFormat(Qt::PlainText);
    box.setEscapeButton(box.addButton(Journal::tr("Ask again later"), QMessageBox::RejectRole));
    QString text =
        recipe ? Journal::tr("Scalpel ended with %1 to %2.")
                     .arg(toQt(counted(recipe->steps.size(), "unsaved edit")), toQt(quote(recipe->source)))
               : Journal::tr("Scalpel ended with unsaved edits, which cannot be read. %1")
                     .arg(toQt(recipe.error().message));
    if (recipe && stampText(stampOf(recipe->source)) != recipe->sourceStamp)
        text += stampOf(recipe->source) ? Journal::tr(" The file has changed since, so check the result.")
                                        : Journal::tr(" The file is gone. The edits are a recipe in %1.")
                                              .arg(toQt(quote(journal.string())));
    box.setText(text);
    QPushButton* recover = recipe && stampOf(recipe->source)
                               ? box.addButton(Journal::tr("Recover"), QMessageBox::AcceptRole)
                               : nullptr;
    box.setDefaultButton(recover);
    if (box.exec() == QMessageBox::Discard) return discard(journal);
    if (!recover || box.clickedButton() != recover) return;
    window.open(recipe->source);
    window.currentView()->document().apply(
        recipe->steps, [&window, journal, lock](const Result<void>& applied) {
            if (applied) return discard(journal);
            showError(&window, Journal::tr("Not recovered"),
                      Journal::tr("%1\n\nThe edits are still a recipe in %2.")
                          .arg(toQt(applied.error().message), toQt(quote(journal.string()))));
        });
}

}  // namespace

Journal::Journal(Document& document)
    : document_(document),
      path_(journalFolder() / (QUuid::createUuid().toString(QUuid::Id128).toStdString() + ".json")) {
    // Queued, because the history's index moves only after the step has been taken.
    connect(&document, &Document::changed, this, [this](Document::Changes changes) {
        if (!changes.testFlag(Document::Change::File)) return;
        isOutOfDate_ = true;
        QMetaObject::invokeMethod(this, &Journal::update, Qt::QueuedConnection);
    });
}

Journal::~Journal() {
    writer_.reset();
    discard(path_);
}

void Journal::update() {
    if (!writer_ || writer_->isRunning() || !std::exchange(isOutOfDate_, false)) return;
    const std::optional<Document::Unsaved> unsaved = document_.unsaved();
    if (!unsaved) return discard(path_);
    if (!lock_ && QDir().mkpath(fromPath(path_.parent_path()))) lock_ = takeLock(path_);
    const Recipe recipe{unsaved->edits, std::filesystem::absolute(unsaved->base), stampText(unsaved->stamp)};
    writer_->start(
        {}, [recipe, path = path_](const Progress&) { writeRecipe(recipe, path); },
        [this](const Result<void>& written) {
            if (!written && !std::exchange(hasWarned_, true))
                document_.tell(
                    Notice::Level::Warning,
                    tr("Your edits would not survive a crash. %1").arg(toQt(written.error().message)));
            QMetaObject::invokeMethod(this, &Journal::update, Qt::QueuedConnection);
        });
}

void offerRecovery(MainWindow& window) {
    for (const QFileInfo& file :
         QDir(fromPath(journalFolder())).entryInfoList({"*.json"}, QDir::Files, QDir::Time)) {
        const Path journal = toPath(file.filePath());
        if (const std::shared_ptr lock = takeLock(journal)) offer(window, journal, lock);
    }
}

}  // namespace scalpel
