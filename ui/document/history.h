#pragma once

#include <set>

#include <QUndoStack>

#include "core/edit/edit.h"

namespace scalpel {

// A selection and its graph, in terms that outlive a snapshot.
struct Bookmark {
    std::vector<std::string> trail;
    std::set<NodeId> nodes;
    std::vector<std::string> tensors;
};

// The states of a model, and the edits between them. Models are values, so undoing is going back to an
// earlier one.
class History : public QUndoStack {
    Q_OBJECT

public:
    // Each step remembers where the user was.
    explicit History(std::function<Bookmark()> bookmarkNow) : bookmarkNow_(std::move(bookmarkNow)) {}
    ~History() override;

    void restart(const SnapshotPtr& opened);

    // Adds a step for each that changed the model. Returns what there is to tell.
    Report record(std::span<const EditOutcome> outcomes);

    const ModelPtr& model() const { return model_; }  // Null until the first restart.
    ModelPtr modelAt(int step) const;                 // After that many steps.

    // Up to the cursor, which is the recipe.
    std::vector<Edit> edits(int first = 0) const;

    // Every state from that one to the current one. Empty if it is none of this history.
    std::vector<ModelPtr> statesFrom(const ModelPtr& start) const;

    // Of the current model. Indexing a large one takes a moment, so it is left to the thread that needs it.
    std::function<SnapshotPtr()> snapshotMaker() const;
    // Keeps the analyses of a snapshot that was made so, if its model is still the current one.
    void keep(const SnapshotPtr& snapshot);

signals:
    void restarted();
    // Undo and redo have a bookmark to go back to.
    void modelChanged(const std::optional<scalpel::Bookmark>& restored);

private:
    class Step;

    const Step& stepAt(int position) const;
    void setModel(ModelPtr model, const std::optional<Bookmark>& restored);

    std::function<Bookmark()> bookmarkNow_;
    ModelPtr model_;
    ModelPtr openedModel_;
    SnapshotPtr latestSnapshot_;  // Of `model_`, or of a state shortly before it.
};

}  // namespace scalpel
