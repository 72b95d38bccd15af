#include "core/gradient/gradients.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/base/text.h"
#include "core/gradient/backward.h"
#include "core/model/reach.h"

// The model runs first, and the backward graph is a second model that has the recorded tensors as constants.
// So a rule knows every shape and every operand, and writes one opset whatever the model's is.

namespace scalpel {
namespace {

bool isReal(const Shapes& shapes, ValueRef value) {
    const ElementType element = shapes.fact(value).element;
    return isFloat(element) || element == ElementType::Undefined;
}

struct Route {
    std::vector<bool> isActive;  // By ValueRef: it varies smoothly with a weight.
    std::vector<NodeRef> nodes;  // Between the weights and the outputs, the last first.
};

Route findRoute(const Shapes& shapes, std::span<const ValueRef> weights) {
    const ModelIndex& index = *shapes.index;
    const Scope& main = index.scope(kMainScope);
    Route route{std::vector<bool>(index.values().size())};
    const auto isActive = [&](ValueRef value) { return value != kNone && route.isActive[value]; };
    for (const ValueRef weight : weights) route.isActive[weight] = true;
    for (const NodeRef ref : main.order) {
        const IndexedNode& entry = index.node(ref);
        for (const ValueRef input : entry.reads()) {
            if (!isActive(input) || isFlatIn(entry, input)) continue;
            for (const ValueRef output : entry.outputs) {
                if (output != kNone) route.isActive[output] = isReal(shapes, output);
            }
        }
    }
    std::set<ValueRef> wanted(main.outputs.begin(), main.outputs.end());
    for (const NodeRef ref : main.order | std::views::reverse) {
        const IndexedNode& entry = index.node(ref);
        if (std::ranges::none_of(entry.outputs,
                                 [&](ValueRef v) { return isActive(v) && wanted.contains(v); }))
            continue;
        route.nodes.push_back(ref);
        for (const ValueRef input : entry.reads()) {
            if (!isFlatIn(entry, input)) wanted.insert(input);
        }
    }
    return route;
}

void requireRules(const ModelIndex& index, std::span<const NodeRef> nodes) {
    std::map<std::string, const Node*> missing;
    for (const NodeRef ref : nodes) {
        if (!findGradientRule(*index.node(ref).node))
            missing[index.node(ref).node->op] = index.node(ref).node;
    }
    std::vector<std::string> examples;
    examples.reserve(missing.size());
    for (const auto& [op, node] : missing) examples.push_back(describe(*node));
    if (!missing.empty())
        fail("There is no gradient rule for {} between the weights and the outputs: {}. Nothing was written.",
             counted(missing.size(), "operator"), join(examples, ", "));
}

RunRecord record(const SnapshotPtr& snapshot, const Data& inputs, const Route& route,
                 const Progress& progress) {
    Watch watch;
    for (const NodeRef ref : route.nodes) {
        watch.forValues.append_range(snapshot->index().node(ref).reads());
        watch.forValues.append_range(snapshot->index().node(ref).outputs);
    }
    std::erase_if(watch.forValues,
                  [&](ValueRef value) { return value == kNone || snapshot->index().storedValue(value); });
    RunRecord observed = recordRun(snapshot, inputs, watch, progress);
    if (!observed.failure.empty()) throw Failure(observed.failure);
    return observed;
}

void warnOf(std::span<const std::string> names, std::string_view cause, Report& report) {
    if (names.empty()) return;
    const std::string warning = formatted("No gradient is written for {}, since {}: {}.",
                                          counted(names.size(), "weight"), cause, quoteSome(names, 10));
    if (!std::ranges::contains(report.warnings, warning)) report.warnings.push_back(warning);
}

}  // namespace

Data computeGradients(const SnapshotPtr& snapshot, const Data& inputs, Report& report,
                      const Progress& progress) {
    const ModelIndex& index = snapshot->index();
    std::vector<ValueRef> weights;
    for (const TensorPtr& tensor : index.model()->graph->initializers) {
        if (isFloat(tensor->element)) weights.push_back(index.lookUp(kMainScope, tensor->name));
    }
    std::vector<std::string> elsewhere;
    for (const Value& value : index.values()) {
        const bool isInner =
            value.scope != kMainScope && value.initializer && isFloat((*value.initializer)->element);
        if (isInner || (value.sparse && isFloat(value.sparse->denseType().element)))
            elsewhere.emplace_back(value.name);
    }
    warnOf(elsewhere, "only the dense weights of the main graph are followed", report);
    if (weights.empty())
        report.warnings.emplace_back("The model has no floating-point initializers, and so no gradients.");

    const Route route = findRoute(snapshot->shapes(progress), weights);
    requireRules(index, route.nodes);
    const RunRecord observed = record(snapshot, inputs, route, progress);
    Backward backward(observed, route.isActive, progress);
    for (const ValueRef output : index.scope(kMainScope).outputs) {
        if (route.isActive[output]) backward.seed(output);
    }
    for (const NodeRef ref : route.nodes) backward.propagate(ref);

    std::vector<std::string> unreached;
    std::vector<std::string> names;
    for (const ValueRef weight : weights)
        (backward.addOutput(weight) ? names : unreached).emplace_back(index.value(weight).name);
    warnOf(unreached, "no output varies smoothly with it", report);
    if (names.empty()) return {};
    const auto results = attempt(
        [&] { return runModel(backward.finish(), std::array{Data()}, snapshot->workers(), progress); });
    progress.throwIfCancelled();
    if (!results)
        fail("ONNX Runtime cannot run the backward graph: {}",
             elide(printable(results.error().message), 600));

    Data gradients;
    std::vector<std::string> infinite;
    for (size_t i = 0; i < names.size(); ++i) {
        const TensorPtr tensor = results->front()[i].tensor();
        const Statistics statistics = statisticsOf(*tensor, progress);
        if (statistics.finite() == statistics.count) {
            gradients.push_back({names[i], {tensor}});
        } else {
            infinite.push_back(names[i]);
        }
    }
    warnOf(infinite, "it is not finite on these inputs", report);
    return gradients;
}

}  // namespace scalpel
