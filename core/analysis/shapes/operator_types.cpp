#include "core/analysis/shapes/operator_types.h"

#include <algorithm>
#include <utility>

#include "core/analysis/onnx_services.h"
#include "core/io/decode.h"
#include "core/io/encode.h"
#include "core/model/tensor_values.h"
#include "core/runtime/runtime_types.h"

namespace scalpel {
namespace {

constexpr uint64_t kMostSentIntegers = 4096;  // A Split into very many parts.

constexpr int64_t kHighestRank = 1024;

struct Operand {
    Type type;
    std::optional<std::vector<Number>> numbers;
};

// Inference reads the values of shapes, axes and scales, but never those of weights.
std::optional<std::vector<Number>> numbersToSend(const Node& reader, const Fact& fact) {
    const bool readsFloats =
        !reader.isStandard() || reader.isOneOf({"OneHot", "Range", "Resize", "Upsample"});
    const bool isPlainFloat = fact.element == ElementType::Float || fact.element == ElementType::Double;
    if (!isInteger(fact.element) && !(isPlainFloat && readsFloats)) return std::nullopt;
    if (!fact.dims || fact.dims->size() > 1 || traits(fact.element).bits < 16) return std::nullopt;
    if (const auto values = fact.staticValues()) return std::vector<Number>(values->begin(), values->end());
    if (!fact.constant) return std::nullopt;
    return readNumbers(*fact.constant, isInteger(fact.element) ? kMostSentIntegers : 8);
}

Operand toOperand(const Node& reader, const Fact& fact, Exprs& symbols) {
    Operand operand{{.element = fact.element, .wrappers = fact.wrappers}, numbersToSend(reader, fact)};
    if (!fact.dims) return operand;
    Shape& shape = operand.type.shape.emplace();
    for (const Expr& dim : *fact.dims) {
        if (dim.number()) {
            shape.push_back({.value = dim.number()});
            continue;
        }
        const auto position = std::ranges::find(symbols, dim) - symbols.begin();
        if (position == std::ssize(symbols)) symbols.push_back(dim);
        shape.push_back({.symbol = std::to_string(position)});
    }
    return operand;
}

template <class Plain>
void appendBytes(std::string& key, const Plain& value) {
    key.append_range(std::bit_cast<std::array<char, sizeof(Plain)>>(value));
}

void appendToKey(std::string& key, const Operand& operand) {
    key += toString(operand.type);
    // The symbols are numerals, so the text alone does not tell the second symbol from a size of 1.
    for (const Dim& dim : operand.type.shape.value_or(Shape())) key += dim.value ? 'n' : 's';
    if (!operand.numbers) return;
    appendBytes(key, operand.numbers->size());
    for (const Number number : *operand.numbers) {
        const auto high = static_cast<double>(number);
        appendBytes(key, std::array{high, static_cast<double>(number - high)});
    }
}

Model makeQuestion(const Node& source, std::span<const std::optional<Operand>> operands,
                   std::span<const Opset> opsets) {
    auto graph = std::make_shared<Graph>(Graph{.name = "node"});
    Node node{
        .op = source.op, .attributes = source.attributes, .domain = source.isStandard() ? "" : source.domain};
    for (const auto& operand : operands) {
        const std::string& name =
            node.inputs.emplace_back(operand ? formatted("input{}", node.inputs.size()) : "");
        if (operand && operand->numbers) {
            const bool isScalar = operand->type.shape == Shape();
            graph->initializers.push_back(makeTensor(
                operand->type.element, isScalar ? Integers() : Integers{std::ssize(*operand->numbers)},
                *operand->numbers, name));
        } else if (operand) {
            graph->inputs.push_back({name, operand->type});
        }
    }
    for (const std::string& output : source.outputs) {
        node.outputs.push_back(output.empty() ? "" : std::to_string(node.outputs.size()));
        if (!output.empty()) graph->outputs.push_back({node.outputs.back()});
    }
    constexpr int64_t kIrVersion = 10;
    Model model{.irVersion = kIrVersion,
                .opsets = {{"", std::max<int64_t>(opsetVersion(opsets, ""), 1)}},
                .graph = graph};
    if (!node.isStandard())
        model.opsets.push_back({node.domain, std::max<int64_t>(opsetVersion(opsets, node.domain), 1)});
    graph->nodes.push_back(std::make_shared<Node>(std::move(node)));
    return model;
}

Model withoutShapes(Model question) {
    auto graph = std::make_shared<Graph>(*question.graph);
    for (const TensorPtr& tensor : std::exchange(graph->initializers, {}))
        graph->inputs.push_back({tensor->name, tensor->type()});
    for (ValueInfo& input : graph->inputs) input.type.shape.reset();
    question.graph = graph;
    return question;
}

}  // namespace

OperatorTypes::Reply OperatorTypes::ask(Model question, const Progress& progress) {
    const NodePtr node = question.graph->nodes.front();
    Reply reply{std::vector<Type>(node->outputs.size())};
    const auto call = [&](const Service& service) {
        const auto answered = attempt([&] {
            const std::string request =
                &service == &kRuntimeTypes ? encodeTypesRequest(question) : encodeModel(question).flatten();
            const Model answer = decodeModel(ownedBlob(workers_.call(service, request, progress)));
            auto output = answer.graph->outputs.begin();
            for (size_t i = 0; i < node->outputs.size() && output != answer.graph->outputs.end(); ++i) {
                if (!node->outputs[i].empty()) reply.types[i] = (output++)->type;
            }
        });
        progress.throwIfCancelled();
        return answered;
    };

    const bool inputsAreKnown = std::ranges::all_of(question.graph->inputs, &Type::isKnown, &ValueInfo::type);
    if (const auto answered = call(kShapeInference); !answered) {
        if (inputsAreKnown) reply.problem = answered.error().message;
        // The element types may still be had when it is the shapes that do not fit.
        question = withoutShapes(question);
        if (answered.error().kind == ErrorKind::Failed) std::ignore = call(kShapeInference);
    } else if (inputsAreKnown && std::ranges::none_of(reply.types, &Type::isKnown) &&
               runtimeMayKnow(node->domain)) {
        std::ignore = call(kRuntimeTypes);
    }
    return reply;
}

OperatorTypes::Answer OperatorTypes::infer(const Operands& in, std::span<const Opset> opsets,
                                           const Progress& progress) {
    const auto tooManyDimensions = [&] {
        return Answer{std::vector<Type>(in.node.outputs.size()),
                      {},
                      formatted("Its shape has over {} dimensions.", kHighestRank)};
    };
    // ONNX would make that many dimensions, one by one.
    const Exprs* shape =
        in.node.isOneOf({"ConstantOfShape", "Expand", "Reshape"}) ? in.dims(in.facts.size() - 1) : nullptr;
    if (shape && in.facts.size() > (in.node.is("ConstantOfShape") ? 0 : 1) && !shape->empty() &&
        shape->front().number() > kHighestRank)
        return tooManyDimensions();
    const auto isTooDeep = [](const FactPtr& fact) {
        return fact && fact->dims && std::ssize(*fact->dims) > kHighestRank;
    };
    if (std::ranges::any_of(in.facts, isTooDeep)) return tooManyDimensions();
    Answer answer;
    std::vector<std::optional<Operand>> operands;
    std::string key = in.node.op + '\0' + in.node.domain + '\0';
    appendBytes(key, std::array{in.opset, opsetVersion(opsets, in.node.domain), std::ssize(in.node.outputs),
                                std::ssize(in.facts)});
    for (const std::string& output : in.node.outputs) key += output.empty() ? '-' : '+';
    for (const FactPtr& fact : in.facts) {
        operands.push_back(fact ? std::optional(toOperand(in.node, *fact, answer.symbols)) : std::nullopt);
        if (const auto& operand = operands.back()) appendToKey(key, *operand);
        key += ';';
    }
    const auto encoded = attempt([&] {
        for (const Attribute& attribute : in.node.attributes) key += encodeAttribute(attribute).flatten();
    });
    if (!encoded) return {std::vector<Type>(in.node.outputs.size()), {}, encoded.error().message};

    auto known = replies_.find(key);
    if (known == replies_.end()) {
        known =
            replies_.emplace(std::move(key), ask(makeQuestion(in.node, operands, opsets), progress)).first;
    }
    const auto isAbsurd = [](const Type& type) {
        return type.shape && std::ssize(*type.shape) > kHighestRank;
    };
    if (std::ranges::any_of(known->second.types, isAbsurd)) return tooManyDimensions();
    answer.types = known->second.types;
    answer.problem = known->second.problem;
    return answer;
}

}  // namespace scalpel
