#include "core/edit/quantize/static_plan.h"

#include <algorithm>
#include <ranges>

#include "core/analysis/foldability.h"
#include "core/edit/fp16/plan.h"
#include "core/model/floats.h"
#include "core/model/spread.h"

// Each target wants the pairs elsewhere.
// - ONNX Runtime fuses DQ, a node and Q into an integer kernel. A matrix product may end in float. The nodes
//   between two layers are quantised only where that saves a conversion.
// - TensorRT wants the inputs of layers and of skip connections, and chooses the type of the results itself.
// - QNN wants every node between DQ and Q.

namespace scalpel {
namespace {

using Kind = WeightedNode::Kind;
using Target = Scheme::Target;

constexpr float kLeastMask = 9000;      // BERT's is 10,000.
constexpr float kMostUnlikeParts = 16;  // The smaller part of a Concat still gets so many of 256 codes.

// A Cast counts, because only one from float32 to float32 gets codes.
bool onlyMoves(const Node& node) {
    return node.isOneOf({"DepthToSpace", "Expand", "Flatten", "Gather", "Identity", "MaxPool", "Reshape",
                         "Slice", "SpaceToDepth", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"}) ||
           (node.is("Dropout") && node.inputs.size() < 3) || node.is("Cast") ||
           (node.is("Resize") && node.text("mode", "nearest") == "nearest" &&
            node.text("coordinate_transformation_mode", "") != "tf_crop_and_resize");
}

// How many of its first inputs hold data, if the target has an integer kernel for it. Or else 0.
size_t countDataInputs(const Node& node, Target target) {
    if (onlyMoves(node) || node.isOneOf({"AveragePool", "GlobalAveragePool", "LeakyRelu", "Sigmoid"}))
        return 1;
    if (node.isOneOf({"Add", "Concat", "Mul"})) return node.inputs.size();
    if (target != Target::Qnn) return 0;
    if (node.is("Resize")) return node.text("mode", "") == "linear" ? 1 : 0;
    if (node.isOneOf(
            {"Div", "InstanceNormalization", "LayerNormalization", "MatMul", "Max", "Min", "PRelu", "Sub"}))
        return node.inputs.size();
    return node.isOneOf({"Abs", "Clip", "Elu", "Gelu", "GlobalMaxPool", "HardSigmoid", "HardSwish", "Neg",
                         "Pad", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceSum", "Relu", "Softmax",
                         "Tanh"})
               ? 1
               : 0;
}

// The tensor, and those that it is only moved from. The runtime carries a pair along such a way.
std::vector<ValueRef> wayBack(const ModelIndex& index, ValueRef value) {
    std::vector<ValueRef> way;
    while (value != kNone && !std::ranges::contains(way, value)) {
        way.push_back(value);
        const NodeRef producer = index.value(value).producer;
        value = producer != kNone && onlyMoves(*index.node(producer).node) ? index.node(producer).input(0)
                                                                           : kNone;
    }
    return way;
}

class Planner {
public:
    Planner(const QuantisingJob& job, const Ranges* ranges, const NodeSet& kept, const Progress& progress)
        : job_(job),
          index_(job.index()),
          shapes_(job.snapshot->shapes(progress)),
          target_(job.scheme.target),
          ranges_(ranges),
          kept_(kept) {}

    StaticPlan plan() {
        for (const auto& [ref, weighted] : job_.weighted) {
            if (!kept_.contains(ref)) tryAdding(stepForLayer(ref, weighted));
        }
        if (target_ == Target::TensorRt) {
            addSkipConnections();
        } else {
            for (const Step& step : target_ == Target::Qnn ? findOtherSteps() : findStepsBetweenLayers())
                add(step);
        }
        return std::move(plan_);
    }

private:
    // A node with the tensors that are quantised for it.
    struct Step {
        NodeRef node = kNone;
        std::vector<int32_t> slots;
        std::vector<ValueRef> results;
    };

    bool isFloat32(ValueRef value) const {
        return value != kNone && shapes_.fact(value).element == ElementType::Float &&
               shapes_.fact(value).wrappers.empty();
    }

    std::optional<Range> rangeOf(ValueRef value) const {
        if (const TensorPtr stored = index_.constant(value)) {
            const Spread spread = stored->isReadable() ? spreadOf(readFloats(*stored), false) : Spread();
            if (spread.isEmpty()) return std::nullopt;
            return spread.isFinite ? Range{spread.low, spread.high} : Range{-INFINITY, INFINITY};
        }
        if (!ranges_) return Range{-1, 1};
        return ranges_->contains(value) ? std::optional(ranges_->at(value)) : std::nullopt;
    }

    // A runtime drops a Relu before a Q whose codes start at zero. So the pair goes after it, and is finer.
    ValueRef afterRectifier(ValueRef result) const {
        const Value& value = index_.value(result);
        if (value.isOutput || value.uses.size() != 1) return result;
        const Use& use = value.uses.front();
        const IndexedNode& reader = index_.node(use.reader);
        const auto isFixed = [&](ValueRef bound) { return bound == kNone || index_.constant(bound); };
        const bool isRectifier = reader.node->isOneOf({"Relu", "Clip"}) && reader.scope == value.scope &&
                                 rangeThatMatters(index_, result, use).low == 0 && isFixed(reader.input(2));
        return isRectifier && isFloat32(reader.output(0)) && !job_.excluded.contains(use.reader)
                   ? reader.output(0)
                   : result;
    }

    Step stepForLayer(NodeRef ref, const WeightedNode& weighted) const {
        const ValueRef result = index_.node(ref).output(0);
        if (weighted.kind == Kind::Embedding)
            return target_ == Target::Qnn ? Step{ref, {0}, {result}} : Step{ref};
        if (target_ == Target::OnnxRuntime && weighted.kind == Kind::ConvTranspose) return {ref};
        const bool endsInCodes =
            target_ == Target::Qnn || (target_ == Target::OnnxRuntime && weighted.kind == Kind::Conv);
        return {ref, {0}, endsInCodes ? std::vector{afterRectifier(result)} : std::vector<ValueRef>()};
    }

    std::string_view findObstacle(const Step& step) const {
        const IndexedNode& entry = index_.node(step.node);
        std::vector<ValueRef> tensors = step.results;
        for (const int32_t slot : step.slots) tensors.push_back(entry.inputs[slot]);
        const auto isComputed = [&](int32_t slot) {
            return slot > 0 && !index_.constant(entry.inputs[slot]);
        };
        if (entry.node->op.ends_with("Normalization") && std::ranges::any_of(step.slots, isComputed))
            return "its scale or its bias is computed";
        if (leastSoftmaxRange(job_, step.node) > 1)
            return "ONNX Runtime's integer Softmax needs a fixed axis of 16 or more";
        float smallest = INFINITY;
        float largest = 0;
        bool isReached = true;
        for (const ValueRef value : tensors) {
            if (!isFloat32(value)) return "the type of an operand is not known";
            const std::optional<Range> range = rangeOf(value);
            isReached = isReached && range;
            if (!range) continue;
            const float size = std::max(-range->low, range->high);
            if (!std::isfinite(range->high - range->low)) return "it meets a NaN or an infinity";
            if (range->low < -kLeastMask && range->high < size / 256)
                return "a mask would take up all its codes";
            if (size > 0 && !index_.constant(value)) smallest = std::min(smallest, size);
            largest = std::max(largest, size);
        }
        if (!isReached) return "the sample inputs never reach it";
        const auto room = static_cast<float>(1 << (job_.scheme.activationBits - 8));
        if (entry.node->is("Concat") && ranges_ && largest > smallest * kMostUnlikeParts * room)
            return "it joins values of very different sizes";
        return {};
    }

    bool isFeasible(const Step& step) {
        const std::string_view obstacle = findObstacle(step);
        if (!obstacle.empty()) plan_.reasons[step.node] = obstacle;
        return obstacle.empty();
    }

    void tryAdding(const Step& step) {
        if (isFeasible(step)) add(step);
    }

    void add(const Step& step) {
        const IndexedNode& entry = index_.node(step.node);
        plan_.nodes.insert(step.node);
        for (const int32_t slot : step.slots) {
            const Use use{step.node, slot};
            (index_.constant(entry.inputs[slot]) ? plan_.constants : plan_.reads[entry.inputs[slot]])
                .push_back(use);
        }
        plan_.results.insert_range(step.results);
        for (const ValueRef result : step.results) {
            if (onlyMoves(*entry.node)) plan_.sources[result] = entry.input(0);
        }
    }

    // The nodes without a weight that have an integer kernel, producers first.
    std::vector<Step> findKernels() const {
        // A runtime folds what follows from weights alone, but not through a DQ.
        const std::vector<bool> isConstant = findConstants(shapes_);
        std::vector<Step> steps;
        for (const Scope& scope : index_.scopes()) {
            for (const NodeRef ref : scope.function ? std::span<const NodeRef>() : scope.order) {
                const IndexedNode& entry = index_.node(ref);
                if (job_.weighted.contains(ref) || job_.reasons.contains(ref) ||
                    job_.excluded.contains(ref) || kept_.contains(ref))
                    continue;
                if (entry.is("Cast") && !isFloat32(entry.input(0))) continue;
                Step step{ref};
                for (int32_t slot = 0; std::cmp_less(slot, countDataInputs(*entry.node, target_)); ++slot) {
                    if (entry.input(slot) != kNone) step.slots.push_back(slot);
                }
                for (const ValueRef output : entry.outputs) {
                    if (output != kNone)
                        step.results.push_back(onlyMoves(*entry.node) ? output : afterRectifier(output));
                }
                const auto isActivation = [&](int32_t slot) { return !isConstant[entry.inputs[slot]]; };
                const auto isFloat = [&](ValueRef value) { return isFloat32(value); };
                const bool hasOneKind = step.results.size() == 1 || entry.node->is("Split");
                if (hasOneKind && std::ranges::any_of(step.slots, isActivation) &&
                    std::ranges::all_of(step.results, isFloat))
                    steps.push_back(std::move(step));
            }
        }
        return steps;
    }

    std::vector<Step> findOtherSteps() {
        // What needs more digits than FP16 has needs more than the codes have.
        PrecisionPlan precise(shapes_, ElementType::BFloat16, false);
        const Reasons obstacles = precise.reasons();
        keepSizesExact(precise);
        keepKnownOverflows(precise);
        std::set<ValueRef> made = plan_.results;
        std::vector<Step> steps;
        for (Step& step : findKernels()) {
            const auto reason = precise.reasons().find(step.node);
            if (reason != precise.reasons().end() && !obstacles.contains(step.node)) {
                plan_.reasons.insert(*reason);
            } else if (!made.contains(index_.node(step.node).output(0)) && isFeasible(step)) {
                made.insert_range(step.results);
                steps.push_back(std::move(step));
            }
        }
        return steps;
    }

    // Those that get codes, and lead to a layer by way of each other.
    std::vector<Step> findStepsBetweenLayers() {
        std::vector<Step> steps = findKernels();
        for (size_t before = SIZE_MAX; steps.size() < before;) {
            before = steps.size();
            steps = leadingToLayers(gettingCodes(steps));
        }
        return steps;
    }

    std::vector<Step> gettingCodes(const std::vector<Step>& steps) const {
        std::set<ValueRef> made = plan_.results;
        std::vector<Step> chosen;
        for (const Step& step : steps) {
            const IndexedNode& entry = index_.node(step.node);
            const auto isMade = [&](int32_t slot) { return made.contains(entry.inputs[slot]); };
            const auto isThere = [&](int32_t slot) {
                return isMade(slot) || plan_.reads.contains(entry.inputs[slot]);
            };
            if (std::ranges::none_of(step.slots, isMade) || !std::ranges::all_of(step.slots, isThere) ||
                !findObstacle(step).empty())
                continue;
            made.insert_range(step.results);
            chosen.push_back(step);
        }
        return chosen;
    }

    std::vector<Step> leadingToLayers(const std::vector<Step>& steps) const {
        std::set<ValueRef> wanted(std::from_range, std::views::keys(plan_.reads));
        std::vector<Step> chosen;
        for (const Step& step : steps | std::views::reverse) {
            if (std::ranges::none_of(step.results, [&](ValueRef result) { return wanted.contains(result); }))
                continue;
            for (const int32_t slot : step.slots) wanted.insert(index_.node(step.node).inputs[slot]);
            chosen.push_back(step);
        }
        std::ranges::reverse(chosen);
        return chosen;
    }

    // TensorRT fuses the sum into the convolution of the longer branch, if the other comes as codes.
    void addSkipConnections() {
        const NodeSet layers = plan_.nodes;
        for (NodeRef ref = 0; ref < std::ssize(index_.nodes()); ++ref) {
            const IndexedNode& entry = index_.node(ref);
            if (!entry.node->is("Add") || job_.excluded.contains(ref) || entry.input(0) == kNone ||
                entry.input(1) == kNone)
                continue;
            const auto isFromConv = [&](int32_t slot) {
                const Value& value = index_.value(entry.inputs[slot]);
                return layers.contains(value.producer) && index_.node(value.producer).node->is("Conv") &&
                       value.uses.size() == 1;
            };
            if (!isFromConv(0) && !isFromConv(1)) continue;
            // Where either may be the skip, which one is depends on the nodes that are kept.
            for (const int32_t skip : {1, 0}) {
                if (!isFromConv(1 - skip) || index_.storedValue(entry.inputs[skip]) ||
                    !findObstacle({ref, {skip}}).empty())
                    continue;
                plan_.reads[entry.inputs[skip]].push_back({ref, skip});
                if (ranges_) break;
            }
        }
    }

    const QuantisingJob& job_;
    const ModelIndex& index_;
    const Shapes& shapes_;
    Target target_;
    const Ranges* ranges_;
    const NodeSet& kept_;
    StaticPlan plan_;
};

}  // namespace

std::vector<ValueRef> StaticPlan::tensors() const {
    std::set<ValueRef> all = results;
    all.insert_range(std::views::keys(reads));
    return {all.begin(), all.end()};
}

NodeRef findMaker(const ModelIndex& index, ValueRef value) {
    return index.value(wayBack(index, value).back()).producer;
}

NodeRef findSoftmaxBetweenCodes(const ModelIndex& index, const StaticPlan& plan, ValueRef value) {
    const NodeRef maker = findMaker(index, value);
    if (maker == kNone || !index.node(maker).is("Softmax")) return kNone;
    const auto isCoded = [&](ValueRef tensor) { return plan.results.contains(tensor); };
    const bool readsCodes = plan.nodes.contains(maker) ||
                            std::ranges::any_of(wayBack(index, index.node(maker).input(0)), isCoded);
    return readsCodes ? maker : kNone;
}

StaticPlan planStatic(const QuantisingJob& job, const Ranges* ranges, const NodeSet& kept,
                      const Progress& progress) {
    return Planner(job, ranges, kept, progress).plan();
}

}  // namespace scalpel
