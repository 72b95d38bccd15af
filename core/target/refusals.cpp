#include <algorithm>
#include <unordered_set>

#include "core/analysis/catalogue.h"
#include "core/analysis/foldability.h"
#include "core/base/text.h"
#include "core/model/dimension_names.h"
#include "core/runtime/extensions.h"
#include "core/target/node_judge.h"
#include "core/target/shape_inputs.h"

namespace scalpel {
namespace {

using Severity = Problem::Severity;

void checkVersions(const ModelIndex& index, const Calls& calls, const Target& target, Problems& problems) {
    if (target.newestIrVersion && index.model()->irVersion > *target.newestIrVersion)
        problems.push_back(
            {"target_opset", formatted("{} reads IR versions up to {}, and the model has {}.", target.name,
                                       *target.newestIrVersion, index.model()->irVersion)});
    std::set<std::pair<std::string, int64_t>> used;
    for (const IndexedNode& entry : index.nodes()) {
        const std::string domain = entry.node->isStandard() ? "" : entry.node->domain;
        if (calls.isReached(entry.scope))
            used.emplace(domain, opsetVersion(index.opsets(entry.scope), domain));
    }
    for (const auto& [domain, version] : used) {
        const auto range = target.opsets.find(domain);
        if (range == target.opsets.end() || range->second.contain(static_cast<double>(version))) continue;
        problems.push_back(
            {"target_opset",
             formatted("{} takes opset {}{}, and the model has {}.", target.name, toString(range->second),
                       domain.empty() ? "" : " of " + quote(domain), version)});
    }
}

void checkNarrowing(const Shapes& shapes, const Calls& calls, const Target& target, Problems& problems) {
    for (const auto& [wide, narrow] : target.narrowedTypes) {
        std::vector<ValueRef> found;
        for (ValueRef value = 0; value < std::ssize(shapes.facts); ++value) {
            if (calls.isReached(shapes.index->value(value).scope) && typeNameOf(shapes.fact(value)) == wide)
                found.push_back(value);
        }
        if (found.empty()) continue;
        problems.push_back(
            {"target_narrowed",
             formatted("{} computes {} as {}, which changes {}, first {}.", target.name, wide, narrow,
                       counted(found.size(), "tensor"), quote(shapes.index->value(found[0]).name)),
             kNone, found[0], std::nullopt, Severity::Warning});
    }
}

void checkBounds(const ModelIndex& index, const Sizes& sizes, const Target& target, Problems& problems) {
    for (const UnboundedSize& size : sizes.unbounded) {
        const Value& value = index.value(size.tensor);
        const bool isFed = value.scope == kMainScope && value.input;
        if (isFed && !target.needsBounds) continue;
        const std::string message = formatted(
            "{} sets the size of {} and has no upper bound, which {} {}. {}", quote(value.name),
            describeReaders(index, size.readers), target.name, target.needsBounds ? "needs" : "may need",
            isFed ? "Bound it, or give its range in the optimisation profile." : "Give it a bound.");
        problems.push_back({"target_unbounded", message, kNone, size.tensor, std::nullopt,
                            isFed || !target.needsBounds ? Severity::Warning : Severity::Error});
    }
}

void checkShapeInputs(const Shapes& shapes, const Target& target, Problems& problems) {
    const ModelIndex& index = *shapes.index;
    for (const auto& [input, reader] : findShapeInputs(shapes)) {
        const std::string type = typeNameOf(shapes.fact(input));
        if (target.shapeInputTypes->contains(type)) continue;
        const std::string complaint =
            formatted("The {} input {} reaches this shape, and {} allows that only for {}.", type,
                      quote(index.value(input).name), target.name,
                      join(StringList(std::from_range, *target.shapeInputTypes), " and "));
        problems.push_back(
            {"target_shape_input", aboutNode(*index.node(reader).node, complaint), reader, input});
    }
}

void checkPlaceholders(const ModelIndex& index, const Target& target, Problems& problems) {
    std::set<std::string> seen;
    for (const ValueRef input : index.requiredInputs()) {
        const ValueInfo& info = *index.value(input).input;
        for (const Dim& dim : info.type.shape.value_or(Shape())) {
            if (dim.symbol.empty() || isNamed(dim) || seen.insert(dim.symbol).second) continue;
            problems.push_back(
                {"target_dimension",
                 formatted("{} takes all dimensions called {} to be equal, and {} has a further one.",
                           target.name, quote(dim.symbol), quote(info.name)),
                 kNone, input});
            break;
        }
    }
}

// Our inference follows sizes through more operators than the target's does.
void checkUnfoldedShapes(const JudgedModel& model, const Target& target, Problems& problems) {
    const auto isFoldableShape = [&](const IndexedNode& entry) {
        return entry.node->isOneOf({"Shape", "Size"}) && entry.output(0) != kNone &&
               model.isConstant[entry.output(0)];
    };
    const auto count = std::ranges::count_if(model.shapes.index->nodes(), isFoldableShape);
    if (count == 0) return;
    problems.push_back({.kind = "target_unfolded",
                        .message = formatted("The model reads a fixed shape in {}. {} must fold all that "
                                             "follows from those, and does not always.",
                                             counted(count, "node"), target.name),
                        .severity = Severity::Warning});
}

void checkEmptyTensors(const Shapes& shapes, NodeRef ref, const Target& target, Problems& problems) {
    const IndexedNode& entry = shapes.index->node(ref);
    std::vector<ValueRef> tensors(std::from_range, entry.outputs);
    tensors.push_back(entry.input(0));
    const auto empty = std::ranges::find_if(tensors, [&](ValueRef value) {
        return value != kNone && !shapes.index->storedValue(value) && shapes.fact(value).followedCount() == 0;
    });
    if (empty == tensors.end()) return;
    const std::string complaint = formatted("{} takes no empty tensor, and {} is one.", target.name,
                                            quote(shapes.index->value(*empty).name));
    problems.push_back({"target_operand", aboutNode(*entry.node, complaint), ref, *empty});
}

// Only where a varying shape begins: all that follows it would say the same.
void checkStaticShapes(const Shapes& shapes, const Target& target, Problems& problems) {
    const ModelIndex& index = *shapes.index;
    // Where inference cannot tell, a compiler believes what the file declares.
    const auto varies = [&](ValueRef value) {
        if (value == kNone || shapes.fact(value).staticDims()) return false;
        const ValueInfo* stored = index.value(value).stored;
        return !stored || !factOf(stored->type, "").staticDims();
    };
    const auto refuse = [&](NodeRef node, ValueRef value) {
        problems.push_back({"target_shape",
                            formatted("{} needs fixed shapes, and {} is {}.", target.name,
                                      quote(index.value(value).name), toString(shapes.type(value))),
                            node, value});
    };
    const std::vector<ValueRef> inputs = index.requiredInputs();
    for (const ValueRef input : inputs) {
        if (varies(input)) refuse(kNone, input);
    }
    if (std::ranges::any_of(inputs, varies)) return;
    for (const NodeRef ref : index.scope(kMainScope).nodes) {
        const IndexedNode& entry = index.node(ref);
        const auto output = std::ranges::find_if(entry.outputs, varies);
        if (output != entry.outputs.end() && std::ranges::none_of(entry.inputs, varies)) refuse(ref, *output);
    }
}

Problems findRefusals(const Snapshot& snapshot, const Target& target, const Progress& progress) {
    const Shapes& shapes = snapshot.shapes(progress);
    const ModelIndex& index = snapshot.index();
    const JudgedModel model{shapes, Calls(index), findConstants(shapes)};
    const Calls& calls = model.calls;
    const auto isConstant = [&](ValueRef value) { return value == kNone || model.isConstant[value]; };
    Problems problems;
    checkVersions(index, calls, target, problems);
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        progress.throwIfCancelled();
        const IndexedNode& entry = index.node(ref);
        // Whoever folds keeps a DequantizeLinear, since it tells how its readers compute.
        const bool isFolded = target.foldsConstants && !entry.node->is("DequantizeLinear") &&
                              std::ranges::all_of(entry.outputs, isConstant);
        if (!calls.isReached(entry.scope) || entry.node->domain == kUnconvertedDomain || isFolded) continue;
        problems.append_range(judgeNode(model, target, ref));
        if (!target.takesEmptyTensors) checkEmptyTensors(shapes, ref, target, problems);
    }
    checkNarrowing(shapes, calls, target, problems);
    if (target.foldsConstants) checkUnfoldedShapes(model, target, problems);
    if (target.tiesPlaceholders) checkPlaceholders(index, target, problems);
    if (target.shapeInputTypes) checkShapeInputs(shapes, target, problems);
    if (target.needsBounds || target.advisesBounds)
        checkBounds(index, snapshot.sizes(progress), target, problems);
    if (target.needsStaticShapes) checkStaticShapes(shapes, target, problems);
    return problems;
}

}  // namespace

