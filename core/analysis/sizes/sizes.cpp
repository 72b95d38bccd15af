#include "core/analysis/sizes/sizes.h"

#include <algorithm>

#include "core/base/text.h"

namespace scalpel {
namespace {

// The inputs where a larger value gives a larger result, and nothing else limits it. Reshape, Slice, TopK and
// the like are not here: their data limits them.
std::vector<int32_t> growingSlots(std::string_view op, int64_t opset) {
    static const std::unordered_map<std::string_view, std::vector<int32_t>> kSlots = {
        {"AffineGrid", {1}}, {"BlackmanWindow", {0}},     {"CenterCropPad", {1}},
        {"Col2Im", {1}},     {"ConstantOfShape", {0}},    {"DFT", {1}},
        {"Expand", {1}},     {"HammingWindow", {0}},      {"HannWindow", {0}},
        {"MaxUnpool", {2}},  {"MelWeightMatrix", {0, 1}}, {"OneHot", {1}},
        {"Pad", {1}},        {"Resize", {2, 3}},          {"Tile", {1}},
        {"Upsample", {1}}};
    if (op == "Resize" && opset < 11) return {1};
    const auto found = kSlots.find(op);
    return found == kSlots.end() ? std::vector<int32_t>() : found->second;
}

// All that Roles looks at.
std::vector<int32_t> sizingSlots(const IndexedNode& entry, int64_t opset) {
    if (entry.is("Range")) return {0, 1, 2};
    if (entry.is("ImageDecoder") || entry.is("Loop") || entry.is("StringSplit")) return {0};
    return growingSlots(entry.op, opset);
}

// How one input bears on the size of a node's result.
struct Role {
    Use use;
    ValueRef tensor = kNone;
    bool minHelps = false;
    std::optional<Trail> unbounded;
    std::string_view obstacle;
};

class Roles {
public:
    Roles(const Shapes& shapes, const ValueRanges& ranges, NodeRef ref)
        : shapes_(shapes), ranges_(ranges), ref_(ref), entry_(shapes.index->node(ref)) {}

    std::vector<Role> find() {
        const Node& node = *entry_.node;
        if (!node.isStandard()) return {};
        if (node.op == "Range") addRange();
        if (node.op == "Loop" && !entry_.bodies.empty()) addLoop();
        if ((node.op == "ImageDecoder" || node.op == "StringSplit") && range(0).isRunTime()) {
            addObstacle(0, "The result's size is encoded in the data, where no Min can reach it.");
        }
        for (const int32_t slot : growingSlots(node.op, shapes_.index->standardOpset(entry_.scope)))
            addGrowing(slot);
        std::erase_if(roles_, [](const Role& role) { return role.tensor == kNone; });
        return std::move(roles_);
    }

private:
    Interval range(int32_t slot) const {
        return entry_.input(slot) == kNone ? Interval() : hull(ranges_.intervals[entry_.input(slot)]);
    }

    Role& addGrowing(int32_t slot) {
        const Interval x = range(slot);
        return roles_.emplace_back(Use{ref_, slot}, entry_.input(slot), true,
                                   x.lacksCap() ? std::optional(x.trail) : std::nullopt);
    }

    void addObstacle(int32_t slot, std::string_view obstacle) {
        roles_.push_back({{ref_, slot}, entry_.input(slot), false, range(slot).trail, obstacle});
    }

    bool hasFormulaForSize() const {
        if (entry_.output(0) == kNone) return false;
        const Fact& result = shapes_.fact(entry_.output(0));
        return result.dims && !result.isAssumed && std::ranges::none_of(*result.dims, &Expr::hasUnknowns);
    }

    void addRange() {
        if (hasFormulaForSize()) return;  // Range(n, n+5) has five elements, whatever n is.
        const Interval step = range(2);
        if (step.isRunTime() && step.low <= 0 && step.high >= 0) {
            addObstacle(
                2, "It is the step of a Range. A smaller step gives more elements, so no Min can bound it.");
        }
        const bool countsDown = step.high <= 0 && step.low < 0;
        addGrowing(countsDown ? 0 : 1);
        if (range(countsDown ? 1 : 0).lacksFloor()) {
            addObstacle(countsDown ? 1 : 0,
                        "It is the lower end of a Range. A lower value gives more elements, so it needs a "
                        "Max, not a Min.");
        }
    }

    // A Loop sizes its results if it stacks them, or if what it carries changes its size.
    bool loopGrows(const Scope& body) const {
        if (entry_.outputs.size() + 2 > entry_.inputs.size()) return true;
        for (size_t slot = 2; slot < std::min(entry_.inputs.size(), body.inputs.size()); ++slot) {
            const Fact& carried = shapes_.fact(body.inputs[slot]);
            if (!carried.wrappers.empty()) return true;
            if (entry_.input(slot) != kNone && carried.dims &&
                carried.dims != shapes_.fact(entry_.input(slot)).dims)
                return true;
        }
        return false;
    }

