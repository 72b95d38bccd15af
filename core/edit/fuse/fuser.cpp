#include "core/edit/fuse/fuser.h"

#include <algorithm>

namespace scalpel {

std::vector<const IndexedNode*> Fuser::feedingNodes(std::initializer_list<std::string_view> ops) {
    std::vector<const IndexedNode*> nodes;
    for (const ValueRef feeder : math.rootFeeders()) {
        if (const IndexedNode* entry = at.producer(feeder, ops)) nodes.push_back(entry);
    }
    return nodes;
}

bool Fuser::haveSameSize(ValueRef a, int64_t axisOfA, ValueRef b, int64_t axisOfB) const {
    const auto sizeOf = [&](ValueRef value, int64_t axis) -> std::optional<Expr> {
        const Exprs* dims = at.dims(value);
        const auto position = dims ? normaliseAxis(axis, dims->size()) : std::nullopt;
        return position ? std::optional((*dims)[*position]) : std::nullopt;
    };
    return sizeOf(a, axisOfA) && sizeOf(a, axisOfA) == sizeOf(b, axisOfB);
}

bool Fuser::isWidened(ValueRef operand, ValueRef result) const {
    const auto isKept = [](const Expr& before, const Expr& after) { return before != 1 || after == 1; };
    return !std::ranges::equal(likelyDims(operand), likelyDims(result), isKept);
}

std::string Fuser::op(const std::string& op, StringList inputs, std::vector<Attribute> attributes) {
    return at.builder().op(op, std::move(inputs), std::move(attributes));
}

std::string Fuser::integers(const Integers& values) {
    return at.builder().int64s(values);
}

std::string Fuser::filled(const Integers& dims, Number value) {
    const std::vector<Number> values(elementCount(dims).value_or(0), value);
    return at.builder().constant(makeTensor(math.element(math.root()), dims, values));
}

FusionSweep::Axis Fuser::firstAxisLike(ValueRef value, int64_t axis) {
    if (!at.dims(value)) return {value, axis};
    const auto [entry, isNew] = sweep_.firstAxes.try_emplace(at.entry().scope);
    if (isNew) {
        const Scope& scope = at.index().scope(at.entry().scope);
        std::vector<ValueRef> tensors = scope.inputs;
        for (const NodeRef node : scope.order) tensors.append_range(at.index().node(node).outputs);
        for (const ValueRef tensor : tensors) {
            for (int64_t position = 0; at.dims(tensor) && position < std::ssize(*at.dims(tensor));
                 ++position) {
                const Expr& length = (*at.dims(tensor))[position];
                if (!length.number()) entry->second.try_emplace(length.text(), tensor, position);
            }
        }
    }
    const auto first = entry->second.find((*at.dims(value))[axis].text());
    const bool isUsable = first != entry->second.end() && at.index().value(value).scope == at.entry().scope &&
                          haveSameSize(value, axis, first->second.tensor, first->second.position);
    return isUsable ? first->second : FusionSweep::Axis{value, axis};
}

std::optional<int64_t> Fuser::knownSize(FusionSweep::Axis axis) const {
    return at.dims(axis.tensor) ? (*at.dims(axis.tensor))[axis.position].number() : std::nullopt;
}

std::string Fuser::shape(std::initializer_list<FusionSweep::Axis> axes, const Integers& more) {
    Integers known;
    for (const FusionSweep::Axis& axis : axes) known.push_back(knownSize(axis).value_or(-1));
    known.append_range(more);
    if (!std::ranges::contains(known, -1)) return integers(known);
    StringList sizes;
    for (const FusionSweep::Axis& axis : axes) {
        if (const auto size = knownSize(axis)) {
            sizes.push_back(integers({*size}));
            continue;
        }
        const auto [tensor, position] = firstAxisLike(axis.tensor, axis.position);
        sizes.push_back(op("Shape", {at.name(tensor)},
                           {intAttribute("start", position), intAttribute("end", position + 1)}));
    }
    if (!more.empty()) sizes.push_back(integers(more));
    return op("Concat", sizes, {intAttribute("axis", 0)});
}

// With the root's path and metadata, it is shown in the root's layer.
Node Fuser::nodeLikeRoot(const std::string& op, StringList inputs, std::vector<Attribute> attributes) const {
    Node node{
        .op = op, .inputs = std::move(inputs), .attributes = std::move(attributes), .other = at.node().other};
    const std::string& name = at.node().name;
    const size_t slash = name.rfind('/');
    const std::string stem = slash == std::string::npos ? name + '_' : name.substr(0, slash + 1);
    if (!name.empty()) node.name = sweep_.draft.freshName(stem + op);
    return node;
}

std::string Fuser::fused(const std::string& op, StringList inputs, std::vector<Attribute> attributes) {
    Node node = nodeLikeRoot(op, std::move(inputs), std::move(attributes));
    std::string result = at.builder().freshName(op);
    node.outputs = {result};
    at.builder().add(std::move(node));
    return result;
}

bool Fuser::replaceBy(const std::string& op, StringList inputs, std::vector<Attribute> attributes) {
    return at.replaceBy(nodeLikeRoot(op, std::move(inputs), std::move(attributes)));
}

bool Fuser::leave(const IndexedNode& entry, const std::string& reason) {
    sweep_.left[reason].insert(entry.node);
    return false;
}

std::optional<Affine> affineOf(const Fuser& fuser, const Polynomial& whole, const Polynomial& normal,
                               ValueRef marker, ValueRef pivot) {
    const auto inverse = normal.termsWith(pivot).power(-1);
    if (!inverse || !whole.mentions(marker)) return std::nullopt;
    const Affine affine{whole.termsWith(marker).termsWith(pivot) * *inverse, whole.termsWithout(marker)};
    const auto isOperand = [&](const Polynomial& part) {
        const auto tensor = part.asMultiple();
        const ElementType element = fuser.math.element(fuser.math.root());
        if (!tensor) return part.asConstant() && isFloat(element);
        return tensor->factor == 1 && !normal.mentions(tensor->tensor) &&
               fuser.math.element(tensor->tensor) == element;
    };
    const bool fits = isOperand(affine.scale) && isOperand(affine.bias) &&
                      fuser.math.isNear(whole, normal * affine.scale + affine.bias);
    return fits ? std::optional(affine) : std::nullopt;
}

}  // namespace scalpel
