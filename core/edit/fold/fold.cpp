#include "core/edit/fold/fold.h"

#include <algorithm>

#include "core/analysis/foldability.h"
#include "core/base/text.h"
#include "core/edit/fold/constant_evaluator.h"
#include "core/rewrite/builder.h"
#include "core/rewrite/splice.h"
#include "core/rewrite/unused.h"

// Folding goes in passes. Each turns what it can into constants, from shapes or with ONNX Runtime, and then
// inlines the Ifs whose condition is one. That can tell shape inference more, and so allow another pass.

namespace scalpel {
namespace {

FoldLimits limitsOf(const ModelIndex& index, const FoldSettings& settings) {
    if (settings.passes < 1) fail("The number of passes must be 1 or more, not '{}'.", settings.passes);
    FoldLimits limits{settings.passes, !settings.keepsShapes,
                      settings.sizeThreshold.transform(parseByteCount)};
    if (!settings.only) return limits;
    std::set<NodeId>& only = limits.only.emplace();
    for (const ValueRef tensor : *settings.only) {
        const NodeRef producer = index.value(tensor).producer;
        if (producer != kNone) only.insert(index.node(producer).node->id);
    }
    return limits;
}

class Pass {
public:
    Pass(Draft& draft, const Shapes& shapes, const FoldLimits& limits,
         std::map<NodeId, std::string>& failures, uint64_t& growth)
        : draft_(draft),
          index_(*shapes.index),
          shapes_(shapes),
          limits_(limits),
          failures_(failures),
          growth_(growth),
          hidesMisfit_(findNodesHidingMisfits(shapes)),
          constants_(index_.values().size()),
          bytes_(index_.values().size()) {}

    LeftAlone run() {
        for (ValueRef value = 0; value < std::ssize(constants_); ++value) {
            if (const TensorPtr stored = index_.constant(value)) setConstant(value, stored);
        }
        for (const Scope& scope : index_.scopes()) {
            for (const NodeRef node : scope.order) consider(node);
        }
        ConstantEvaluator evaluator(draft_, constants_, containers_);
        evaluator.run(tasks_);
        for (const auto& [node, message] : evaluator.failures()) {
            failures_[index_.node(node).node->id] =
                formatted("{} did not fold: {}", describe(*index_.node(node).node), message);
        }
        folded_.append_range(evaluator.computed());
        std::ranges::sort(folded_);
        for (const NodeRef node : folded_) replace(node);
        return std::move(leftAlone_);
    }

private:
    void setConstant(ValueRef value, const TensorPtr& tensor) {
        constants_[value] = tensor;
        bytes_[value] = rawSize(*tensor).value_or(tensor->storedSize());
    }

    std::optional<uint64_t> resultBytes(ValueRef output) const { return knownBytes(shapes_.fact(output)); }

    bool foldFromShapes(const IndexedNode& entry) {
        if (!limits_.foldsShapes || entry.outputs.size() != 1 || entry.output(0) == kNone) return false;
        const Fact& fact = shapes_.fact(entry.output(0));
        const auto values = fact.staticValues();
        const auto dims = fact.staticDims();
        const bool isPlainType = fact.element == ElementType::Bool || traits(fact.element).bits >= 32;
        if (!values || !dims || fact.isAssumed || !isPlainType) return false;
        setConstant(entry.output(0),
                    makeTensor(fact.element, *dims, std::vector<Number>(values->begin(), values->end())));
        return true;
    }

    // An operator that only gives a weight other dimensions needs no copy of it.
    bool shareData(const IndexedNode& entry) {
        if (!entry.node->isOneOf({"Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze"}) ||
            entry.input(0) == kNone || entry.output(0) == kNone || !constants_[entry.input(0)])
            return false;
        const Tensor& source = *constants_[entry.input(0)];
        const auto dims = shapes_.fact(entry.output(0)).staticDims();
        if (!dims || shapes_.fact(entry.output(0)).isAssumed ||
            elementCount(*dims) != elementCount(source.dims))
            return false;
        setConstant(entry.output(0), withData(source, source.element, *dims, rawData(source)));
        return true;
    }

