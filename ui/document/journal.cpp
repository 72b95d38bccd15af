#include "ui/document/journal.h"

#include <utility>

#include <QDir>
#include <QStandardPaths>
#include <QUuid>

#include "ui/kit/qt_text.h"

namespace scalpel {
namespace {

Path copyFolderOf(Path journal) {
    return journal.replace_extension(".copy");
}

void saveCopy(const Model& model, const Path& target, const Progress& progress) {
    std::filesystem::create_directories(target.parent_path());
    std::filesystem::permissions(target.parent_path(), std::filesystem::perms::owner_all);
    orThrow(saveModel(model, target, {.allowAbsentWeights = true}, progress));
}

}  // namespace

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
    QDir(fromPath(copyFolderOf(journal))).removeRecursively();
}

void discardOrphanedCopies() {
    for (const QFileInfo& folder : QDir(fromPath(journalFolder())).entryInfoList({"*.copy"}, QDir::Dirs)) {
        const Path journal = toPath(folder.filePath()).replace_extension(".json");
        if (const auto lock = lockJournal(journal); lock && !stampOf(journal)) discardJournal(journal);
    }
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
    const std::optional<DocumentFile::Unsaved> unsaved = document_.file().unsaved();
    if (!unsaved) {
        QFile::remove(fromPath(path_));
        return;
    }
    if (!lock_ && QDir().mkpath(fromPath(path_.parent_path()))) lock_ = lockJournal(path_);
    const ExternalDataOptions& data = unsaved->externalData;
    Recipe recipe{unsaved->edits, std::filesystem::absolute(unsaved->base), stampText(unsaved->stamp),
                  data.folder ? std::filesystem::absolute(*data.folder) : Path(), data.ignore};
    if (unsaved->overwritten) recipe.sourceCopy = copyFolderOf(path_) / unsaved->base.filename();
    const ModelPtr toCopy = unsaved->overwritten == copied_.lock() ? nullptr : unsaved->overwritten;
    writer_->start(
        {},
        [recipe, toCopy, path = path_](const Progress& progress) {
            if (toCopy) saveCopy(*toCopy, recipe.sourceCopy, progress);
            writeRecipe(recipe, path);
        },
        [this, toCopy](const Result<void>& written) {
            if (written && toCopy) copied_ = toCopy;
            if (!written && !std::exchange(hasWarned_, true))
                document_.tell(
                    Notice::Level::Warning,
                    tr("Your edits would not survive a crash. %1").arg(toQt(written.error().message)));
            QMetaObject::invokeMethod(this, &Journal::update, Qt::QueuedConnection);
        });
}

}  // namespace scalpel