Problems problemsOnTarget(Problems general, const Snapshot& snapshot, const Target& target,
                          const Progress& progress) {
    if (target.isOwnRuntime && countErrors(general) == 0) return general;
    if (target.operators.empty() && target.adapter)
        fail("The target {} lists no operators, so only its compiler can judge.", target.name);
    const ModelIndex& index = snapshot.index();
    Problems refusals = findRefusals(snapshot, target, progress);
    // The runtime's table does not have the operators of the user's libraries.
    std::erase_if(refusals, [&](const Problem& refusal) {
        return target.isOwnRuntime && refusal.kind == "target_operator" &&
               !index.node(refusal.node).node->isStandard() &&
               !chosenExtensions().operatorLibraries.empty() &&
               !std::ranges::contains(general, refusal.node, &Problem::node);
    });
    std::unordered_set<NodeRef> explained;
    for (const Problem& refusal : refusals) explained.insert(refusal.node);
    const auto isTargetsOwn = [&](NodeRef ref) {
        const IndexedNode& entry = index.node(ref);
        return !target.isOwnRuntime && target.formsOf(*entry.node) && firstOpsetWith(entry.node->op) == 0;
    };
    std::erase_if(general, [&](const Problem& problem) {
        // Those are the limits of ONNX Runtime.
        if (problem.kind == "version") return !target.isOwnRuntime && index.model()->irVersion >= 1;
        if (problem.kind == "operator") return problem.node != kNone && isTargetsOwn(problem.node);
        return problem.kind == "runtime" && (!target.isOwnRuntime || explained.contains(problem.node));
    });
    general.append_range(refusals);
    std::ranges::stable_sort(general, {}, &Problem::severity);
    return general;
}

std::vector<NodeRef> unsupportedNodes(const Problems& problems, const ModelIndex& index, ScopeRef scope) {
    std::vector<NodeRef> open;
    for (const Problem& problem : problems) {
        const bool isRefusal =
            problem.kind.starts_with("target_") || problem.kind == "runtime" || problem.kind == "unconverted";
        if (isRefusal && problem.node != kNone) open.push_back(problem.node);
    }
    const Calls calls(index);
    std::unordered_set<NodeRef> seen;
    std::vector<NodeRef> found;
    while (!open.empty()) {
        const NodeRef node = open.back();
        open.pop_back();
        if (!seen.insert(node).second) continue;
        if (index.node(node).scope == scope) {
            found.push_back(node);
        } else {
            open.append_range(calls.entrances(index.node(node).scope));
        }
    }
    std::ranges::sort(found);
    return found;
}

}  // namespace scalpel