    // Most of what an export leaves to fold is this. The result is computed whenever it is read, which costs
    // no memory, but for a large matrix much time.
    bool transposeMatrix(const IndexedNode& entry) {
        constexpr uint64_t kLargestMatrix = 16 << 20;
        if (!entry.node->is("Transpose") || entry.input(0) == kNone || entry.output(0) == kNone) return false;
        const TensorPtr& source = constants_[entry.input(0)];
        const bool swaps = !entry.node->attribute("perm") ||
                           std::ranges::equal(entry.node->integers("perm"), Integers{1, 0});
        if (!source || source->dims.size() != 2 || traits(source->element).bits < 8 || !swaps) return false;
        const bool isWhole = source->data && source->isReadable() && source->encoding == Encoding::Raw &&
                             source->data->size() == rawSize(*source);
        if (!isWhole || source->data->size() > kLargestMatrix) return false;
        setConstant(entry.output(0), transposed(source));
        return true;
    }

    void consider(NodeRef ref) {
        const IndexedNode& entry = index_.node(ref);
        const Node& node = *entry.node;
        if (!limits_.includes(node) || failures_.contains(node.id) || node.is("If")) return;
        if (node.is("Constant")) {
            const ValueRef output = entry.output(0);
            const bool isOurs =
                node.doc == kClampDoc;  // It stays a node, so that its bound can be taken out whole.
            if (output != kNone && constants_[output] && !isOurs &&
                takesInitializer(index_, entry.scope, index_.value(output).isOutput))
                folded_.push_back(ref);
            return;
        }
        const auto isConstant = [&](ValueRef value) { return value == kNone || bytes_[value]; };
        const bool hasConstantInputs =
            std::ranges::all_of(entry.inputs, isConstant) && std::ranges::all_of(entry.captures, isConstant);
        if (!hasConstantInputs && (entry.output(0) == kNone || !shapes_.fact(entry.output(0)).values)) return;
        if (hidesMisfit_[ref]) {
            leftAlone_["it leads to a node in a subgraph that does not fit these shapes"].push_back(
                describe(node));
            return;
        }
        const std::optional<std::string> obstacle = obstacleToFolding(shapes_, ref);
        if (!hasConstantInputs) {
            if (!obstacle && entry.bodies.empty() && foldFromShapes(entry)) folded_.push_back(ref);
        } else if (obstacle) {
            leftAlone_[*obstacle].push_back(describe(node));
            if (makesContainer(shapes_, ref)) noteContainer(entry);
        } else {
            schedule(ref);
        }
    }

    bool isAtHand(ValueRef value) const { return constants_[value] || containers_.contains(value); }

    // The node stays, but a tensor that is taken from its result can fold.
    void noteContainer(const IndexedNode& entry) {
        uint64_t bytes = 0;
        for (const ValueRef input : entry.inputs) {
            if (input == kNone) continue;
            const bool isWeight = constants_[input] != nullptr;
            const bool mayChange = index_.value(input).initializer && !index_.model()->training.empty();
            if (!isAtHand(input) || mayChange || (isWeight && !constants_[input]->isReadable())) return;
            bytes += *bytes_[input];
        }
        containers_.insert(entry.output(0));
        bytes_[entry.output(0)] = bytes;
    }

    void schedule(NodeRef ref) {
        const IndexedNode& entry = index_.node(ref);
        uint64_t read = 0;
        uint64_t freed = 0;
        bool isReady = true;
        std::set inputs(std::from_range, entry.inputs);
        inputs.insert_range(entry.captures);
        for (const ValueRef input : inputs) {
            if (input == kNone) continue;
            read += *bytes_[input];
            if (std::ranges::all_of(index_.value(input).uses,
                                    [&](const Use& use) { return use.reader == ref; }))
                freed += *bytes_[input];
            isReady &= isAtHand(input);
        }
        std::optional<uint64_t> made = 0;
        for (const ValueRef output : entry.outputs) {
            if (output != kNone && made)
                made = resultBytes(output).transform([&](uint64_t size) { return *made + size; });
        }
        // A size that is not known yet may be in the next pass. One that never is, like NonZero's, is limited
        // by the input.
        if (!made && !isReady) return;
        if (!made && (!entry.bodies.empty() || entry.callee != kNone))
            return leftAlone_["the size of its result is not known"].push_back(describe(*entry.node));
        const uint64_t growth = std::max(made.value_or(0), freed) - freed;
        if (isReady && growth == 0 && shareData(entry)) return folded_.push_back(ref);
        if (made > limits_.largestResult.value_or(freed + kLargestDefaultGrowth)) {
            return leftAlone_["the result is too large; the size threshold sets that"].push_back(
                describe(*entry.node));
        }
        if (growth > kLargestFoldGrowth - growth_)
            return leftAlone_["the model would grow too large: one fold adds at most 2 GiB"].push_back(
                describe(*entry.node));
        growth_ += growth;
        if (isReady && (shareData(entry) || transposeMatrix(entry))) return folded_.push_back(ref);
        tasks_.push_back({ref, read + made.value_or(read)});
        for (const ValueRef output : entry.outputs) {
            if (output != kNone && made) bytes_[output] = resultBytes(output);
        }
    }

