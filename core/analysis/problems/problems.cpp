#include "core/analysis/problems/problems.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/analysis/isolated_node.h"
#include "core/analysis/onnx_services.h"
#include "core/analysis/validity.h"
#include "core/base/text.h"
#include "core/io/encode.h"
#include "core/model/subgraph_connections.h"
#include "core/model/tensor_walk.h"
#include "core/runtime/run.h"
#include "core/runtime/runtime_types.h"

namespace scalpel {
namespace {

using Severity = Problem::Severity;

std::string plainRuntimeError(std::string_view message) {
    if (message.contains("Could not find an implementation"))
        return "ONNX Runtime has no CPU kernel for it, at this opset and with these types.";
    if (message.contains("is not a registered function/op"))
        return "ONNX Runtime does not know this operator.";
    return "ONNX Runtime refuses it: " + plainRuntimeMessage(message);
}

// Only the element types, so that the layers of a model ask the same.
Model typeQuestion(const Shapes& shapes, NodeRef node) {
    Model question = isolateNode(shapes, node);
    auto graph = std::make_shared<Graph>(*question.graph);
    for (const TensorPtr& tensor : std::exchange(graph->initializers, {}))
        graph->inputs.push_back({tensor->name, tensor->type()});
    for (ValueInfo& input : graph->inputs) input.type.shape.reset();
    for (ValueInfo& output : graph->outputs) output.type = {};
    question.graph = graph;
    return question;
}

std::string questionKey(const Shapes& shapes, const IndexedNode& entry) {
    const Node& node = *entry.node;
    std::string key =
        formatted("{} {} {} {}(", node.domain, node.op, shapes.index->standardOpset(entry.scope),
                  opsetVersion(shapes.index->opsets(entry.scope), node.domain));
    for (const ValueRef input : entry.inputs)
        key += input == kNone
                   ? ","
                   : toString(Type{shapes.fact(input).element, {}, shapes.fact(input).wrappers}) + ";";
    for (const ValueRef output : entry.outputs) key += output == kNone ? '-' : '+';
    for (const Attribute& attribute : node.attributes) key += encodeAttribute(attribute).flatten();
    return key;
}

void checkConnections(const Shapes& shapes, Problems& problems) {
    const ModelIndex& index = *shapes.index;
    for (const SubgraphConnection& connection : findSubgraphConnections(index)) {
        const Read* typed = nullptr;
        for (const Read& read : connection.reads) {
            const NodeRef holder = read.reader != kNone ? read.reader : index.scope(read.outputOf).owner;
            const ElementType element = shapes.fact(read.value).element;
            if (holder == kNone || index.node(holder).callee != kNone || element == ElementType::Undefined)
                continue;
            if (typed && shapes.fact(typed->value).element != element) {
                problems.push_back(
                    {"operator",
                     aboutNode(*index.node(holder).node,
                               formatted("{} is {} and {} is {}, but they must have the same type.",
                                         quote(index.value(typed->value).name),
                                         toString(shapes.fact(typed->value).element),
                                         quote(index.value(read.value).name), toString(element))),
                     holder});
            }
            typed = &read;
        }
    }
}

// Our inference knows more than ONNX's. What only it sees is an error if the node is sure to run and to fail.
void addMisfits(const Shapes& shapes, bool passesFullCheck, Problems& problems) {
    std::unordered_set<NodeRef> listed;
    for (const Problem& problem : problems) {
        if (problem.kind == "operator") listed.insert(problem.node);
    }
    for (const auto& [node, reason] : findMisfits(shapes)) {
        const IndexedNode& entry = shapes.index->node(node);
        const bool isAssumed = std::ranges::any_of(
            entry.inputs, [&](ValueRef v) { return v != kNone && shapes.fact(v).isAssumed; });
        const bool mayRun =
            passesFullCheck && (entry.scope != kMainScope || entry.node->is("Range") || isAssumed);
        if (!listed.contains(node))
            problems.push_back({"shapes", aboutNode(*entry.node, reason), node, kNone, std::nullopt,
                                mayRun ? Severity::Warning : Severity::Error});
    }
}

void loadWhole(const Snapshot& snapshot, LoadedWeights weights, Problems& problems,
               const Progress& progress) {
    const auto verdict = findLoadFailure(*snapshot.model(), snapshot.workers(), progress, weights);
    if (!verdict) {
        problems.push_back({.kind = "unchecked",
                            .message = verdict.error().message + " It was asked only about single nodes.",
                            .severity = Severity::Warning});
        return;
    }
    const std::optional<std::string>& failure = *verdict;
    const auto isRuntime = [](const Problem& problem) { return problem.kind == "runtime"; };
    // Some operators load only with the shapes and constants that they have in the model.
    if (!failure || blamesOptimiser(*failure)) std::erase_if(problems, isRuntime);
    if (failure && std::ranges::none_of(problems, isRuntime)) problems.push_back({"runtime", *failure});
}

}  // namespace

std::map<NodeRef, std::string> findMisfits(const Shapes& shapes) {
    std::map<NodeRef, std::string> misfits = shapes.problems;
    // ONNX's inference does not count the elements of a Reshape.
    for (NodeRef ref = 0; ref < std::ssize(shapes.index->nodes()); ++ref) {
        const IndexedNode& entry = shapes.index->node(ref);
        if (!entry.node->is("Reshape") || entry.input(0) == kNone || entry.output(0) == kNone) continue;
        const auto from = shapes.fact(entry.input(0)).staticDims();
        const auto to = shapes.fact(entry.output(0)).staticDims();
        if (from && to && elementCount(*from) != elementCount(*to) && !shapes.fact(entry.output(0)).isAssumed)
            misfits.emplace(ref, formatted("{} cannot be reshaped to {}", toString(toShape(*from)),
                                           toString(toShape(*to))));
    }
    return misfits;
}

std::string aboutNode(const Node& node, std::string_view complaint) {
    std::string text = formatted("{}: {}", describe(node), complaint);
    text[0] = static_cast<char>(std::toupper(static_cast<uint8_t>(text[0])));
    return text;
}

size_t countErrors(const Problems& problems) {
    return std::ranges::count(problems, Severity::Error, &Problem::severity);
}

void ProblemFinder::checkNodes(const Snapshot& snapshot, Problems& problems, const Progress& progress) {
    const Shapes& shapes = snapshot.shapes(progress);
    const ModelIndex& index = snapshot.index();
    const auto judge = [&](NodeRef ref) -> Verdict {
        const Model question = typeQuestion(shapes, ref);
        const auto checked = attempt(
            [&] { return snapshot.workers().call(kNodeCheck, encodeModel(question).flatten(), progress); });
        progress.throwIfCancelled();
        if (!checked) return {"operator", checked.error().message};
        const bool isTyped = std::ranges::all_of(question.graph->inputs, &Type::isKnown, &ValueInfo::type);
        if (!isTyped || opsetVersion(question.opsets, "") > kNewestRuntimeOpset) return {};
        const auto loaded = attempt(
            [&] { return runModel(question, {}, snapshot.workers(), progress.within(kTimeoutForOneNode)); });
        progress.throwIfCancelled();
        return loaded ? Verdict() : Verdict{"runtime", plainRuntimeError(loaded.error().message)};
    };
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        progress.report(ref, index.nodes().size());
        const IndexedNode& entry = index.node(ref);
        const Node& node = *entry.node;
        if (node.domain == kUnconvertedDomain)
            problems.push_back(
                {"unconverted",
                 aboutNode(node, "The import could not convert it. Replace it, or cut it off."), ref});
        if (node.domain == kUnconvertedDomain || constantValue(node) || !entry.bodies.empty() ||
            entry.callee != kNone || node.refersToCaller() ||
            opsetVersion(index.opsets(entry.scope), node.domain) == 0)
            continue;
        const auto key = attempt([&] { return questionKey(shapes, entry); });
        if (!key) continue;  // An attribute's data file is missing, which is listed as such.
        auto known = verdicts_.find(*key);
        if (known == verdicts_.end()) known = verdicts_.emplace(*key, judge(ref)).first;
        if (!known->second.kind.empty())
            problems.push_back({known->second.kind, aboutNode(node, known->second.complaint), ref});
    }
}

