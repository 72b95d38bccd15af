#include "core/rewrite/instantiate.h"

#include <algorithm>

#include "core/model/renaming.h"
#include "core/model/tensor_values.h"

namespace scalpel {
namespace {

class Instantiation {
public:
    Instantiation(const Function& function, const Node& call, const FreshName& freshName)
        : function_(function), call_(call), freshName_(freshName) {}

    std::vector<Node> run() const {
        const Graph& body = *function_.body;
        Renames renames;
        for (size_t slot = 0; slot < body.inputs.size(); ++slot)
            renames[body.inputs[slot].name] = slot < call_.inputs.size() ? call_.inputs[slot] : "";
        // An output that is an input too, or stands twice, has its name taken.
        std::vector<Node> copies;
        for (size_t slot = 0; slot < std::min(body.outputs.size(), call_.outputs.size()); ++slot) {
            if (call_.outputs[slot].empty()) continue;
            const auto [entry, isNew] = renames.emplace(body.outputs[slot].name, call_.outputs[slot]);
            if (!isNew) copies.push_back({"Identity", {entry->second}, {call_.outputs[slot]}});
        }
        for (const NodePtr& node : body.nodes) {
            for (const std::string& output : node->outputs) {
                if (!output.empty() && !renames.contains(output)) renames[output] = freshName_(output);
            }
        }
        std::vector<Node> nodes;
        nodes.reserve(body.nodes.size() + copies.size());
        for (const NodePtr& node : body.nodes) nodes.push_back(bound(*node, renames));
        nodes.append_range(copies);
        return nodes;
    }

private:
    // Null if neither the call nor the function gives one.
    const Attribute* argument(std::string_view name) const {
        if (const Attribute* given = call_.attribute(name)) return given;
        const auto preset = std::ranges::find(function_.defaults, name, &Attribute::name);
        return preset == function_.defaults.end() ? nullptr : &*preset;
    }

    Node bound(const Node& source, const Renames& renames) const {
        Node node = source;
        node.id = newNodeId();
        for (std::string& name : node.inputs) rename(name, renames);
        for (std::string& name : node.outputs) rename(name, renames);
        node.attributes.clear();
        for (const Attribute& attribute : source.attributes) {
            if (attribute.reference.empty()) {
                Attribute& copy = node.attributes.emplace_back(attribute);
                if (copy.graph) copy.graph = bound(*copy.graph, renames);
                for (GraphPtr& graph : copy.graphs) graph = bound(*graph, renames);
            } else if (const Attribute* given = argument(attribute.reference)) {
                node.attributes.emplace_back(*given).name = attribute.name;
            }
        }
        return node;
    }

    // Its own names could hide those of the graph that it comes into.
    GraphPtr bound(const Graph& source, Renames renames) const {
        const auto define = [&](const std::string& name) {
            if (!name.empty()) renames[name] = freshName_(name);
        };
        for (const ValueInfo& input : source.inputs) define(input.name);
        for (const TensorPtr& tensor : source.initializers) define(tensor->name);
        for (const NodePtr& node : source.nodes) std::ranges::for_each(node->outputs, define);

        auto graph = std::make_shared<Graph>(source);
        for (std::vector<ValueInfo>* infos : {&graph->inputs, &graph->outputs, &graph->valueInfos}) {
            for (ValueInfo& info : *infos) rename(info.name, renames);
        }
        for (TensorPtr& tensor : graph->initializers) {
            std::string name = tensor->name;
            rename(name, renames);
            tensor = withName(tensor, name);
        }
        for (NodePtr& node : graph->nodes) node = std::make_shared<Node>(bound(*node, renames));
        return graph;
    }

    const Function& function_;
    const Node& call_;
    const FreshName& freshName_;
};

}  // namespace

std::vector<Node> instantiate(const Function& function, const Node& call, const FreshName& freshName) {
    return Instantiation(function, call, freshName).run();
}

}  // namespace scalpel