    void addLoop() {
        const Scope& body = shapes_.index->scope(entry_.bodies.front());
        if (body.outputs.empty() || !loopGrows(body)) return;
        const Interval condition = hull(ranges_.intervals[body.outputs[0]]);
        const bool runsOn = hasNoTripLimit(entry_, ranges_.intervals) && condition.isRunTime();
        Role& trips = addGrowing(0);
        if (!runsOn) return;
        trips.unbounded = condition.trail;
        if (trips.tensor != kNone) return;
        trips = {{ref_, 1},
                 body.outputs[0],
                 false,
                 condition.trail,
                 "It is the condition of a Loop that has no trip count, so there is no number for a Min to "
                 "bound."};
    }

    const Shapes& shapes_;
    const ValueRanges& ranges_;
    NodeRef ref_;
    const IndexedNode& entry_;
    std::vector<Role> roles_;
};

}  // namespace

const UnboundedSize* Sizes::find(ValueRef tensor) const {
    const auto found = std::ranges::find(unbounded, tensor, &UnboundedSize::tensor);
    return found == unbounded.end() ? nullptr : &*found;
}

const Clamp* Sizes::clampOn(ValueRef tensorOrResult) const {
    const auto found = std::ranges::find_if(bounded, [&](const Clamp& clamp) {
        return clamp.tensor == tensorOrResult || clamp.result == tensorOrResult;
    });
    return found == bounded.end() ? nullptr : &*found;
}

std::vector<Use> Sizes::sizeReaders(const Shapes& shapes, ValueRef tensor) const {
    std::vector<Use> uses(std::from_range, shapes.index->value(tensor).uses);
    std::erase_if(uses, [&](const Use& use) {
        return std::ranges::none_of(Roles(shapes, ranges, use.reader).find(), [&](const Role& role) {
            return role.minHelps && role.use.slot == use.slot;
        });
    });
    return uses;
}

Sizes findSizes(const Shapes& shapes, const Progress& progress, const EarlierSizes& earlier) {
    const ModelIndex& index = *shapes.index;
    Sizes sizes{.bounded = findClamps(index)};
    std::vector<NodeRef> sizing;
    std::vector<ValueRef> wanted;
    for (const Clamp& clamp : sizes.bounded) wanted.insert(wanted.end(), {clamp.tensor, clamp.result});
    for (ScopeRef scope = 0; scope < std::ssize(index.scopes()); ++scope) {
        const int64_t opset = index.standardOpset(scope);
        for (const NodeRef node : index.scope(scope).nodes) {
            const std::vector<int32_t> slots = sizingSlots(index.node(node), opset);
            if (!slots.empty()) sizing.push_back(node);
            for (const int32_t slot : slots) wanted.push_back(index.node(node).input(slot));
        }
    }
    sizes.ranges = traceValueRanges(shapes, std::move(wanted), progress,
                                    {earlier.shapes.get(), earlier.sizes ? &earlier.sizes->ranges : nullptr});
    std::unordered_map<ValueRef, size_t> rows;
    for (const NodeRef node : sizing) {
        for (const Role& role : Roles(shapes, sizes.ranges, node).find()) {
            if (!role.unbounded) continue;
            const auto [row, isNew] = rows.try_emplace(role.tensor, sizes.unbounded.size());
            if (isNew)
                sizes.unbounded.push_back(
                    {.tensor = role.tensor, .path = sizes.ranges.path(*role.unbounded)});
            UnboundedSize& size = sizes.unbounded[row->second];
            if (size.path.empty() || size.path.back() != role.tensor) size.path.push_back(role.tensor);
            size.readers.push_back(role.use);
            size.canBound |= role.minHelps;
            if (!role.obstacle.empty()) size.obstacle = role.obstacle;
        }
    }
    return sizes;
}

std::string describeSource(const ModelIndex& index, ValueRef source) {
    const Value& value = index.value(source);
    if (value.producer != kNone) return describe(*index.node(value.producer).node);
    if (!value.isDefined()) return "the undefined " + quote(value.name);
    return (index.isOverridable(source) ? "overridable initializer " : "input ") + quote(value.name);
}

std::string describeReaders(const ModelIndex& index, std::span<const Use> readers) {
    std::map<std::string, int> counts;
    for (const Use& use : readers) ++counts[printable(index.node(use.reader).node->op)];
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [op, count] : counts) parts.push_back(count > 1 ? formatted("{} ×{}", op, count) : op);
    return join(parts, ", ");
}

}  // namespace scalpel
