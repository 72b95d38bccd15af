#include "core/edit/fold/constant_evaluator.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/model/renaming.h"
#include "core/runtime/run.h"

namespace scalpel {
namespace {

constexpr uint64_t kBatchBytes = 16 << 20;
constexpr size_t kBatchNodes = 500;  // ONNX Runtime's time to load a graph grows with the square of its size.

// Sibling subgraphs reuse names, so a batch goes by number.
std::string nameOf(ValueRef value) {
    return value == kNone ? "" : "scalpel value " + std::to_string(value);
}

struct Batch {
    std::shared_ptr<Graph> graph = std::make_shared<Graph>(Graph{.name = "constants"});
    std::vector<NodeRef> nodes;
    std::vector<ValueRef> results;
    bool readsExternalData = false;
    bool callsFunctions = false;  // Or may, from a subgraph.
};

Node withNumberedValues(const ModelIndex& index, const IndexedNode& entry) {
    Renames captured;
    for (const ValueRef value : entry.captures) captured.emplace(index.value(value).name, nameOf(value));
    Node node = renamed({.op = entry.node->op,
                         .attributes = entry.node->attributes,
                         .domain = entry.node->domain,
                         .overload = entry.node->overload},
                        captured);
    for (const ValueRef input : entry.inputs) node.inputs.push_back(nameOf(input));
    for (const ValueRef output : entry.outputs) node.outputs.push_back(nameOf(output));
    return node;
}

Batch assemble(const ModelIndex& index, std::span<const ConstantEvaluator::Task> tasks,
               std::span<const TensorPtr> constants, const std::unordered_set<ValueRef>& containers) {
    Batch batch;
    std::unordered_set<ValueRef> defined;
    const auto isAvailable = [&](ValueRef value) {
        return defined.contains(value) || constants[value] || containers.contains(value);
    };
    for (const auto& task : tasks) {
        // What follows a node that failed is left out.
        if (!std::ranges::all_of(index.node(task.node).reads(), isAvailable)) continue;
        batch.nodes.push_back(task.node);
        // With the makers of the containers that it reads. The runtime sorts the nodes.
        for (std::vector<NodeRef> open = {task.node}; !open.empty();) {
            const IndexedNode& entry = index.node(open.back());
            open.pop_back();
            batch.callsFunctions |= entry.callee != kNone || !entry.bodies.empty();
            for (const ValueRef input : entry.reads()) {
                if (!defined.insert(input).second) continue;
                if (containers.contains(input)) {
                    open.push_back(index.value(input).producer);
                    continue;
                }
                const TensorPtr tensor = withName(constants[input], nameOf(input));
                batch.readsExternalData |= tensor->external || tensor->prefersExternal;
                batch.graph->initializers.push_back(tensor);
            }
            defined.insert_range(entry.outputs);
            batch.graph->nodes.push_back(std::make_shared<Node>(withNumberedValues(index, entry)));
        }
    }
    const std::unordered_set<NodeRef> members(batch.nodes.begin(), batch.nodes.end());
    for (const NodeRef node : batch.nodes) {
        for (const ValueRef output : index.node(node).outputs) {
            if (output == kNone) continue;
            const Value& value = index.value(output);
            if (!value.isOutput &&
                std::ranges::all_of(value.uses, [&](const Use& use) { return members.contains(use.reader); }))
                continue;
            batch.results.push_back(output);
            batch.graph->outputs.push_back({nameOf(output)});
        }
    }
    return batch;
}

}  // namespace

void ConstantEvaluator::run(std::span<const Task> tasks) {
    const ModelIndex& index = draft_.index();
    const auto opsetOf = [&](const Task& task) { return index.standardOpset(index.node(task.node).scope); };
    for (size_t begin = 0, end = 0; begin < tasks.size(); begin = end) {
        draft_.progress().report(begin, tasks.size());
        uint64_t bytes = tasks[end++].bytes;
        for (; end < tasks.size() && opsetOf(tasks[end]) == opsetOf(tasks[begin]); ++end) {
            bytes += tasks[end].bytes;
            if (bytes > kBatchBytes || end - begin == kBatchNodes) break;
        }
        runBatch(tasks.subspan(begin, end - begin));
    }
}

void ConstantEvaluator::runBatch(std::span<const Task> tasks) {
    const ModelIndex& index = draft_.index();
    const Batch batch = assemble(index, tasks, constants_, containers_);
    if (batch.results.empty()) return;
    constexpr int64_t kIrVersion = 10;
    const int64_t opset = index.standardOpset(index.node(batch.nodes.front()).scope);
    Model model{.irVersion = kIrVersion, .opsets = {{"", opset}}, .graph = batch.graph};
    if (batch.callsFunctions) {
        model.opsets = index.model()->opsets;
        model.functions = index.model()->functions;
    }
    const auto results = attempt([&] {
        return runModel(model, std::array{Data()}, draft_.snapshot()->workers(), draft_.progress()).front();
    });
    draft_.progress().throwIfCancelled();
    if (results) {
        for (size_t i = 0; i < batch.results.size(); ++i) {
            auto tensor = std::make_shared<Tensor>(*results->at(i).tensors.at(0));
            tensor->prefersExternal = batch.readsExternalData;
            constants_[batch.results[i]] = tensor;
        }
        computed_.append_range(batch.nodes);
    } else if (batch.nodes.size() == 1) {
        failures_[batch.nodes.front()] = elide(printable(trim(results.error().message)), 240);
    } else {
        runBatch(tasks.first(tasks.size() / 2));
        runBatch(tasks.subspan(tasks.size() / 2));
    }
}

}  // namespace scalpel
