#include "core/edit/opset/corrections.h"

#include <algorithm>
#include <map>

#include "core/analysis/catalogue.h"
#include "core/analysis/shapes/fact.h"
#include "core/analysis/version_converter.h"
#include "core/base/text.h"
#include "core/model/index.h"
#include "core/model/tensor_values.h"

namespace scalpel {
namespace {

std::shared_ptr<const OperatorInfo> schemaAt(const Node& node, int64_t opset) {
    return lookUpOperator(node, std::array{Opset{"", opset}});
}

Model withNodes(Model model, const std::function<void(Node&)>& change) {
    auto graph = std::make_shared<Graph>(*model.graph);
    for (NodePtr& entry : graph->nodes) {
        Node node = *entry;
        change(node);
        entry = std::make_shared<Node>(std::move(node));
    }
    model.graph = graph;
    return model;
}

std::optional<Shape> shapeOf(const ModelIndex& index, const std::string& name) {
    const Value& value = index.value(index.lookUp(kMainScope, name));
    const ValueInfo* declared = value.input ? value.input : value.stored;
    return value.initializer ? (*value.initializer)->type().shape
           : declared        ? declared->type.shape
                             : std::nullopt;
}

// Below opset 13 these flatten their input at the axis. That is the same only for the last axis.
void lowerSoftmax(const ModelIndex& index, Node& node) {
    const int64_t axis = node.integer("axis", -1);
    const int64_t rank = std::ssize(shapeOf(index, node.inputs.at(0)).value_or(Shape()));
    if (axis != -1 && axis != rank - 1) fail("below opset 13 it can only work along the last axis");
    node.set(intAttribute("axis", rank > 0 ? rank - 1 : -1));
}

void lowerRoiAlign(Node& node) {
    if (node.text("coordinate_transformation_mode", "half_pixel") != "output_half_pixel")
        fail("below opset 16 it cannot shift its boxes by half a pixel");
    node.erase("coordinate_transformation_mode");
}

// Below opset 18 the parts are equal unless their sizes are given.
void lowerSplit(const ModelIndex& index, Node& node) {
    const Shape shape = shapeOf(index, node.inputs.at(0)).value_or(Shape());
    const auto axis = normaliseAxis(node.integer("axis", 0), shape.size());
    const auto size = axis ? shape[*axis].value : std::nullopt;
    if (node.attribute("num_outputs") && (!size || *size % std::ssize(node.outputs) != 0))
        fail("below opset 18 its parts must be of equal size, which they are not known to be");
    node.erase("num_outputs");
}

// Before opset 11 a Resize had no choice, and the later defaults are not what it did.
void raiseResize(const ModelIndex& before, Node& node) {
    node.set(textAttribute("coordinate_transformation_mode", "asymmetric"));
    if (node.text("mode", "nearest") != "nearest") return;
    const TensorPtr stored = before.constant(before.lookUp(kMainScope, node.inputs.at(2)));
    const auto scales = (stored ? readNumbers(*stored, 64) : std::nullopt).value_or(std::vector<Number>());
    const bool shrinks = std::ranges::any_of(scales, [](Number scale) { return scale < 1; });
    if (shrinks && std::ranges::any_of(scales, [](Number scale) { return scale > 1; }))
        fail("it rounds up along one axis and down along another, which later opsets cannot express");
    node.set(textAttribute("nearest_mode", shrinks ? "ceil" : "floor"));
}

// An attribute that the other opset lacks can go if it has its default value.
void dropDefaults(Node& node, const OperatorInfo& from, const OperatorInfo& to) {
    std::erase_if(node.attributes, [&](const Attribute& given) {
        const auto known = std::ranges::find(from.attributes, given.name, &AttributeInfo::name);
        return !std::ranges::contains(to.attributes, given.name, &AttributeInfo::name) &&
               known != from.attributes.end() && known->preset &&
               std::tie(given.integer, given.real, given.text, given.integers) ==
                   std::tie(known->preset->integer, known->preset->real, known->preset->text,
                            known->preset->integers);
    });
    while (!node.inputs.empty() && node.inputs.back().empty()) node.inputs.pop_back();
}

Model restamped(const Model& model, int64_t from, int64_t to) {
    const ModelIndex index(std::make_shared<Model>(model));
    Model result = withNodes(model, [&](Node& node) {
        if (!changesMeaning(node, from, to))
            return dropDefaults(node, *schemaAt(node, from), *schemaAt(node, to));
        if (to < from && node.op.ends_with("max")) return lowerSoftmax(index, node);
        if (to < from && node.is("Split")) return lowerSplit(index, node);
        if (to < from && node.is("RoiAlign")) return lowerRoiAlign(node);
        fail("{} means something else in opset {} than in {}", printable(node.op), to, from);
    });
    result.opsets[0].version = to;
    return result;
}

Model withOperator(const Model& model, std::string_view from, std::string_view to) {
    return withNodes(model, [&](Node& node) {
        if (node.is(from)) node.op = to;
    });
}

Model step(const Model& model, int64_t to, Workers& workers, const Progress& progress) {
    const int64_t from = model.opsets[0].version;
    const auto& nodes = model.graph->nodes;
    // Hardmax changed as Softmax did, but ONNX's converter adapts only the latter.
    if (from == 12 && to == 13 &&
        std::ranges::any_of(nodes, [](const NodePtr& node) { return node->is("Hardmax"); }))
        return withOperator(step(withOperator(model, "Hardmax", "Softmax"), to, workers, progress), "Softmax",
                            "Hardmax");
    if (std::ranges::all_of(nodes, [&](const NodePtr& node) {
            return schemaAt(*node, from)->since == schemaAt(*node, to)->since;
        }))
        return restamped(model, from, to);
    const bool isOursToLower =
        to < from && std::ranges::any_of(
                         nodes,
                         [&](const NodePtr& node) {
                             return changesMeaning(*node, from, to) &&
                                    node->isOneOf({"Softmax", "LogSoftmax", "Hardmax", "Split", "RoiAlign"});
                         });
    const auto converted = attempt([&] {
        return convertVersion(isOursToLower ? restamped(model, from, to) : model, to, workers, progress);
    });
    if (!converted) {
        if (!converted.error().message.contains("No Adapter")) throw Failure(converted.error().message);
        return convertVersion(restamped(model, from, to), to, workers, progress);
    }
    const ModelIndex index(std::make_shared<Model>(*converted));
    return withNodes(*converted, [&](Node& node) {
        if (from == 10 && to == 11 && node.is("Resize")) raiseResize(index, node);
    });
}

}  // namespace

bool changesMeaning(const Node& node, int64_t opset, int64_t otherOpset) {
    static const std::map<std::string_view, int64_t> kChanges = {
        {"Softmax", 13},  {"LogSoftmax", 13}, {"Hardmax", 13}, {"Resize", 11},
        {"RoiAlign", 16}, {"GridSample", 20}, {"DFT", 20},     {"GroupNormalization", 21},
        {"Scan", 9},      {"Split", 18}};
    const auto change = kChanges.find(node.op);
    return change != kChanges.end() && (opset < change->second) != (otherOpset < change->second);
}

GraphPtr convertCorrectly(const Model& model, int64_t target, Workers& workers, const Progress& progress) {
    Model current = model;
    for (int64_t opset = model.opsets[0].version; opset != target;) {
        opset += target > opset ? 1 : -1;
        current = step(current, opset, workers, progress);
    }
    return current.graph;
}

}  // namespace scalpel
