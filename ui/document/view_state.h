#pragma once

#include <deque>

#include "core/display/picture.h"
#include "core/display/search.h"
#include "ui/document/history.h"
#include "ui/kit/job.h"

namespace scalpel {

using Selection = std::vector<Match>;

// Where the user looks: the picture that all views show, the selection, the open graph, layers and focus. It
// follows the history. The old picture stays until the new one is ready.
class ViewState : public QObject {
    Q_OBJECT

public:
    ViewState(History& history, Workers& workers);

    // Null until the first load is drawn. Its snapshot has shapes and sizes ready, and the selection's
    // numbers are its numbers.
    const PicturePtr& picture() const { return picture_; }

    const Selection& selection() const { return selection_; }
    std::vector<ValueRef> selectedTensors() const;  // For a node, its outputs.
    StringList selectedAddresses() const;           // Of those.
    std::vector<NodeRef> selectedNodes() const;
    void select(Selection selection);
    void reveal(Match match, bool addsToSelection = false);
    Bookmark bookmark() const;

    // A layer is one of the picture's, and is selected when all its nodes are.
    int selectedLayer() const;
    void selectLayer(int layer);
    void revealLayer(int layer);
    void setLayerOpen(int layer, bool isOpen);
    void resetLayers(bool expandsAll);

    // Shows only what feeds or follows the selection, or all again.
    void toggleFocus();
    bool isFocused() const { return picture_->diagram().isFocused; }

    // The addresses of the graphs that lead to the one shown, "main" first.
    const std::vector<std::string>& trail() const { return trail_; }
    void enter(ScopeRef scope);
    void leaveTo(size_t depth);

    bool wasOutputWhenOpened(std::string_view name) const { return options_.originalOutputs->contains(name); }
    void setDisplayOptions(const DisplayOptions& options);
    // Until the model changes.
    void showSeenShapes(const ModelPtr& model, std::shared_ptr<const SeenShapes> shapes);
    void redraw();

    // Work for a job: the picture of another model, at the same graph and with the same options.
    std::function<PicturePtr(const Progress&)> drawingOf(const SnapshotPtr& other) const;

    Job& drawing() { return drawing_; }
    const Job& drawing() const { return drawing_; }

signals:
    void pictureChanged(bool revealsSelection);
    void selectionChanged();
    void revealRequested();
    void warned(const QString& text);

private:
    const ModelIndex& index() const { return picture_->index(); }
    void noteOriginalOutputs();
    void follow(const std::optional<Bookmark>& restored);
    void draw();
    void show(const PicturePtr& picture);
    void restoreSelection(const Bookmark& bookmark);
    Selection heirsIn(const ModelIndex& later) const;
    bool openLayersAround(NodeRef node);
    void setTrailTo(ScopeRef scope);

    History& history_;
    DisplayOptions options_;
    std::shared_ptr<layout::Engine> engine_;
    PicturePtr picture_;
    // Of other models, with the same options and graph. They make undo quick.
    std::deque<PicturePtr> recentPictures_;
    Selection selection_;
    std::vector<std::string> trail_ = {"main"};
    std::optional<Bookmark> bookmarkToRestore_;
    bool revealsNextPicture_ = false;
    Job drawing_;
};

}  // namespace scalpel
