#pragma once

#include <functional>

#include "core/model/tensor.h"

// A model is an immutable snapshot. An edit makes a new one that shares every untouched node, graph and
// weight. Connections are names, as in the file, so a model with a dangling input or a cycle is a model too.

namespace scalpel {

struct Graph;
using GraphPtr = std::shared_ptr<const Graph>;

struct Attribute {
    // ONNX's numbering.
    enum class Kind : int32_t { Undefined, Float, Int, String, Tensor, Graph, Floats, Ints, Strings };

    std::string name;
    Kind kind = Kind::Undefined;
    std::string reference;  // In a function body: the attribute of the call that this one stands for.
    std::optional<float> real;
    std::optional<int64_t> integer;
    std::optional<std::string> text;
    TensorPtr tensor;
    GraphPtr graph;
    std::shared_ptr<const SparseTensor> sparse;
    std::vector<float> reals;
    std::vector<int64_t> integers;
    std::vector<std::string> texts;
    std::vector<TensorPtr> tensors;
    std::vector<GraphPtr> graphs;
    std::vector<SparseTensor> sparses;
    OtherFields other;
};

Attribute intAttribute(std::string name, int64_t value);
Attribute intsAttribute(std::string name, std::vector<int64_t> values);
Attribute realAttribute(std::string name, float value);
Attribute textAttribute(std::string name, std::string value);
Attribute tensorAttribute(std::string name, TensorPtr value);

// Follows a node through edits while the program runs. Never saved.
using NodeId = uint64_t;
NodeId newNodeId();

struct Node {
    std::string op;
    std::vector<std::string> inputs;  // An empty name is an optional that is left out.
    std::vector<std::string> outputs;
    std::vector<Attribute> attributes;
    std::string name;
    std::string domain;
    std::string overload;
    std::string doc;
    OtherFields other;
    NodeId id = newNodeId();
    std::string remark;  // Why a pass left it as it is. Shown, but never saved.

    bool isStandard() const;
    bool isOneOf(std::initializer_list<std::string_view> standardOps) const;
    bool refersToCaller() const;  // Through an attribute, in a function body.
    bool is(std::string_view standardOp) const { return op == standardOp && isStandard(); }
    const Attribute* attribute(std::string_view attributeName) const;
    int64_t integer(std::string_view attributeName, int64_t fallback) const;
    float real(std::string_view attributeName, float fallback) const;
    std::string_view text(std::string_view attributeName, std::string_view fallback) const;
    std::span<const int64_t> integers(std::string_view attributeName) const;

    void set(Attribute value);  // In the place of the attribute with that name, or else last.
    void erase(std::string_view attributeName);
};

using NodePtr = std::shared_ptr<const Node>;

// The value of a Constant node, in whichever attribute it is written. Null for other nodes and sparse values.
TensorPtr constantValue(const Node& node);

// How many of a Scan's inputs, from the last, are scanned. Never more than it has.
size_t scannedInputCount(const Node& scan);

// "Conv '/conv1/Conv'", or "the Conv that makes 'x'" if it has no name.
std::string describe(const Node& node);

struct ValueInfo {
    std::string name;
    Type type;
    // The type as the file has it, with denotations. It is written back for as long as `type` agrees with it.
    std::optional<std::string> encodedType;
    OtherFields other;
};

struct Graph {
    std::string name;
    std::vector<NodePtr> nodes;
    std::vector<ValueInfo> inputs;
    std::vector<ValueInfo> outputs;
    std::vector<ValueInfo> valueInfos;
    std::vector<TensorPtr> initializers;
    std::vector<SparseTensor> sparseInitializers;
    OtherFields other;
};

Graph withoutNodes(const Graph& graph);

struct Opset {
    std::string domain;
    int64_t version = 0;
    OtherFields other;
};

inline constexpr const char* kMicrosoftDomain = "com.microsoft";  // Of ONNX Runtime's own operators.

bool isStandardDomain(std::string_view domain);
int64_t opsetVersion(std::span<const Opset> opsets, std::string_view domain);  // 0 if not imported.

struct Function {
    std::string name;
    std::string domain;
    std::string overload;
    GraphPtr body;  // Its inputs and outputs have names only.
    std::vector<Attribute> defaults;
    std::vector<Opset> opsets;
    OtherFields other;
};

struct TrainingInfo {
    GraphPtr initialization;
    GraphPtr algorithm;
    OtherFields other;
};

struct Model {
    int64_t irVersion = 0;
    std::vector<Opset> opsets;
    GraphPtr graph;
    std::vector<Function> functions;
    std::vector<TrainingInfo> training;
    std::string producer;
    std::string producerVersion;
    std::string doc;
    std::vector<KeyValue> metadata;
    OtherFields other;
};

using ModelPtr = std::shared_ptr<const Model>;

bool haveSameOpsets(const Model& a, const Model& b);

// As far as what they compute is concerned. It compares pointers, so it is quick and may say no.
bool differOnlyInOutputs(const Model& a, const Model& b);

}  // namespace scalpel
