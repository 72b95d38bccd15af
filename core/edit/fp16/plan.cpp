#include "core/edit/fp16/plan.h"

#include <algorithm>
#include <set>

namespace scalpel {
namespace {

constexpr int64_t kFirstOpsetWithNumberedCast = 6;

bool onlyMoves(const ModelIndex& index, const IndexedNode& entry) {
    if (entry.node->is("Gather")) return !index.constant(entry.input(0));  // An embedding is worth halving.
    return entry.node->isOneOf({"Cast",     "CastLike", "Concat",  "ConstantOfShape", "DepthToSpace",
                                "Dropout",  "Expand",   "Flatten", "GatherElements",  "GatherND",
                                "Identity", "Pad",      "Reshape", "Slice",           "SpaceToDepth",
                                "Split",    "Squeeze",  "Tile",    "Transpose",       "Unsqueeze",
                                "Where"});
}

// The schema allows FP16 here, but the values are coordinates or counts.
bool needsPrecision(const Node& node, size_t slot) {
    return (node.is("Resize") && slot > 0) || (node.is("OneHot") && slot < 2);
}

bool isQuantiser(const ModelIndex& index, NodeRef node) {
    return node != kNone && index.node(node).node->op.ends_with("uantizeLinear");
}

bool isQuantised(const ModelIndex& index, NodeRef ref) {
    const IndexedNode& entry = index.node(ref);
    return isQuantiser(index, ref) || std::ranges::any_of(entry.inputs, [&](ValueRef input) {
               return input != kNone && isQuantiser(index, index.value(input).producer);
           });
}

bool failsInRuntime(const IndexedNode& entry) {
    const Node& node = *entry.node;
    if (node.isOneOf({"ScatterElements", "ScatterND"}))
        return node.refersToCaller() || node.text("reduction", "none") != "none";
    if (!node.is("Attention")) return false;
    // With the heads merged into the last axis, grouped heads give wrong values.
    const bool groupsMergedHeads =
        node.refersToCaller() || node.integer("q_num_heads", 0) != node.integer("kv_num_heads", 0);
    return groupsMergedHeads || entry.output(3) != kNone;
}

std::optional<std::string_view> findObstacle(const Shapes& shapes, NodeRef ref, const OperatorInfo& info) {
    const IndexedNode& entry = shapes.index->node(ref);
    if (info.since == 0) return "ONNX does not know which types its operator takes";
    if (shapes.index->standardOpset(entry.scope) < kFirstOpsetWithNumberedCast) return "its opset is below 6";
    if (isQuantised(*shapes.index, ref)) return "it belongs to the model's quantisation";
    if (failsInRuntime(entry)) return "ONNX Runtime cannot run this form of it in FP16";
    if (entry.node->isOneOf({"AffineGrid", "MeanVarianceNormalization"}))
        return "ONNX defines it with FP32 constants";
    if (entry.node->op == "TreeEnsemble") return "its thresholds are FP32";
    if (entry.node->is("BitCast")) return "it reads the bits of its input";
    if (entry.node->isOneOf({"Cast", "ConstantOfShape"}) && entry.node->refersToCaller())
        return "its type comes from the function's caller";
    for (const auto* values : {&entry.inputs, &entry.outputs}) {
        for (const ValueRef value : *values) {
            if (value == kNone) continue;
            if (!shapes.fact(value).wrappers.empty()) return "it handles a sequence, an optional or a map";
            if (shapes.fact(value).element == ElementType::Undefined)
                return "the type of an operand is not known";
            const TensorPtr stored = shapes.index->constant(value);
            if (stored && !stored->isReadable()) return "its weights are not available";
        }
    }
    return std::nullopt;
}

std::string explainRefusal(const Node& node, ElementType half, std::string_view name) {
    // Convolutions, pooling and recurrent layers got BF16 only then.
    constexpr int64_t kLateOpset = 22;
    const auto later = lookUpOperator(node, std::array{Opset{"", kLateOpset}});
    if (half == ElementType::BFloat16 && later->input(0) && later->input(0)->takes({half}))
        return formatted("its operator takes no BF16 at this opset, but does at {}", kLateOpset);
    return formatted("its operator takes no {} at this opset", name);
}

}  // namespace

bool isLayer(const Node& node) {
    if (node.domain == kMicrosoftDomain)
        return node.op.ends_with("Attention") || node.op.starts_with("Fused") || node.op == "MatMulNBits";
    return node.isOneOf({"Attention", "Conv", "ConvTranspose", "DeformConv", "Einsum", "GRU", "Gemm", "LSTM",
                         "MatMul", "RNN"});
}

PrecisionPlan::PrecisionPlan(const Shapes& shapes, ElementType half, bool convertsInterface)
    : shapes_(shapes),
      half_(half),
      connections_(findSubgraphConnections(index())),
      byNode_(index().nodes().size(), kNone),
      byResult_(index().values().size(), kNone) {
    for (ScopeRef ref = 0; ref < std::ssize(index().scopes()); ++ref) {
        const Scope& scope = index().scope(ref);
        for (const NodeRef node : scope.order) addNode(node);
        for (int32_t i = 0; i < std::ssize(scope.outputs); ++i)
            outputReads_.emplace(scope.outputs[i], Read{scope.outputs[i], kNone, i, ref});
    }
    for (const SubgraphConnection& connection : connections_) {
        if (std::ranges::all_of(connection.reads, [&](const Read& read) { return isFloat32(read.value); }) &&
            std::ranges::all_of(connection.results, [&](ValueRef value) {
                return isFloat32(value) && !index().value(value).initializer;
            }))
            add({.reads = connection.reads, .results = connection.results});
    }
    if (!convertsInterface) return;
    for (const ValueRef input : index().requiredInputs()) {
        if (isFloat32(input) && !index().value(input).isOutput) add({.results = {input}, .computes = true});
    }
    for (const ValueRef output : std::set(std::from_range, index().scope(kMainScope).outputs)) {
        if (!isFloat32(output) || index().value(output).input) continue;
        Unit unit{.reads = readsOf(output), .computes = true};
        std::erase_if(unit.reads, [](const Read& read) { return read.outputOf != kMainScope; });
        add(std::move(unit));
    }
}

void PrecisionPlan::add(Unit unit) {
    const auto position = static_cast<int32_t>(units_.size());
    if (unit.node != kNone) byNode_[unit.node] = position;
    for (const ValueRef result : unit.results) byResult_[result] = position;
    for (const Read& read : unit.reads) byRead_[{read.reader, read.slot, read.outputOf}] = position;
    units_.push_back(std::move(unit));
}

void PrecisionPlan::addNode(NodeRef ref) {
    const IndexedNode& entry = index().node(ref);
    const Node& node = *entry.node;
    const auto hasFloat32 = [&](std::span<const ValueRef> values) {
        return std::ranges::any_of(values, [&](ValueRef value) { return isFloat32(value); });
    };
    if (node.isOneOf({"Constant", "Shape", "Size"}) || !entry.bodies.empty() || entry.callee != kNone) return;
    if (!hasFloat32(entry.outputs) && (node.is("Cast") || !hasFloat32(entry.inputs))) return;
    auto info = lookUpOperator(node, index().opsets(entry.scope));
    if (const auto own = info->since == 0 ? lookUpRuntimeOperator(node) : nullptr) info = own;
    std::optional<std::string> obstacle(findObstacle(shapes_, ref, *info));
    if (half_ == ElementType::BFloat16 && node.is("ConstantOfShape"))
        obstacle = "few runtimes fill a tensor with BF16";

    Unit unit{.node = ref};
    std::set<std::string_view> converted;
    for (int32_t slot = 0; slot < std::ssize(entry.inputs); ++slot) {
        const OperandInfo* operand = info->input(slot);
        if (!isFloat32(entry.inputs[slot]) || !operand || !operand->takes({half_}) ||
            needsPrecision(node, slot))
            continue;
        unit.reads.push_back({entry.inputs[slot], ref, slot});
        converted.insert(operand->typeVariable);
    }
    bool isRefused = false;
    for (size_t slot = 0; slot < entry.outputs.size(); ++slot) {
        // LayerNormalization's statistics are float32 whatever it reads.
        if (!isFloat32(entry.outputs[slot]) || (node.is("LayerNormalization") && slot > 0)) continue;
        const OperandInfo* operand = info->output(slot);
        isRefused |= !operand || !operand->takes({half_});
        if (!isRefused && !obstacle && !converted.contains(operand->typeVariable) &&
            !node.isOneOf({"Cast", "ConstantOfShape"}))
            obstacle = "the type of its result does not follow from its inputs";
        unit.results.push_back(entry.outputs[slot]);
    }
    if (!obstacle && unit.reads.empty() && unit.results.empty() && node.isOneOf({"Resize", "OneHot"})) return;
    if (!obstacle && (isRefused || (unit.reads.empty() && unit.results.empty())))
        obstacle = explainRefusal(node, half_, halfName());
    unit.computes = !unit.results.empty() && !onlyMoves(index(), entry);
    add(std::move(unit));
    if (obstacle) keep(&units_.back(), *obstacle);
}

bool PrecisionPlan::isFloat32(ValueRef value) const {
    return value != kNone && shapes_.fact(value).element == ElementType::Float &&
           shapes_.fact(value).wrappers.empty();
}

const Unit* PrecisionPlan::unitOf(const Read& read) const {
    const auto found = byRead_.find({read.reader, read.slot, read.outputOf});
    return found == byRead_.end() ? nullptr : at(found->second);
}

std::vector<Read> PrecisionPlan::readsOf(ValueRef value) const {
    std::vector<Read> reads;
    for (const Use& use : index().value(value).uses) reads.push_back({value, use.reader, use.slot});
    for (auto [entry, end] = outputReads_.equal_range(value); entry != end; ++entry)
        reads.push_back(entry->second);
    return reads;
}

std::optional<bool> PrecisionPlan::wantsHalf(const Read& read) const {
    const Node* reader = read.reader == kNone ? nullptr : index().node(read.reader).node;
    if (reader && reader->isOneOf({"Shape", "Size"})) return std::nullopt;
    if (reader && reader->is("Cast") && !index().constant(read.value)) return std::nullopt;
    const Unit* unit = unitOf(read);
    return unit && unit->isHalf;
}

void PrecisionPlan::keep(const Unit* unit, std::string_view reason) {
    if (!unit || !unit->isHalf) return;
    units_[unit - units_.data()].isHalf = false;
    if (unit->node != kNone && !index().node(unit->node).node->is("Cast"))
        reasons_.emplace(unit->node, reason);
}

}  // namespace scalpel
