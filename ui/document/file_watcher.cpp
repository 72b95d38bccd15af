#include "ui/document/file_watcher.h"

#include <utility>

#include "core/base/text.h"
#include "ui/kit/qt_text.h"

namespace scalpel {

FileWatcher::FileWatcher(Document& document) : document_(document) {
    // An export takes a while, and is of no use before it ends.
    quiet_.setSingleShot(true);
    quiet_.setInterval(500);
    connect(&watcher_, &QFileSystemWatcher::fileChanged, &quiet_, qOverload<>(&QTimer::start));
    connect(&watcher_, &QFileSystemWatcher::directoryChanged, this, [this] {
        if (!quiet_.isActive()) quiet_.start();
    });
    connect(&quiet_, &QTimer::timeout, this, &FileWatcher::look);
    connect(&document, &Document::changed, this, [this](Document::Changes changes) {
        if (changes.testFlag(Document::Change::File)) watch();
    });
}

// The folder too, because a file that is replaced by a rename is no longer watched.
void FileWatcher::watch() {
    const QStringList wanted = {fromPath(document_.file().path()),
                                fromPath(folderOf(document_.file().path()))};
    const QStringList watched = watcher_.files() + watcher_.directories();
    if (watched == wanted || !document_.file().stamp()) return;
    if (!watched.empty()) watcher_.removePaths(watched);
    if (stampOf(document_.file().path())) watcher_.addPath(wanted[0]);
    watcher_.addPath(wanted[1]);
}

void FileWatcher::look() {
    if (document_.file().isSaving()) return quiet_.start();
    watch();
    const std::optional<FileStamp> stamp = stampOf(document_.file().path());
    if (!stamp || stamp == document_.file().stamp() || std::exchange(offered_, stamp) == stamp) return;
    emit document_.noticed(
        {Notice::Level::Warning,
         tr("%1 has changed on disk.").arg(toQt(quote(document_.file().path().filename().string()))),
         document_.history().index() == 0 ? tr("Reload") : tr("Reload and replay the edits"),
         [&document = document_] { reloadAndReplay(document); }});
}

void reloadAndReplay(Document& document) {
    document.file().replay([&document](const Result<void>& loaded) {
        if (!loaded)
            document.tell(
                Error{loaded.error().message + " The open model is as it was.", loaded.error().kind});
    });
}

}  // namespace scalpel
