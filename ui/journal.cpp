#include "ui/journal.h"

#include <utility>

#include <QDir>
#include <QStandardPaths>
#include <QUuid>

#include "ui/qt_text.h"

namespace scalpel {

Path journalFolder() {
    return toPath(QStandardPaths::writableLocation(QStandardPaths::GenericStateLocation)) / "onnx-scalpel" /
           "journals";
}

std::unique_ptr<QLockFile> lockJournal(const Path& journal) {
    auto lock = std::make_unique<QLockFile>(fromPath(journal) + ".lock");
    lock->setStaleLockTime(0);
    return lock->tryLock() ? std::move(lock) : nullptr;
}

std::string stampText(const std::optional<FileStamp>& stamp) {
    return stamp ? formatted("{} {}", stamp->size, stamp->modified) : "";
}

void discardJournal(const Path& journal) {
    QFile::remove(fromPath(journal));
}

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
    if (std::uncaught_exceptions() == 0) discardJournal(path_);
}

void Journal::update() {
    if (!writer_ || writer_->isRunning() || !std::exchange(isOutOfDate_, false)) return;
    const std::optional<Document::Unsaved> unsaved = document_.unsaved();
    if (!unsaved) return discardJournal(path_);
    if (!lock_ && QDir().mkpath(fromPath(path_.parent_path()))) lock_ = lockJournal(path_);
    const ExternalDataOptions& data = unsaved->externalData;
    const Recipe recipe{unsaved->edits, std::filesystem::absolute(unsaved->base), stampText(unsaved->stamp),
                        data.folder ? std::filesystem::absolute(*data.folder) : Path(), data.ignore};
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

}  // namespace scalpel
