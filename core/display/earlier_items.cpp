#include "core/display/earlier_items.h"

#include <algorithm>

namespace scalpel {

const void* storageOf(const ModelIndex& index, ValueRef value) {
    if (value == kNone) return nullptr;
    const Value& entry = index.value(value);
    if (entry.initializer) return entry.initializer->get();
    if (entry.sparse) return entry.sparse->values.get();
    const bool isConstant = entry.producer != kNone && index.node(entry.producer).is("Constant");
    return isConstant ? index.node(entry.producer).node : nullptr;
}

EarlierItems::EarlierItems(const Shapes& shapes, const DisplayOptions& options, EarlierDiagram earlier)
    : shapes_(shapes) {
    if (!earlier.diagram) return;
    const auto wording = [](const DisplayOptions& o) { return std::tie(o.attributes, o.weights, o.names); };
    const ModelIndex& index = earlier.snapshot->index();
    if (wording(options) != wording(earlier.diagram->options) ||
        !haveSameOpsets(*shapes.index->model(), *index.model()) ||
        index.scope(earlier.diagram->scope).function)
        return;
    earlierShapes_ = &earlier.snapshot->shapes();
    earlierDiagram_ = earlier.diagram;
    earlierNodes_ = matchNodes(*shapes.index, index);
}

int EarlierItems::findItem(NodeRef node) const {
    if (earlierNodes_.empty() || earlierNodes_[node] == kNone) return -1;
    const int item = earlierDiagram_->itemOfNode[earlierNodes_[node]];
    if (item < 0 || !earlierDiagram_->isSelfContained[item]) return -1;
    const IndexedNode& now = shapes_.index->node(node);
    const IndexedNode& then = earlierShapes_->index->node(earlierNodes_[node]);
    const auto isStoredAlike = [&](ValueRef own, ValueRef earlier) {
        if (own == kNone || shapes_.facts[own] == earlierShapes_->facts[earlier]) return true;
        const void* storage = storageOf(*shapes_.index, own);
        return storage == storageOf(*earlierShapes_->index, earlier) &&
               (!storage || shapes_.agreeWith(*earlierShapes_, {&own, 1}, {&earlier, 1}));
    };
    const bool isSame = std::ranges::equal(now.inputs, then.inputs, isStoredAlike) &&
                        shapes_.agreeWith(*earlierShapes_, now.outputs, then.outputs);
    return isSame ? item : -1;
}

bool EarlierItems::copy(NodeRef node, Diagram& diagram) const {
    const int earlier = findItem(node);
    if (earlier < 0) return false;
    const IndexedNode& now = shapes_.index->node(node);
    const IndexedNode& then = earlierShapes_->index->node(earlierNodes_[node]);
    const auto box = static_cast<int>(diagram.items.size());
    Item& item = diagram.items.emplace_back(earlierDiagram_->items[earlier]);
    item.node = node;
    for (Row& row : item.rows) {
        if (row.value != kNone)
            row.value = now.inputs[std::ranges::find(then.inputs, row.value) - then.inputs.begin()];
    }
    for (size_t slot = 0; slot < now.outputs.size(); ++slot) {
        const int wire = earlierDiagram_->wireOfValue[then.outputs[slot]];
        diagram.wireOfValue[now.outputs[slot]] = static_cast<int>(diagram.wires.size());
        diagram.wires.emplace_back(earlierDiagram_->wires[wire]).value = now.outputs[slot];
        diagram.problem.nets.emplace_back(earlierDiagram_->problem.nets[wire]).box = box;
    }
    diagram.problem.boxes.push_back(earlierDiagram_->problem.boxes[earlier]);
    return true;
}

}  // namespace scalpel