    void replace(NodeRef ref) {
        Fragment results;
        for (const ValueRef output : index_.node(ref).outputs) {
            if (output == kNone || !constants_[output]) continue;
            results.parts.emplace_back(withName(constants_[output], std::string(index_.value(output).name)));
        }
        splice(draft_, std::array{ref}, std::move(results));
    }

    Draft& draft_;
    const ModelIndex& index_;
    const Shapes& shapes_;
    const FoldLimits& limits_;
    std::map<NodeId, std::string>& failures_;
    uint64_t& growth_;
    std::vector<bool> hidesMisfit_;
    std::vector<TensorPtr> constants_;
    std::unordered_set<ValueRef> containers_;     // Sequences and optionals of constants.
    std::vector<std::optional<uint64_t>> bytes_;  // Of what is constant, or will be after this pass.
    std::vector<ConstantEvaluator::Task> tasks_;
    std::vector<NodeRef> folded_;
    LeftAlone leftAlone_;
};

// Runtimes take a vector of one element for a Range's scalar. So does ONNX's checker, until it is constant.
void makeRangeOperandsScalar(Draft& draft, const FoldLimits& limits) {
    const ModelIndex& index = draft.index();
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        const IndexedNode& entry = index.node(ref);
        const auto isConstant = [&](ValueRef input) { return index.constant(input) != nullptr; };
        if (!entry.node->is("Range") || !limits.includes(*entry.node) ||
            !std::ranges::all_of(entry.inputs, isConstant))
            continue;
        for (size_t slot = 0; slot < entry.inputs.size(); ++slot) {
            const TensorPtr operand = index.constant(entry.inputs[slot]);
            if (operand->dims != Integers{1}) continue;
            const TensorPtr scalar = withData(*operand, operand->element, {}, rawData(*operand));
            draft.node(ref).inputs[slot] = Builder::forOperandsOf(draft, ref).constant(scalar, "scalar");
        }
    }
}

// Pad's axes may be int32, but ONNX's checker refuses those once they are constant.
void widenPadAxes(Draft& draft, const FoldLimits& limits) {
    constexpr size_t kAxes = 3;
    const ModelIndex& index = draft.index();
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        const IndexedNode& entry = index.node(ref);
        if (!entry.node->is("Pad") || !limits.includes(*entry.node) || entry.input(kAxes) == kNone) continue;
        const TensorPtr axes = index.constant(entry.input(kAxes));
        if (!axes || axes->element != ElementType::Int32) continue;
        if (const auto values = readNumbers(*axes, kMostFollowedElements)) {
            const TensorPtr wide = makeTensor(ElementType::Int64, axes->dims, *values);
            draft.node(ref).inputs[kAxes] = Builder::forOperandsOf(draft, ref).constant(wide, "axes");
        }
    }
}

std::set<NodeId> ifsHidingMisfits(const Shapes& shapes) {
    std::set<NodeId> ifs;
    const std::vector<bool> hidesMisfit = findNodesHidingMisfits(shapes);
    for (NodeRef ref = 0; ref < std::ssize(hidesMisfit); ++ref) {
        const Node& node = *shapes.index->node(ref).node;
        if (hidesMisfit[ref] && node.is("If")) ifs.insert(node.id);
    }
    return ifs;
}

