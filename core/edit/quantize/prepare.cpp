#include <algorithm>
#include <ranges>

#include "core/base/text.h"
#include "core/edit/fold/fold.h"
#include "core/edit/fuse/fuse.h"
#include "core/edit/opset/opset.h"
#include "core/edit/quantize/int8_weights.h"
#include "core/edit/quantize/job.h"
#include "core/model/floats.h"
#include "core/os/parallel.h"
#include "core/rewrite/rewriter.h"
#include "core/rewrite/unused.h"

namespace scalpel {

bool fuseIntoConvWeights(Rewriter& at);

namespace {

using Kind = WeightedNode::Kind;
using Mode = Scheme::Mode;
using Target = Scheme::Target;

constexpr int64_t kFirstOpsetWithChannelScales = 13;
constexpr int64_t kFirstOpsetWithBlocks = 21;
// A smaller table holds sizes or flags, and its scales would take more than they save.
constexpr int64_t kFewestTableRows = 16;
constexpr int64_t kFewestTableColumns = 8;

bool isLayerOperator(const Node& node) {
    return node.isOneOf({"Conv", "ConvTranspose", "Gemm", "MatMul"});
}

// A language model's head often reads the Transpose of its embedding's table. Returns that table.
ValueRef findTiedTable(const ModelIndex& index, const IndexedNode& head) {
    const NodeRef maker =
        head.is("MatMul") && head.input(1) != kNone ? index.value(head.input(1)).producer : kNone;
    if (maker == kNone || !index.node(maker).is("Transpose")) return kNone;
    const ValueRef table = index.node(maker).input(0);
    const TensorPtr stored = table == kNone ? nullptr : index.constant(table);
    if (!stored || stored->dims.size() != 2 ||
        std::ranges::equal(index.node(maker).node->integers("perm"), Integers{0, 1}))
        return kNone;
    const auto looksUp = [&](const Use& use) { return use.slot == 0 && index.node(use.reader).is("Gather"); };
    return std::ranges::any_of(index.value(table).uses, looksUp) ? table : kNone;
}

// Exporters put an Identity, a Transpose or a Reshape between a weight and its layer.
void foldComputedWeights(Draft& draft, const Scheme& scheme, const std::set<NodeId>& excluded) {
    // ONNX Runtime transposes the codes of a tied table as it loads. The others need a copy.
    const bool copiesTables = scheme.mode == Mode::Static && scheme.target != Target::OnnxRuntime;
    const ModelIndex& index = draft.index();
    std::vector<bool> isFixed(index.values().size());
    for (ValueRef value = 0; value < std::ssize(isFixed); ++value)
        isFixed[value] = index.constant(value) != nullptr;
    std::vector<bool> followsConv(index.values().size());
    std::vector<ValueRef> open;
    for (const Scope& scope : index.scopes()) {
        for (const NodeRef ref : scope.order) {
            const IndexedNode& entry = index.node(ref);
            const auto isSet = [](const std::vector<bool>& flags) {
                return [&flags](ValueRef value) { return value != kNone && flags[value]; };
            };
            if (entry.output(0) == kNone || excluded.contains(entry.node->id)) continue;
            if (entry.bodies.empty() && !entry.node->op.ends_with("uantizeLinear") && !entry.inputs.empty() &&
                std::ranges::all_of(entry.inputs,
                                    [&](ValueRef value) { return value == kNone || isFixed[value]; })) {
                for (const ValueRef output : entry.outputs) {
                    if (output != kNone) isFixed[output] = true;
                }
                continue;
            }
            const bool isAffine = entry.node->isOneOf({"BatchNormalization", "Add", "Mul"}) &&
                                  std::ranges::any_of(entry.inputs, isSet(followsConv));
            followsConv[entry.output(0)] = isAffine || entry.node->isOneOf({"Conv", "ConvTranspose"});
            if (isAffine ||
                (isLayerOperator(*entry.node) && (copiesTables || findTiedTable(index, entry) == kNone)))
                std::ranges::copy_if(entry.inputs, std::back_inserter(open), isSet(isFixed));
        }
    }
    std::set<ValueRef> computed;
    // A weight that others read too may be copied, since the copy gets smaller.
    uint64_t largestResult = kLargestDefaultGrowth;
    while (!open.empty()) {
        const ValueRef value = open.back();
        open.pop_back();
        if (value == kNone || index.constant(value) || !computed.insert(value).second) continue;
        for (const ValueRef input : index.node(index.value(value).producer).inputs) {
            const TensorPtr stored = input == kNone ? nullptr : index.constant(input);
            if (stored) largestResult += rawSize(*stored).value_or(0);
            open.push_back(input);
        }
    }
    if (computed.empty()) return;
    const FoldSettings settings{.sizeThreshold = std::to_string(largestResult),
                                .only = std::vector(std::from_range, computed)};
    ConstantFolder(draft, settings).fold();
}

// ONNX Runtime's integer Gemm multiplies the bias by alpha too, and it takes that kernel even for an excluded
// node between two pairs. Returns whether a weight is now computed.
bool moveAlphaIntoWeights(Draft& draft) {
    const ModelIndex& index = draft.index();
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        const IndexedNode& entry = index.node(ref);
        if (!entry.is("Gemm") || entry.input(1) == kNone || index.scope(entry.scope).function) continue;
        const float alpha = entry.node->real("alpha", 1);
        const TensorPtr weight = index.constant(entry.input(1));
        if (alpha == 1 || !weight || weight->element != ElementType::Float) continue;
        Builder builder = Builder::forOperandsOf(draft, ref, "weight");
        const std::string factor = builder.constant(makeFloats({}, {&alpha, 1}), "alpha");
        draft.node(ref).inputs[1] = builder.op("Mul", {entry.node->inputs[1], factor});
        draft.node(ref).erase("alpha");
    }
    return draft.commit();
}

// A runtime does this as it loads a float model, and cannot once the weights are codes.
void foldIntoConvolutions(Draft& draft, const std::set<NodeId>& excluded) {
    size_t total = 0;
    for (size_t count = 1; count > 0; total += count) {
        const SnapshotPtr before = draft.snapshot();
        count = Rewriter(draft, draft.shapes()).sweep([&](Rewriter& at) {
            const auto isExcluded = [&](ValueRef input) {
                const IndexedNode* conv = at.producer(input, {"Conv", "ConvTranspose"});
                return conv && excluded.contains(conv->node->id);
            };
            return !excluded.contains(at.node().id) && std::ranges::none_of(at.entry().inputs, isExcluded) &&
                   fuseIntoConvWeights(at);
        });
        if (count > 0) removeOrphans(draft, before->index());
    }
    if (total > 0)
        draft.report.notes.push_back(
            formatted("Folded {} into the weights of the convolutions before them.", counted(total, "node")));
}

std::optional<WeightedNode> recognise(const ModelIndex& index, const IndexedNode& entry) {
    const Node& node = *entry.node;
    const int32_t slot = node.is("Gather") ? 0 : 1;
    if ((slot == 1 && !isLayerOperator(node)) || entry.input(0) == kNone || entry.input(1) == kNone ||
        entry.output(0) == kNone)
        return std::nullopt;
    const ValueRef tied = findTiedTable(index, entry);
    const TensorPtr weight = index.storedValue(tied == kNone ? entry.input(slot) : tied);
    if (!weight || !isFloat(weight->element) || weight->dims.size() < 2 ||
        elementCount(weight->dims).value_or(0) == 0)
        return std::nullopt;
    if (node.is("Conv")) return WeightedNode{Kind::Conv, slot, weight, 0};
    if (node.is("ConvTranspose")) return WeightedNode{Kind::ConvTranspose, slot, weight, 1};
    if (node.is("Gemm"))
        return WeightedNode{Kind::Gemm, slot, weight, node.integer("transB", 0) == 0 ? 1U : 0U};
    if (node.is("MatMul")) return WeightedNode{Kind::MatMul, slot, weight, tied == kNone ? 1U : 0U, {}, tied};
    const bool isTable = node.integer("axis", 0) == 0 && weight->dims.size() == 2 &&
                         weight->dims[0] >= kFewestTableRows && weight->dims[1] >= kFewestTableColumns;
    return isTable ? std::optional(WeightedNode{Kind::Embedding, slot, weight, 1}) : std::nullopt;
}

std::string_view findObstacle(const QuantisingJob& job, NodeRef ref, const WeightedNode& found) {
    const Scheme& scheme = job.scheme;
    const IndexedNode& entry = job.index().node(ref);
    const bool isProduct = found.kind == Kind::Gemm || found.kind == Kind::MatMul;
    if (job.excluded.contains(ref)) return "it was excluded";
    const bool isHalf = found.weight->element == ElementType::Float16;
    if (isHalf && scheme.mode != Mode::Int4) return "INT8 takes float32. Compute float16 as float32 first";
    if (!isHalf && found.weight->element != ElementType::Float)
        return "its weight is neither float32 nor float16";
    if (found.tiedTable != kNone && (scheme.mode == Mode::Int4 || scheme.target != Target::OnnxRuntime))
        return "it shares its weight with an embedding";
    if (found.tiedTable == kNone && !job.index().constant(entry.input(found.slot)))
        return "the caller may override its weight. Freeze initializers first";
    if (!found.weight->isReadable()) return "its weights are not available";
    if (job.index().scope(entry.scope).function) return "it is in a function. Inline functions first";
    if (isProduct && found.weight->dims.size() > 2) return "its weight is a stack of matrices";
    if (scheme.mode == Mode::Int4 && !isProduct) return "INT4 is for matrix products";
    if (scheme.mode == Mode::Int4 && scheme.target == Target::TensorRt &&
        (found.weight->dims[1 - found.axis] % scheme.blockSize != 0))
        return "its weight does not divide into whole blocks";
    if (found.kind == Kind::Embedding && scheme.target == Target::TensorRt)
        return "TensorRT looks up only floats";
    return {};
}

// With a scale for each row, the lookup can have the head's codes.
void tieEmbeddings(QuantisingJob& job) {
    for (const WeightedNode& head : job.weighted | std::views::values) {
        if (head.tiedTable == kNone) continue;
        for (const Use& use : job.index().value(head.tiedTable).uses) {
            const auto lookup = job.weighted.find(use.reader);
            if (lookup == job.weighted.end() || lookup->second.kind != Kind::Embedding) continue;
            lookup->second.axis = 0;
            lookup->second.tiedTable = head.tiedTable;
        }
    }
}

void findWeightedNodes(QuantisingJob& job, const Progress& progress) {
    const ModelIndex& index = job.index();
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        const std::optional<WeightedNode> found = recognise(index, index.node(ref));
        const std::string_view obstacle = found ? findObstacle(job, ref, *found) : "";
        if (!obstacle.empty()) job.reasons[ref] = obstacle;
        if (found && obstacle.empty()) job.weighted.emplace(ref, *found);
        if (index.node(ref).node->isOneOf({"LSTM", "GRU", "RNN"}))
            job.reasons[ref] = "recurrent layers are not quantised";
        if (!found && isLayerOperator(*index.node(ref).node) && index.scope(index.node(ref).scope).function)
            job.reasons[ref] = "it is in a function. Inline functions first";
    }
    if (job.scheme.mode == Mode::Int4) return;
    tieEmbeddings(job);
    std::vector<WeightedNode*> all;
    all.reserve(job.weighted.size());
    for (auto& [ref, weighted] : job.weighted) all.push_back(&weighted);
    forEachInParallel(all.size(), [&](size_t i) {
        progress.throwIfCancelled();
        all[i]->largest = largestByChannel(*all[i]->weight, all[i]->axis);
    });
    std::erase_if(job.weighted, [&](const auto& entry) {
        if (std::ranges::all_of(entry.second.largest, [](float size) { return std::isfinite(size); }))
            return false;
        job.reasons[entry.first] = "its weight has a NaN or an infinity";
        return true;
    });
}

