#pragma once

#include <QLockFile>

#include "core/edit/recipe.h"
#include "ui/document.h"

namespace scalpel {

class MainWindow;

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
    bool isOutOfDate_ = false;
    bool hasWarned_ = false;
};

// Asks about each journal that was left behind.
void offerRecovery(MainWindow& window);

}  // namespace scalpel