// `held` are Ifs that must stay.
std::vector<ScopeRef> decidedBranches(const ModelIndex& index, const FoldLimits& limits,
                                      const std::set<NodeId>& held) {
    std::vector<ScopeRef> branches;
    std::vector<bool> isInsideDecided(index.scopes().size());
    for (ScopeRef ref = 0; ref < std::ssize(index.scopes()); ++ref) {
        const Scope& scope = index.scope(ref);
        if (scope.owner == kNone) continue;
        const IndexedNode& owner = index.node(scope.owner);
        const bool mayInline =
            owner.node->is("If") && limits.includes(*owner.node) && !held.contains(owner.node->id);
        const TensorPtr condition = mayInline ? index.constant(owner.input(0)) : nullptr;
        const auto values = condition ? readNumbers(*condition, 1) : std::nullopt;
        const bool isDecided = values && values->size() == 1;
        isInsideDecided[ref] = isDecided || isInsideDecided[scope.parent];
        if (isDecided && !isInsideDecided[scope.parent] && scope.graph->sparseInitializers.empty() &&
            scope.attribute->name == (values->front() != 0 ? "then_branch" : "else_branch")) {
            branches.push_back(ref);
        }
    }
    return branches;
}

void foldConstants(Draft& draft, const FoldSettings& settings) {
    const SnapshotPtr before = draft.snapshot();
    ConstantFolder folder(draft, settings);
    folder.fold();
    reportChange(draft, "Folded constants", before->index());
    folder.report();
}

}  // namespace

ConstantFolder::ConstantFolder(Draft& draft, const FoldSettings& settings)
    : draft_(draft), limits_(limitsOf(draft.index(), settings)), shapes_(draft) {}

void ConstantFolder::fold() {
    if (!limits_.only) removeUnused(draft_);
    for (int64_t pass = 0; pass < limits_.passes; ++pass) {
        const SnapshotPtr start = draft_.snapshot();
        const std::set<NodeId> heldIfs = ifsHidingMisfits(*shapes());
        leftAlone_ = Pass(draft_, *shapes(), limits_, failures_, growth_).run();
        draft_.commit();
        makeRangeOperandsScalar(draft_, limits_);
        widenPadAxes(draft_, limits_);
        draft_.commit();
        inlineBranches(draft_, decidedBranches(draft_.index(), limits_, heldIfs));
        if (!draft_.commit() && draft_.snapshot() == start) break;
        if (limits_.only) {
            removeOrphans(draft_, start->index());
        } else {
            removeUnused(draft_);
        }
    }
}

void ConstantFolder::report() {
    reportLeft(draft_, leftAlone_, "alone");
    if (failures_.empty()) return;
    draft_.skip(
        failures_.begin()->second +
        (failures_.size() > 1 ? formatted(" ({} failed in all.)", counted(failures_.size(), "node")) : ""));
}

Declaration<FoldSettings>& withFoldLimits(Declaration<FoldSettings>& declaration) {
    return declaration
        .toggle(&FoldSettings::keepsShapes,
                {"keep_shapes", "Do not fold Shape, even of fixed dimensions", "", "--no-fold-shapes"})
        .text(&FoldSettings::sizeThreshold,
              {"size_threshold", "Fold results up to this size, such as 16M, and none larger", "BYTES",
               "--fold-size-threshold"});
}

EditKind foldEdit() {
    Declaration<FoldSettings> fold(
        {.id = "fold",
         .title = "Fold constants",
         .help = "Compute what does not depend on the inputs' values, and remove what is then unused",
         .reach = Reach::Pass,
         .flag = "--fold-constants"});
    fold.integer(&FoldSettings::passes, {"passes", "Stop after this many passes", "", "--num-passes"});
    return withFoldLimits(fold)
        .tensors(&FoldSettings::only, {"only", "Fold only the nodes that make these tensors"})
        .menu({.section = Section::Quick,
               .text = "&Fold constants now",
               .keys = "Ctrl+Shift+F",
               .icon = "fold",
               .toolText = "Fold"})
        .menu({Section::Quick, "Fold the &selection", Needs::Anything, "only"})
        .appliedBy(foldConstants);
}

}  // namespace scalpel
