#pragma once

#include <QLockFile>

#include "core/edit/recipe.h"
#include "ui/document/document.h"

namespace scalpel {

Path journalFolder();
std::unique_ptr<QLockFile> lockJournal(const Path& journal);  // Null if a running program has it.
void discardJournal(const Path& journal);
// A crash may leave a copy of a model while there is nothing to recover.
void discardOrphanedCopies();
std::string stampText(const std::optional<FileStamp>& stamp);

// Keeps a document's unsaved edits on disk as a recipe, for as long as it is open. A lock tells the journal
// of a running program from one that a crash left behind.
class Journal : public QObject {
    Q_OBJECT

public:
    explicit Journal(Document& document);
    ~Journal() override;

private:
    void update();

    Document& document_;
    Path path_;
    std::unique_ptr<QLockFile> lock_;
    std::optional<Job> writer_{std::in_place};
    std::weak_ptr<const Model> copied_;  // The copy stays between undos, since it may be large.
    bool isOutOfDate_ = false;
    bool hasWarned_ = false;
};

}  // namespace scalpel