int64_t opsetFor(const Scheme& scheme) {
    if (scheme.mode != Mode::Int4) return kFirstOpsetWithChannelScales;
    return scheme.target == Target::OnnxRuntime ? 0 : kFirstOpsetWithBlocks;
}

}  // namespace

QuantisingJob prepareQuantising(Draft& draft, const Scheme& scheme, const NodeSet& excluded) {
    std::set<NodeId> excludedIds;
    for (const NodeRef node : excluded) excludedIds.insert(draft.index().node(node).node->id);
    foldComputedWeights(draft, scheme, excludedIds);
    const auto hasWeight = [&](const IndexedNode& entry) {
        return !excludedIds.contains(entry.node->id) && recognise(draft.index(), entry);
    };
    const bool hasWork =
        scheme.target == Target::Qnn || std::ranges::any_of(draft.index().nodes(), hasWeight);
    if (hasWork && draft.index().standardOpset(kMainScope) < opsetFor(scheme))
        convertOpset(draft, opsetFor(scheme));
    if (scheme.mode == Mode::Static && moveAlphaIntoWeights(draft))
        foldComputedWeights(draft, scheme, excludedIds);
    // Spelled out, these have steps that codes cannot hold, or that QNN has no kernel for.
    if (scheme.target == Target::Qnn) fuseOperators(draft, {"Gelu", "HardSwish", "LayerNormalization"});
    const auto isConv = [](const IndexedNode& entry) {
        return entry.node->isOneOf({"Conv", "ConvTranspose"});
    };
    if (scheme.mode != Mode::Int4 && std::ranges::any_of(draft.index().nodes(), isConv))
        foldIntoConvolutions(draft, excludedIds);

    QuantisingJob job{scheme, draft.snapshot()};
    for (NodeRef ref = 0; ref < std::ssize(job.index().nodes()); ++ref) {
        if (excludedIds.contains(job.index().node(ref).node->id)) job.excluded.insert(ref);
    }
    findWeightedNodes(job, draft.progress());
    return job;
}

}  // namespace scalpel