Problems ProblemFinder::find(const Snapshot& snapshot, std::optional<LoadedWeights> loaded,
                             const Progress& progress) {
    const std::scoped_lock lock(mutex_);
    const Shapes& shapes = snapshot.shapes(progress);
    const Model& model = *snapshot.model();
    Problems problems = findStructuralProblems(shapes);
    checkNodes(snapshot, problems, progress);
    checkConnections(shapes, problems);

    const auto verdict = findInvalidity(model, snapshot.workers(), progress);
    const std::optional<std::string> complaint = verdict.value_or(std::nullopt);
    const bool isAccepted = verdict && !complaint;
    addMisfits(shapes, isAccepted, problems);
    for (Problem& problem : problems) {
        if (isAccepted && problem.kind == "stale_type") problem.severity = Severity::Warning;
    }
    if (!verdict)
        problems.push_back({"checker", "The model could not be checked. " + verdict.error().message});
    const auto concernsOnnx = [](const Problem& problem) {
        return problem.severity == Severity::Error && problem.kind != "runtime";
    };
    if (complaint && std::ranges::none_of(problems, concernsOnnx))
        problems.push_back({"checker", "ONNX's checker refuses the model: " + *complaint});

    if (loaded && std::ranges::none_of(problems, concernsOnnx) &&
        std::ranges::all_of(allTensors(model), &Tensor::isReadable)) {
        loadWhole(snapshot, *loaded, problems, progress);
    }
    std::ranges::stable_sort(problems, {}, &Problem::severity);
    return problems;
}

}  // namespace scalpel
