// The operators that ONNX defines by a function, and that need nothing better.

#include <algorithm>

#include "core/analysis/onnx_services.h"
#include "core/base/text.h"
#include "core/edit/decompose/decompositions.h"
#include "core/edit/opset/conformance.h"
#include "core/edit/opset/steps.h"
#include "core/io/decode.h"
#include "core/io/encode.h"
#include "core/model/renaming.h"
#include "core/rewrite/instantiate.h"

namespace scalpel::opset {
namespace {

// With each attribute spelled out, since a body cannot refer to a default.
Node asCall(const Site& site) {
    Node call{site.node.op, site.node.inputs, site.node.outputs};
    for (const AttributeInfo& known : schemaAt(site.node, site.opset)->attributes) {
        if (const Attribute* given = site.attribute(known.name)) {
            call.attributes.emplace_back(*given).name = known.name;
        } else if (known.preset) {
            call.attributes.push_back(*known.preset);
        }
    }
    return call;
}

Function functionFor(const Site& site, const Node& call) {
    auto graph = std::make_shared<Graph>(Graph{.nodes = {std::make_shared<Node>(call)}});
    for (const std::string& input : call.inputs) graph->inputs.push_back({input, site.fact(input).type()});
    const Model question{.irVersion = 10, .opsets = {{"", site.opset}}, .graph = graph};
    const Draft& draft = site.context().draft;
    const std::string reply =
        draft.snapshot()->workers().call(kFunctionBody, encodeModel(question).flatten(), draft.progress());
    return decodeModel(ownedBlob(reply)).functions.front();
}

// Only the nodes of the body itself are converted.
void requireSubgraphsFit(const Node& node, int64_t written, int64_t target) {
    for (const Attribute& attribute : node.attributes) {
        for (const NodePtr& inner : attribute.graph ? attribute.graph->nodes : std::vector<NodePtr>()) {
            const auto given = schemaAt(*inner, written);
            const auto wanted = schemaAt(*inner, target);
            const auto haveSameForm = [](const AttributeInfo& a, const AttributeInfo& b) {
                return a.name == b.name;
            };
            const bool fits = inner->isOneOf({"Constant", "Identity", "Cast"}) ||
                              (wanted->since > 0 && given->inputs.size() == wanted->inputs.size() &&
                               std::ranges::equal(given->attributes, wanted->attributes, haveSameForm));
            if (inner->isStandard() && !fits)
                fail("ONNX defines it with a {} in a subgraph, which differs in opset {}", inner->op, target);
            requireSubgraphsFit(*inner, written, target);
        }
    }
}

// Returns a tensor that is equal to the result, if no node has to make that one.
std::optional<std::string> writeBodyNode(Writer& writer, Node node, int64_t opset) {
    Site& site = writer.site;
    if (const TensorPtr value = constantValue(node)) return site.constant(value, "constant");
    if (node.is("CastLike")) return writer.castLike(node.inputs[0], node.inputs[1]);
    if (node.is("Identity")) return node.inputs[0];
    if (node.is("Cast")) return writer.cast(node.inputs[0], static_cast<ElementType>(node.integer("to", 0)));
    requireSubgraphsFit(node, opset, site.target());
    site.addNode(std::move(node), opset);
    return std::nullopt;
}

}  // namespace

Names writeFunctionBody(Writer& writer) {
    Site& site = writer.site;
    const std::string op = site.node.op;
    while (!schemaAt(site.node, site.opset)->hasFunctionBody) {
        stepTo(site, site.opset + 1);
        if (site.node.op != op) fail("ONNX defines only a later version of it; convert the opset first");
    }
    Node call = asCall(site);
    if (isInteger(writer.element()) &&
        std::ranges::contains(call.attributes, Attribute::Kind::Float, &Attribute::kind))
        fail("ONNX's definition would round its attributes to whole numbers");
    for (std::string& output : call.outputs) output = output.empty() ? "" : site.freshName(op);
    const Function function = functionFor(site, call);

    Renames equals;
    for (const Node& node :
         instantiate(function, call, [&](const auto& name) { return site.freshName(name); })) {
        if (const auto equal =
                writeBodyNode(writer, renamed(node, equals), opsetVersion(function.opsets, "")))
            equals[node.outputs.front()] = *equal;
    }
    for (std::string& output : call.outputs) rename(output, equals);
    return call.outputs;
}

}  // namespace scalpel::opset
