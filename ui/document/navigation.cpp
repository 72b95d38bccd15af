#include <algorithm>
#include <ranges>
#include <utility>

#include "core/display/hidden_nodes.h"
#include "core/model/address.h"
#include "ui/document/view_state.h"

// The part of ViewState that is about the selection, the open graph, layers and focus.

namespace scalpel {

std::vector<ValueRef> ViewState::selectedTensors() const {
    std::vector<ValueRef> tensors;
    std::set<ValueRef> seen = {kNone};
    for (const Match& match : selection_) {
        for (const ValueRef value :
             match.node == kNone ? std::span(&match.value, 1) : index().node(match.node).outputs) {
            if (seen.insert(value).second) tensors.push_back(value);
        }
    }
    return tensors;
}

StringList ViewState::selectedAddresses() const {
    StringList addresses;
    for (const ValueRef tensor : selectedTensors()) addresses.push_back(addressOf(index(), tensor));
    return addresses;
}

void ViewState::select(Selection selection) {
    selection_ = std::move(selection);
    bookmarkToRestore_.reset();
    emit selectionChanged();
}

void ViewState::reveal(Match match, bool addsToSelection) {
    Selection selection = addsToSelection ? selection_ : Selection();
    std::erase(selection, match);
    selection.push_back(match);
    select(std::move(selection));
    // A Q, a DQ or an Identity may have no box, and is then where its result is.
    if (match.node != kNone && picture_->diagram().itemOfNode[match.node] < 0 &&
        HiddenNodes(index(), index().node(match.node).scope, options_.quantisers).hides(match.node) &&
        index().node(match.node).output(0) != kNone)
        match = {.value = index().node(match.node).output(0)};
    const ScopeRef scope =
        match.node != kNone ? index().node(match.node).scope : index().value(match.value).scope;
    // A tensor that is no edge is shown by opening the layer of its producer, or of its first reader.
    NodeRef node = match.node;
    if (node == kNone && picture_->diagram().wireOfValue[match.value] < 0) {
        const Value& value = index().value(match.value);
        node = value.uses.empty() ? value.producer : value.uses.front().reader;
    }
    const bool opensLayers = node != kNone && openLayersAround(node);
    const bool isShown = match.node != kNone ? picture_->diagram().itemOfNode[match.node] >= 0
                                             : picture_->itemShowing(match.value) >= 0;
    const bool isHere = isShown || scope == picture_->diagram().scope;
    if (!opensLayers && (isShown || (isHere && !isFocused()))) {
        emit revealRequested();
        return;
    }
    if (!isShown) options_.focus.clear();
    if (!isHere) setTrailTo(scope);
    revealsNextPicture_ = true;
    redraw();
}

void ViewState::setTrailTo(ScopeRef scope) {
    trail_ = {"main"};
    for (ScopeRef step = scope; step != kNone && step != kMainScope; step = index().scope(step).parent)
        trail_.insert(trail_.begin() + 1, index().scope(step).address);
}

void ViewState::enter(ScopeRef scope) {
    if (trail_.back() == index().scope(scope).address) return;
    trail_.push_back(index().scope(scope).address);
    select({});
    redraw();
}

void ViewState::leaveTo(size_t depth) {
    if (depth + 1 >= trail_.size()) return;
    const ScopeRef left = findScope(index(), trail_[depth + 1]);
    const NodeRef owner = left == kNone ? kNone : index().scope(left).owner;
    trail_.resize(depth + 1);
    select(owner == kNone ? Selection() : Selection{{.node = owner}});
    redraw();
}

std::vector<NodeRef> ViewState::selectedNodes() const {
    std::vector<NodeRef> nodes;
    for (const Match& match : selection_) {
        if (match.node != kNone) nodes.push_back(match.node);
    }
    return nodes;
}

int ViewState::selectedLayer() const {
    if (selection_.size() < 2 || selection_[0].node == kNone) return -1;
    const Layers& layers = *picture_->diagram().layers;
    int layer = layers.innermost[selection_[0].node];
    while (layer >= 0 && layers.all[layer].nodes.size() < selection_.size()) layer = layers.all[layer].parent;
    const bool isWhole =
        layer >= 0 && std::ranges::equal(layers.all[layer].nodes, selection_, {}, {}, &Match::node);
    return isWhole ? layer : -1;
}

void ViewState::selectLayer(int layer) {
    Selection selection;
    for (const NodeRef node : picture_->diagram().layers->all[layer].nodes)
        selection.push_back({.node = node});
    select(std::move(selection));
}

void ViewState::revealLayer(int layer) {
    selectLayer(layer);
    emit revealRequested();
}

void ViewState::setLayerOpen(int layer, bool isOpen) {
    options_.layerStates[picture_->diagram().layers->all[layer].key] = isOpen;
    selectLayer(layer);
    revealsNextPicture_ = !isOpen;
    redraw();
}

void ViewState::resetLayers(bool expandsAll) {
    options_.layerStates.clear();
    options_.expandsAll = expandsAll;
    revealsNextPicture_ = !selection_.empty();
    redraw();
}

bool ViewState::openLayersAround(NodeRef node) {
    const ScopeRef scope = index().node(node).scope;
    const auto found = scope == picture_->diagram().scope
                           ? picture_->diagram().layers
                           : std::make_shared<Layers>(findLayers(index(), scope));
    const Layers& layers = *found;
    bool changed = false;
    for (int at = layers.innermost[node]; at >= 0; at = layers.all[at].parent) {
        if (options_.isOpen(layers.all[at])) continue;
        options_.layerStates[layers.all[at].key] = true;
        changed = true;
    }
    return changed;
}

void ViewState::toggleFocus() {
    options_.focus = isFocused() ? StringList() : selectedAddresses();
    revealsNextPicture_ = true;
    redraw();
}

}  // namespace scalpel
