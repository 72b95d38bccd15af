#pragma once

#include <QFileSystemWatcher>
#include <QTimer>

#include "ui/document/document.h"

namespace scalpel {

// Offers to reload a document, and to replay its edits, when another program changes its file.
class FileWatcher : public QObject {
    Q_OBJECT

public:
    explicit FileWatcher(Document& document);

private:
    void watch();
    void look();

    Document& document_;
    QFileSystemWatcher watcher_;
    QTimer quiet_;
    std::optional<FileStamp> offered_;
};

void reloadAndReplay(Document& document);

}  // namespace scalpel
