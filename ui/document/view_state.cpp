#include "ui/document/view_state.h"

#include <utility>

#include <QThreadPool>

#include "core/model/address.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/theme.h"

// Drawing. navigation.cpp has the rest of the class.

namespace scalpel {
namespace {

constexpr size_t kMostRecentPictures = 3;

// An edit may have removed the graph that was open.
ScopeRef innermostThatExists(const ModelIndex& index, const std::vector<std::string>& trail) {
    for (const std::string& address : trail | std::views::reverse) {
        if (const ScopeRef scope = findScope(index, address); scope != kNone) return scope;
    }
    return kMainScope;
}

}  // namespace

ViewState::ViewState(History& history, Workers& workers)
    : history_(history), engine_(std::make_shared<layout::Engine>(workers)) {
    connect(&history, &History::restarted, this, &ViewState::noteOriginalOutputs);
    connect(&history, &History::modelChanged, this, &ViewState::follow);
}

void ViewState::noteOriginalOutputs() {
    auto outputs = std::make_shared<std::set<std::string, std::less<>>>();
    for (const ValueInfo& output : history_.modelAt(0)->graph->outputs) outputs->insert(output.name);
    options_.originalOutputs = outputs;
}

void ViewState::follow(const std::optional<Bookmark>& restored) {
    options_.seenShapes.reset();
    if (restored && restored->trail != trail_) {
        trail_ = restored->trail;
        recentPictures_.clear();
    }
    bookmarkToRestore_ = restored;
    draw();
}

void ViewState::setDisplayOptions(const DisplayOptions& options) {
    options_.attributes = options.attributes;
    options_.weights = options.weights;
    options_.names = options.names;
    options_.quantisers = options.quantisers;
    redraw();
}

void ViewState::showSeenShapes(const ModelPtr& model, std::shared_ptr<const SeenShapes> shapes) {
    if (model != history_.model()) return;
    options_.seenShapes = std::move(shapes);
    redraw();
}

void ViewState::redraw() {
    recentPictures_.clear();
    draw();
}

void ViewState::draw() {
    if (!history_.model()) return;
    const auto modelOf = [](const PicturePtr& picture) { return picture->snapshot()->model(); };
    const auto recent = std::ranges::find(recentPictures_, history_.model(), modelOf);
    PicturePtr ready;
    if (recent != recentPictures_.end()) {
        ready = *recent;
        recentPictures_.erase(recent);
    }
    const auto work = [makeSnapshot = history_.snapshotMaker(), trail = trail_, options = options_,
                       engine = engine_, previous = picture_, ready](const Progress& progress) {
        if (ready) return ready;
        const SnapshotPtr snapshot = makeSnapshot();
        const ScopeRef scope = innermostThatExists(snapshot->index(), trail);
        return makePicture(snapshot, scope, options, graphTextMeasure(), *engine, progress, previous);
    };
    drawing_.start(tr("Drawing"), work, [this](const Result<PicturePtr>& picture) {
        if (picture) return show(*picture);
        emit warned(tr("%1 The picture is not up to date; View ▸ Redraw draws it again.")
                        .arg(toQt(picture.error().message)));
    });
}

std::function<PicturePtr(const Progress&)> ViewState::drawingOf(const SnapshotPtr& other) const {
    DisplayOptions options = options_;
    options.seenShapes.reset();
    options.originalOutputs.reset();
    return [other, options, trail = trail_, engine = engine_](const Progress& progress) {
        return makePicture(other, innermostThatExists(other->index(), trail), options, graphTextMeasure(),
                           *engine, progress);
    };
}

// For a selection that an edit has taken away: the new node that makes the same result, or the renamed
// tensor.
Selection ViewState::heirsIn(const ModelIndex& later) const {
    const auto withId = [](const ModelIndex& where, NodeId id) {
        const auto found =
            std::ranges::find(where.nodes(), id, [](const IndexedNode& entry) { return entry.node->id; });
        return found == where.nodes().end() ? nullptr : &*found;
    };
    const auto [node, tensor] = selection_.back();
    if (node != kNone) {
        const ValueRef result = index().node(node).output(0);
        const std::vector<ValueRef> same =
            result == kNone ? std::vector<ValueRef>() : findValues(later, addressOf(index(), result));
        const NodeRef heir = same.size() == 1 ? later.value(same.front()).producer : kNone;
        return heir != kNone && !withId(index(), later.node(heir).node->id) ? Selection{{.node = heir}}
                                                                            : Selection();
    }
    const Value& value = index().value(tensor);
    if (value.producer == kNone && value.uses.empty()) return {};
    const IndexedNode& before =
        index().node(value.producer != kNone ? value.producer : value.uses.front().reader);
    const IndexedNode* after = withId(later, before.node->id);
    if (!after) return {};
    const ValueRef heir =
        value.producer == kNone
            ? after->input(value.uses.front().slot)
            : after->output(std::ranges::find(before.outputs, tensor) - before.outputs.begin());
    return heir != kNone && findValues(index(), addressOf(later, heir)).empty() ? Selection{{.value = heir}}
                                                                                : Selection();
}

Bookmark ViewState::bookmark() const {
    Bookmark bookmark{trail_};
    for (const Match& match : selection_) {
        if (match.node != kNone) bookmark.nodes.insert(index().node(match.node).node->id);
        if (match.value != kNone) bookmark.tensors.push_back(addressOf(index(), match.value));
    }
    return bookmark;
}

void ViewState::restoreSelection(const Bookmark& bookmark) {
    selection_.clear();
    for (NodeRef node = 0; !bookmark.nodes.empty() && node < std::ssize(index().nodes()); ++node) {
        if (bookmark.nodes.contains(index().node(node).node->id)) selection_.push_back({.node = node});
    }
    for (const std::string& address : bookmark.tensors) {
        const std::vector<ValueRef> found = findValues(index(), address);
        if (found.size() == 1) selection_.push_back({.value = found.front()});
    }
}

void ViewState::show(const PicturePtr& picture) {
    const Bookmark restored = std::exchange(bookmarkToRestore_, std::nullopt).value_or(bookmark());
    const Selection heirs = selection_.empty() ? Selection() : heirsIn(picture->index());
    picture_ = picture;
    recentPictures_.push_front(picture);
    if (recentPictures_.size() > kMostRecentPictures) {
        // Freeing a large snapshot takes as long as a frame.
        QThreadPool::globalInstance()->start([oldest = std::move(recentPictures_.back())] {});
        recentPictures_.pop_back();
    }
    history_.keep(picture->snapshot());
    const std::string& shown = index().scope(picture->diagram().scope).address;
    while (trail_.size() > 1 && trail_.back() != shown) trail_.pop_back();
    restoreSelection(restored);
    if (selection_.empty() && (!restored.nodes.empty() || !restored.tensors.empty())) selection_ = heirs;
    emit pictureChanged(std::exchange(revealsNextPicture_, false));
    if (!picture->geometry().warning.empty()) emit warned(toQt(picture->geometry().warning));
}

}  // namespace scalpel
