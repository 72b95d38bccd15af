#include "ui/document/history.h"

#include <utility>

#include "core/base/text.h"
#include "ui/kit/qt_text.h"

namespace scalpel {

class History::Step final : public QUndoCommand {
public:
    Step(History& history, const EditOutcome& outcome)
        : QUndoCommand(toQt(outcome.title + (outcome.reason.empty() ? "" : ", because: " + outcome.reason)) +
                       '\n' + withoutMnemonics(toQt(outcome.title))),
          history_(history),
          edit_(outcome.edit),
          before_(history.model_),
          after_(outcome.snapshot->model()),
          bookmark_(history.bookmarkNow_()) {}

    const Edit& edit() const { return edit_; }
    const ModelPtr& after() const { return after_; }
    void undo() override { history_.setModel(before_, bookmark_); }
    void redo() override {
        const bool isFirstRun = std::exchange(isFirstRun_, false);
        history_.setModel(after_, isFirstRun ? std::nullopt : std::optional(bookmark_));
    }

private:
    History& history_;
    Edit edit_;
    ModelPtr before_;
    ModelPtr after_;
    Bookmark bookmark_;
    bool isFirstRun_ = true;
};

// The stack's own destructor would tell its views, which ask back.
History::~History() {
    disconnect();
}

void History::restart(const SnapshotPtr& opened) {
    latestSnapshot_ = opened;
    openedModel_ = opened->model();
    clear();
    emit restarted();
    setModel(openedModel_, std::nullopt);
}

Report History::record(std::span<const EditOutcome> outcomes) {
    Report report;
    for (const EditOutcome& outcome : outcomes) {
        latestSnapshot_ = outcome.snapshot;
        if (latestSnapshot_->model() != model_) push(new Step(*this, outcome));
        report.warnings.append_range(outcome.report.warnings);
    }
    if (outcomes.size() == 1) report.notes = outcomes.front().report.notes;
    if (outcomes.size() > 1) report.notes = {formatted("Applied {}.", counted(outcomes.size(), "step"))};
    return report;
}

ModelPtr History::modelAt(int step) const {
    return step == 0 ? openedModel_ : stepAt(step - 1).after();
}

std::vector<Edit> History::edits(int first) const {
    std::vector<Edit> edits;
    for (int step = first; step < index(); ++step) edits.push_back(stepAt(step).edit());
    return edits;
}

std::vector<ModelPtr> History::statesFrom(const ModelPtr& start) const {
    int step = 0;
    while (step <= count() && modelAt(step) != start) ++step;
    if (step > count()) return {};
    std::vector<ModelPtr> states = {start};
    while (step != index()) {
        step += step < index() ? 1 : -1;
        states.push_back(modelAt(step));
    }
    return states;
}

std::function<SnapshotPtr()> History::snapshotMaker() const {
    return [model = model_, latest = latestSnapshot_] {
        return latest->model() == model ? latest : std::make_shared<Snapshot>(model, *latest);
    };
}

void History::keep(const SnapshotPtr& snapshot) {
    if (snapshot->model() == model_) latestSnapshot_ = snapshot;
}

const History::Step& History::stepAt(int position) const {
    return dynamic_cast<const Step&>(*command(position));
}

void History::setModel(ModelPtr model, const std::optional<Bookmark>& restored) {
    model_ = std::move(model);
    emit modelChanged(restored);
}

}  // namespace scalpel
