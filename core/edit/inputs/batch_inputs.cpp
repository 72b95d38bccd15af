#include "core/edit/inputs/batch_inputs.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/edit/inputs/batch_axis.h"
#include "core/model/dimension_names.h"

namespace scalpel {
namespace {

// An input, by its position in the main graph's list.
using Position = size_t;

const ValueInfo& inputAt(const ModelIndex& index, Position position) {
    return index.model()->graph->inputs[position];
}

Dim leadingDim(const ModelIndex& index, Position position) {
    return inputAt(index, position).type.shape->front();
}

bool isUnknown(const Dim& dim) {
    return dim.value.value_or(-1) < 0 && !isNamed(dim);
}

// The tensors that a caller must feed, and that have a first dimension.
std::vector<Position> candidates(const ModelIndex& index) {
    std::vector<Position> positions;
    const std::vector<ValueRef>& inputs = index.scope(kMainScope).inputs;
    for (Position position = 0; position < inputs.size(); ++position) {
        const Type& type = inputAt(index, position).type;
        const bool hasAxis = type.isTensor() && type.shape && !type.shape->empty();
        if (hasAxis && !index.value(inputs[position]).initializer) positions.push_back(position);
    }
    return positions;
}

Position findLeader(const ModelIndex& index) {
    const std::vector<Position> positions = candidates(index);
    if (positions.empty()) fail("No input of the model has a dimension that could be the batch.");
    const auto found = std::ranges::find_if(
        positions, [&](Position position) { return inputAt(index, position).type.shape->size() > 1; });
    return found == positions.end() ? positions.front() : *found;
}

void mark(Draft& draft, Position position) {
    draft.graph(kMainScope).inputs[position].type.shape->front() = {.symbol = kBatchSymbol};
}

// Whether the node pairs its operands' elements along this axis, which is counted from the last.
bool pairsAlong(const Node& node, size_t fromLast, size_t rank) {
    if (node.is("MatMul")) return fromLast >= 2;
    if (node.is("Concat")) return normaliseAxis(node.integer("axis", 0), rank) != rank - 1 - fromLast;
    return node.isOneOf({"Add", "Sub", "Mul", "Div", "Pow", "Min", "Max", "Sum", "Mean", "Where", "And", "Or",
                         "Xor", "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"});
}

// The dimensions that some node pairs with the batch.
std::vector<Expr> partnersOfBatch(const Shapes& shapes) {
    const Expr batch = Expr::symbol(kBatchSymbol);
    std::vector<Expr> partners;
    for (const IndexedNode& entry : shapes.index->nodes()) {
        std::map<size_t, Exprs> columns;
        size_t rank = 0;
        for (const ValueRef input : entry.inputs) {
            const Exprs dims = input == kNone ? Exprs() : shapes.fact(input).dims.value_or(Exprs());
            rank = std::max(rank, dims.size());
            for (size_t axis = 0; axis < dims.size(); ++axis)
                columns[dims.size() - 1 - axis].push_back(dims[axis]);
        }
        for (auto& [fromLast, column] : columns) {
            const bool hasBatch = std::erase(column, batch) > 0;
            if (hasBatch && pairsAlong(*entry.node, fromLast, rank)) partners.append_range(column);
        }
    }
    return partners;
}

// No placeholder says that an input has the batch, but the graph may: a mask is added to what came of the
// tokens. Returns the inputs for which it does not.
std::vector<Position> markPairedInputs(Draft& draft, std::vector<Position> open) {
    for (size_t before = 0; !open.empty() && before != open.size(); draft.commit()) {
        before = open.size();
        const std::vector<Expr> partners = partnersOfBatch(draft.shapes());
        std::vector<Position> unpaired;
        for (const Position position : open) {
            const auto& dims = draft.shapes().fact(draft.index().scope(kMainScope).inputs[position]).dims;
            if (dims && !dims->empty() && std::ranges::contains(partners, dims->front())) {
                mark(draft, position);
            } else {
                unpaired.push_back(position);
            }
        }
        open = unpaired;
    }
    return open;
}

}  // namespace

Dim findBatch(const ModelIndex& index) {
    return leadingDim(index, findLeader(index));
}

StringList markBatchInInputs(Draft& draft) {
    const Position leader = findLeader(draft.index());
    const Dim batch = leadingDim(draft.index(), leader);
    std::vector<Position> open;
    for (const Position position : candidates(draft.index())) {
        const Dim dim = leadingDim(draft.index(), position);
        if (position == leader || (dim == batch && !isUnknown(dim))) {
            mark(draft, position);
        } else if (isUnknown(dim) && isUnknown(batch)) {
            open.push_back(position);
        }
    }
    draft.commit();

    StringList unpaired;
    for (const Position position : markPairedInputs(draft, open))
        unpaired.push_back(inputAt(draft.index(), position).name);
    if (!unpaired.empty()) {
        draft.report.warnings.push_back(formatted(
            "The first dimension of {} has no name, and nothing shows that it is the batch, so it stays "
            "open. If it is, set the input shapes instead.",
            quoteSome(unpaired)));
    }
    StringList marked;
    for (const Position position : candidates(draft.index())) {
        if (leadingDim(draft.index(), position).symbol == kBatchSymbol)
            marked.push_back(inputAt(draft.index(), position).name);
    }
    return marked;
}

}  // namespace scalpel
