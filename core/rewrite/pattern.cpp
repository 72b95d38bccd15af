#include "core/rewrite/pattern.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/io/text_form.h"
#include "core/model/reach.h"
#include "core/rewrite/pattern_search.h"

namespace scalpel {
namespace {

// The search recurses once for each node.
constexpr size_t kMostNodes = 2000;

GraphPtr parsePattern(std::string_view text) {
    const std::string whole = formatted("<ir_version: 10, opset_import: [\"\" : 1]> pattern {}", text);
    const Result<Model> model = attempt([&] { return parseModelText(whole); });
    if (!model) fail("The pattern cannot be read: {}.", model.error().message);
    return model->graph;
}

bool isComputed(const ModelIndex& pattern, ValueRef value) {
    const NodeRef producer = value == kNone ? kNone : pattern.value(value).producer;
    return producer != kNone && !pattern.node(producer).node->is("Constant");
}

void requireWellFormed(const ModelIndex& pattern) {
    const Scope& graph = pattern.scope(kMainScope);
    if (pattern.scopes().size() > 1) fail("a pattern cannot hold a subgraph");
    if (graph.nodes.size() > kMostNodes) fail("a pattern has at most {} nodes", formatCount(kMostNodes));
    if (graph.order != graph.nodes || graph.hasCycle) fail("a node must stand after those that it reads");
    for (const Value& value : pattern.values()) {
        if (!value.isDefined()) fail("nothing makes {}", quote(value.name));
        if (value.input && value.uses.empty()) fail("nothing reads the input {}", quote(value.name));
    }
    if (graph.outputs.empty()) fail("a pattern needs an output");
    for (const ValueRef output : graph.outputs) {
        if (!isComputed(pattern, output))
            fail("no node computes the output {}", quote(pattern.value(output).name));
        if (std::ranges::count(graph.outputs, output) > 1)
            fail("the output {} stands twice", quote(pattern.value(output).name));
    }
    const std::vector<bool> isNeeded = findUpstream(pattern, kMainScope, graph.outputs);
    for (const NodeRef node : graph.nodes) {
        if (!isNeeded[node]) fail("{} does not lead to an output", describe(*pattern.node(node).node));
    }
}

// From the root towards the inputs, since a tensor has one producer. Only then on to readers, of which a
// tensor may have many.
class SearchOrder {
public:
    explicit SearchOrder(const ModelIndex& pattern) : pattern_(pattern), isPlanned_(pattern.nodes().size()) {}

    std::vector<Pattern::Step> plan() {
        std::vector<NodeRef> operators = pattern_.scope(kMainScope).nodes;
        std::erase_if(operators, [&](NodeRef node) { return pattern_.node(node).node->is("Constant"); });
        addWithProducers({operators.back()});
        for (size_t done = 0; done < steps_.size(); ++done) addReadersAround(steps_[done].node);
        if (steps_.size() < operators.size()) fail("the nodes of a pattern must hang together");
        return std::move(steps_);
    }

private:
    void addWithProducers(Pattern::Step step) {
        if (isPlanned_[step.node]) return;
        isPlanned_[step.node] = true;
        steps_.push_back(step);
        for (const ValueRef input : pattern_.node(step.node).inputs) {
            if (isComputed(pattern_, input)) addWithProducers({pattern_.value(input).producer, input});
        }
    }

    void addReadersAround(NodeRef node) {
        std::vector<ValueRef> tensors(std::from_range, pattern_.node(node).outputs);
        tensors.append_range(pattern_.node(node).inputs);
        for (const ValueRef tensor : tensors) {
            if (tensor == kNone || !(pattern_.value(tensor).input || isComputed(pattern_, tensor))) continue;
            for (const Use& use : pattern_.value(tensor).uses) addWithProducers({use.reader, tensor});
        }
    }

    const ModelIndex& pattern_;
    std::vector<bool> isPlanned_;
    std::vector<Pattern::Step> steps_;
};

}  // namespace

bool haveSameValue(const Attribute& a, const Attribute& b) {
    // Writers that use proto3 leave out a zero.
    return a.reference == b.reference && a.integer.value_or(0) == b.integer.value_or(0) &&
           a.real.value_or(0) == b.real.value_or(0) && a.text == b.text && a.integers == b.integers &&
           a.reals == b.reals && a.texts == b.texts && a.tensor == b.tensor && a.graph == b.graph;
}

Pattern::Pattern(std::string_view text, PatternOptions options) : Pattern(parsePattern(text), options) {}

Pattern::Pattern(GraphPtr graph, PatternOptions options)
    : graph_(std::make_shared<Model>(Model{.irVersion = 10, .graph = std::move(graph)})), options_(options) {
    requireWellFormed(graph_);
    steps_ = SearchOrder(graph_).plan();
}

bool Pattern::mayEndIn(const Node& node) const {
    return isSameOperator(*graph_.node(steps_.front().node).node, node);
}

bool Pattern::match(const ModelIndex& index, NodeRef root, const MayUse& mayUse, const Accept& accept) const {
    return searchPattern({graph_, steps_, options_, index, root, mayUse, accept});
}

}  // namespace scalpel
