#include "core/model/renaming.h"

namespace scalpel {
namespace {

// Only what the graph captures: its own definitions hide the outer ones.
GraphPtr withCapturesRenamed(const Graph& source, Renames renames) {
    for (const ValueInfo& input : source.inputs) renames.erase(input.name);
    for (const TensorPtr& tensor : source.initializers) renames.erase(tensor->name);
    for (const NodePtr& node : source.nodes) {
        for (const std::string& output : node->outputs) renames.erase(output);
    }
    auto graph = std::make_shared<Graph>(source);
    for (NodePtr& node : graph->nodes) node = std::make_shared<Node>(renamed(*node, renames));
    return graph;
}

}  // namespace

void rename(std::string& name, const Renames& renames) {
    if (const auto found = renames.find(name); found != renames.end()) name = found->second;
}

Node renamed(Node node, const Renames& renames) {
    for (std::string& name : node.inputs) rename(name, renames);
    for (std::string& name : node.outputs) rename(name, renames);
    for (Attribute& attribute : node.attributes) {
        if (attribute.graph) attribute.graph = withCapturesRenamed(*attribute.graph, renames);
        for (GraphPtr& graph : attribute.graphs) graph = withCapturesRenamed(*graph, renames);
    }
    return node;
}

}  // namespace scalpel
