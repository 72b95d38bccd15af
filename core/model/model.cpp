#include "core/model/model.h"

#include <algorithm>
#include <atomic>

#include "core/base/text.h"
#include "core/model/tensor_values.h"

namespace scalpel {
namespace {

template <class Value>
TensorPtr vectorTensor(ElementType element, const std::vector<Value>& values) {
    return makeTensor(element, {std::ssize(values)}, std::vector<Number>(values.begin(), values.end()));
}

TensorPtr stringTensor(std::vector<int64_t> dims, std::vector<std::string> strings) {
    return std::make_shared<Tensor>(
        Tensor{.element = ElementType::String, .dims = std::move(dims), .strings = std::move(strings)});
}

}  // namespace

Attribute intAttribute(std::string name, int64_t value) {
    return {.name = std::move(name), .kind = Attribute::Kind::Int, .integer = value};
}

Attribute intsAttribute(std::string name, std::vector<int64_t> values) {
    return {.name = std::move(name), .kind = Attribute::Kind::Ints, .integers = std::move(values)};
}

Attribute realAttribute(std::string name, float value) {
    return {.name = std::move(name), .kind = Attribute::Kind::Float, .real = value};
}

Attribute textAttribute(std::string name, std::string value) {
    return {.name = std::move(name), .kind = Attribute::Kind::String, .text = std::move(value)};
}

Attribute tensorAttribute(std::string name, TensorPtr value) {
    return {.name = std::move(name), .kind = Attribute::Kind::Tensor, .tensor = std::move(value)};
}

NodeId newNodeId() {
    static std::atomic<NodeId> last = 0;
    return ++last;
}

bool Node::isStandard() const {
    return isStandardDomain(domain);
}

bool Node::isOneOf(std::initializer_list<std::string_view> standardOps) const {
    return std::ranges::contains(standardOps, op) && isStandard();
}

bool Node::refersToCaller() const {
    return !std::ranges::all_of(attributes, &std::string::empty, &Attribute::reference);
}

void Node::set(Attribute value) {
    const auto found = std::ranges::find(attributes, value.name, &Attribute::name);
    (found == attributes.end() ? attributes.emplace_back() : *found) = std::move(value);
}

void Node::erase(std::string_view attributeName) {
    std::erase_if(attributes, [&](const Attribute& entry) { return entry.name == attributeName; });
}

const Attribute* Node::attribute(std::string_view attributeName) const {
    const auto found = std::ranges::find(attributes, attributeName, &Attribute::name);
    return found == attributes.end() ? nullptr : &*found;
}

// Writers that use proto3 leave out a zero, so an attribute without a value means zero.
int64_t Node::integer(std::string_view attributeName, int64_t fallback) const {
    const Attribute* found = attribute(attributeName);
    return found ? found->integer.value_or(0) : fallback;
}

float Node::real(std::string_view attributeName, float fallback) const {
    const Attribute* found = attribute(attributeName);
    return found ? found->real.value_or(0) : fallback;
}

std::string_view Node::text(std::string_view attributeName, std::string_view fallback) const {
    const Attribute* found = attribute(attributeName);
    return found && found->text ? *found->text : fallback;
}

std::span<const int64_t> Node::integers(std::string_view attributeName) const {
    const Attribute* found = attribute(attributeName);
    return found ? found->integers : std::span<const int64_t>();
}

TensorPtr constantValue(const Node& node) {
    if (!node.is("Constant") || node.attributes.size() != 1) return nullptr;
    const Attribute& value = node.attributes.front();
    if (!value.reference.empty()) return nullptr;
    if (value.name == "value") return value.tensor;
    if (value.name == "value_ints") return vectorTensor(ElementType::Int64, value.integers);
    if (value.name == "value_floats") return vectorTensor(ElementType::Float, value.reals);
    if (value.name == "value_strings") return stringTensor({std::ssize(value.texts)}, value.texts);
    if (value.name == "value_string") return stringTensor({}, {value.text.value_or("")});
    if (value.name == "value_int") {
        return makeTensor(ElementType::Int64, {}, std::array{static_cast<Number>(value.integer.value_or(0))});
    }
    if (value.name == "value_float") {
        return makeTensor(ElementType::Float, {}, std::array{static_cast<Number>(value.real.value_or(0))});
    }
    return nullptr;
}

size_t scannedInputCount(const Node& scan) {
    return std::clamp<int64_t>(scan.integer("num_scan_inputs", 0), 0, std::ssize(scan.inputs));
}

std::string describe(const Node& node) {
    if (!node.name.empty()) return printable(node.op) + " " + quote(node.name);
    const auto output = std::ranges::find_if_not(node.outputs, &std::string::empty);
    return "the " + printable(node.op) +
           (output == node.outputs.end() ? "" : " that makes " + quote(*output));
}

bool isStandardDomain(std::string_view domain) {
    return domain.empty() || domain == "ai.onnx";
}

int64_t opsetVersion(std::span<const Opset> opsets, std::string_view domain) {
    const auto found = std::ranges::find_if(opsets, [&](const Opset& opset) {
        return opset.domain == domain || (isStandardDomain(opset.domain) && isStandardDomain(domain));
    });
    return found == opsets.end() ? 0 : found->version;
}

Graph withoutNodes(const Graph& graph) {
    const auto& [name, nodes, inputs, outputs, valueInfos, initializers, sparseInitializers, other] = graph;
    return {name, {}, inputs, outputs, valueInfos, initializers, sparseInitializers, other};
}

bool haveSameOpsets(const Model& a, const Model& b) {
    return std::ranges::equal(a.opsets, b.opsets, [](const Opset& x, const Opset& y) {
        return x.domain == y.domain && x.version == y.version;
    });
}

bool differOnlyInOutputs(const Model& a, const Model& b) {
    const auto isSame = [](const ValueInfo& x, const ValueInfo& y) {
        return x.name == y.name && x.type == y.type;
    };
    const Graph& first = *a.graph;
    const Graph& second = *b.graph;
    return first.nodes == second.nodes && first.initializers == second.initializers &&
           first.sparseInitializers.empty() && second.sparseInitializers.empty() &&
           std::ranges::equal(first.inputs, second.inputs, isSame) &&
           std::ranges::equal(first.valueInfos, second.valueInfos, isSame) && a.irVersion == b.irVersion &&
           haveSameOpsets(a, b) &&
           std::ranges::equal(a.functions, b.functions, {}, &Function::body, &Function::body);
}

}  // namespace scalpel
