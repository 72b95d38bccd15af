#include "tests/fuzz/model_mutator.h"

#include <random>

#include "core/analysis/catalogue.h"
#include "core/base/format.h"
#include "core/model/tensor_values.h"

namespace scalpel::test {
namespace {

class Mutator {
public:
    explicit Mutator(unsigned seed) : random_(seed) {}

    Model change(Model model) {
        if (!model.opsets.empty() && below(30) == 0)
            pick(model.opsets).version = static_cast<int64_t>(below(28));
        GraphPtr& graph = model.functions.empty() || below(2) == 0 ? model.graph : pick(model.functions).body;
        graph = change(*graph);
        return model;
    }

private:
    size_t below(size_t end) { return random_() % end; }

    template <class List>
    auto pick(List& list) -> decltype(list[0]) {
        return list[below(list.size())];
    }

    int64_t number() {
        static constexpr auto kOdd = std::to_array<int64_t>(
            {INT64_MAX, INT64_MIN, INT64_MIN + 1, INT32_MAX, INT32_MIN, 1LL << 32, 1LL << 62, 65, 100'000});
        return below(4) == 0 ? pick(kOdd) : static_cast<int64_t>(below(10)) - 3;
    }

    std::vector<int64_t> numbers(std::vector<int64_t> list) {
        if (list.empty() || below(3) == 0) list.resize(below(6), 1);
        if (!list.empty()) pick(list) = number();
        return list;
    }

    ElementType element() { return static_cast<ElementType>(below(28)); }

    TensorPtr change(const TensorPtr& source) {
        auto tensor = std::make_shared<Tensor>(*source);
        if (below(8) == 0) tensor->dims = numbers(tensor->dims);
        if (below(8) == 0) tensor->element = element();
        if (tensor->type() != source->type()) return tensor;
        const std::vector<Number> old = readLeadingNumbers(*source, 8);
        const std::vector<int64_t> values = numbers(std::vector<int64_t>(old.size(), below(2) == 0 ? 1 : 2));
        const std::vector<int64_t> dims(values.size() == 1 ? below(2) : 1, std::ssize(values));
        return makeTensor(below(4) == 0 ? ElementType::Float : ElementType::Int64, dims,
                          std::vector<Number>(values.begin(), values.end()), source->name);
    }

    void change(Type& type) {
        if (below(4) == 0) type.element = element();
        if (below(12) == 0) type.wrappers.push_back({static_cast<Wrapper::Kind>(below(4))});
        if (!type.shape || type.shape->empty() || below(3) == 0) type.shape = Shape(below(5), {.value = 2});
        if (!type.shape->empty())
            pick(*type.shape) = below(2) == 0 ? Dim{number()} : Dim{{}, below(2) == 0 ? "n" : ""};
        if (below(12) == 0) type.shape.reset();
    }

    void change(Attribute& attribute) {
        if (attribute.graph) attribute.graph = change(*attribute.graph);
        if (attribute.tensor) attribute.tensor = change(attribute.tensor);
        if (attribute.integer) attribute.integer = number();
        if (attribute.kind == Attribute::Kind::Ints) attribute.integers = numbers(attribute.integers);
    }

    void addAttribute(Node& node) {
        const auto schema = lookUpOperator(node, std::array{Opset{"", 9 + static_cast<int64_t>(below(16))}});
        if (schema->attributes.empty()) return;
        const AttributeInfo& formal = pick(schema->attributes);
        node.set(formal.kind == Attribute::Kind::Ints ? intsAttribute(formal.name, numbers({}))
                                                      : intAttribute(formal.name, number()));
    }

    Node change(Node node, Graph& graph, const std::vector<std::string>& names) {
        static const std::vector<Node> kOperators = listOperators(std::array{Opset{"", 24}});
        std::vector<std::string>& wires = below(5) == 0 ? node.outputs : node.inputs;
        if (wires.empty()) wires.emplace_back();
        switch (below(9)) {
            case 0: node.op = pick(kOperators).op; break;
            case 1: wires.resize(below(5), pick(names)); break;
            case 2: addAttribute(node); break;
            case 3: node.attributes.resize(below(node.attributes.size() + 1)); break;
            case 4:
                graph.initializers.push_back(
                    change(withName(makeInt64s({}), pick(wires) = formatted("k{}", below(99)))));
                break;
            case 5:
            case 6: pick(wires) = pick(names); break;
            default:
                if (!node.attributes.empty()) change(pick(node.attributes));
        }
        return node;
    }

    // Most analyses start at a Shape, or end at a size.
    void addNode(Graph& graph, const std::vector<std::string>& names) {
        static constexpr auto kLikely = std::to_array<std::pair<const char*, size_t>>({{"Shape", 1},
                                                                                       {"Size", 1},
                                                                                       {"Range", 3},
                                                                                       {"Expand", 2},
                                                                                       {"Reshape", 2},
                                                                                       {"Slice", 5},
                                                                                       {"Gather", 2},
                                                                                       {"Mul", 2},
                                                                                       {"Sub", 2},
                                                                                       {"Div", 2},
                                                                                       {"Mod", 2},
                                                                                       {"Min", 2},
                                                                                       {"Tile", 2},
                                                                                       {"Pad", 2},
                                                                                       {"Where", 3},
                                                                                       {"ConstantOfShape", 1},
                                                                                       {"Unsqueeze", 2},
                                                                                       {"ReduceProd", 1}});
        const auto [op, inputs] = pick(kLikely);
        Node node{.op = op, .outputs = {formatted("n{}", graph.nodes.size())}};
        while (node.inputs.size() < inputs) node.inputs.push_back(pick(names));
        graph.outputs.push_back({node.outputs[0]});
        graph.nodes.push_back(std::make_shared<Node>(node));
    }

    GraphPtr change(Graph graph) {
        std::vector<std::string> names = {""};
        for (const ValueInfo& input : graph.inputs) names.push_back(input.name);
        for (const TensorPtr& tensor : graph.initializers) names.push_back(tensor->name);
        for (const NodePtr& node : graph.nodes) names.append_range(node->outputs);
        const size_t kind = below(12);
        std::vector<ValueInfo>& declared = below(4) == 0 ? graph.outputs : graph.inputs;
        if (kind < 2 && !declared.empty()) {
            change(pick(declared).type);
        } else if (kind == 2 && !graph.initializers.empty()) {
            TensorPtr& tensor = pick(graph.initializers);
            tensor = change(tensor);
        } else if (kind == 3 && !declared.empty()) {
            below(2) == 0 ? declared.pop_back() : declared.push_back({pick(names)});
        } else if (kind < 6 || graph.nodes.empty()) {
            addNode(graph, names);
        } else {
            NodePtr& node = pick(graph.nodes);
            node = std::make_shared<Node>(change(*node, graph, names));
        }
        return std::make_shared<Graph>(std::move(graph));
    }

    std::mt19937 random_;
};

}  // namespace

Model mutated(const Model& model, unsigned seed) {
    return Mutator(seed).change(model);
}

}  // namespace scalpel::test
