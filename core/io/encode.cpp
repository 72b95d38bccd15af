#include "core/io/encode.h"

#include "core/io/decode.h"

// The field numbers are those of onnx.proto. decode.cpp mirrors this file.

namespace scalpel {
namespace {

using wire::Rope;
using wire::Writer;

Rope encode(const KeyValue& entry);
Rope encode(const Opset& opset);
Rope encode(const ValueInfo& info);
Rope encode(const Tensor& tensor);
Rope encode(const SparseTensor& sparse);
Rope encode(const Attribute& a);
Rope encode(const Node& node);
Rope encode(const Graph& graph);
Rope encode(const Function& function);
Rope encode(const TrainingInfo& training);

// put() writes a member as a field: once, once for each item of a list, or not at all if it is absent.
void put(Writer& out, uint64_t number, int64_t value) {
    out.integer(number, value);
}
void put(Writer& out, uint64_t number, float value) {
    out.real(number, value);
}
void put(Writer& out, uint64_t number, const std::string& value) {
    out.text(number, value);
}

template <class Message>
void put(Writer& out, uint64_t number, const Message& value) {
    out.message(number, encode(value));
}

template <class Item>
void put(Writer& out, uint64_t number, const std::shared_ptr<const Item>& value) {
    if (value) put(out, number, *value);
}

template <class Item>
void put(Writer& out, uint64_t number, const std::optional<Item>& value) {
    if (value) put(out, number, *value);
}

template <class Item>
void put(Writer& out, uint64_t number, const std::vector<Item>& values) {
    for (const Item& value : values) put(out, number, value);
}

Rope encode(const KeyValue& entry) {
    Writer out(entry.other);
    out.textUnlessEmpty(1, entry.key);
    out.textUnlessEmpty(2, entry.value);
    return out.finish();
}

Rope encode(const Opset& opset) {
    Writer out(opset.other);
    out.textUnlessEmpty(1, opset.domain);
    out.integerUnlessZero(2, opset.version);
    return out.finish();
}

Rope encodeTensorType(const Type& type) {
    Writer out;
    out.integerUnlessZero(1, static_cast<int64_t>(type.element));
    if (type.shape) {
        Writer shape;
        for (const Dim& dim : *type.shape) {
            Writer entry;
            put(entry, 1, dim.value);
            entry.textUnlessEmpty(2, dim.symbol);
            shape.message(1, entry.finish());
        }
        out.message(2, shape.finish());
    }
    return out.finish();
}

Rope encodeType(const Type& type, size_t level = 0) {
    Writer out;
    if (level == type.wrappers.size() || type.wrappers[level].kind == Wrapper::Kind::Sparse) {
        out.message(level == type.wrappers.size() ? 1 : 8, encodeTensorType(type));
        return out.finish();
    }
    const Wrapper& wrapper = type.wrappers[level];
    Writer container;
    if (wrapper.kind == Wrapper::Kind::Map) {
        container.integer(1, static_cast<int64_t>(wrapper.key));
        container.message(2, encodeType(type, level + 1));
        out.message(5, container.finish());
    } else {
        container.message(1, encodeType(type, level + 1));
        out.message(wrapper.kind == Wrapper::Kind::Sequence ? 4 : 9, container.finish());
    }
    return out.finish();
}

Rope encode(const ValueInfo& info) {
    Writer out(info.other);
    out.textUnlessEmpty(1, info.name);
    if (info.encodedType && decodeType(*info.encodedType) == info.type) {
        out.text(2, *info.encodedType);
    } else if (info.type != Type()) {
        out.message(2, encodeType(info.type));
    }
    return out.finish();
}

Rope encode(const Tensor& tensor) {
    const auto dataField = static_cast<uint64_t>(tensor.encoding);
    const bool hasInlineData = tensor.data && !tensor.external;
    Writer out(tensor.other);
    put(out, 1, tensor.dims);
    out.integerUnlessZero(2, static_cast<int64_t>(tensor.element));
    put(out, 6, tensor.strings);
    if (hasInlineData && dataField < 8) out.blob(dataField, tensor.data);
    out.textUnlessEmpty(8, tensor.name);
    if (hasInlineData && dataField > 8) out.blob(dataField, tensor.data);
    if (tensor.external) {
        put(out, 13, tensor.external->entries);
        out.integer(14, 1);
    }
    return out.finish();
}

Rope encode(const SparseTensor& sparse) {
    Writer out(sparse.other);
    put(out, 1, sparse.values);
    put(out, 2, sparse.indices);
    put(out, 3, sparse.dims);
    return out.finish();
}

Rope encode(const Attribute& a) {
    Writer out(a.other);
    out.textUnlessEmpty(1, a.name);
    put(out, 2, a.real);
    put(out, 3, a.integer);
    put(out, 4, a.text);
    put(out, 5, a.tensor);
    put(out, 6, a.graph);
    put(out, 7, a.reals);
    put(out, 8, a.integers);
    put(out, 9, a.texts);
    put(out, 10, a.tensors);
    put(out, 11, a.graphs);
    out.integerUnlessZero(20, static_cast<int64_t>(a.kind));
    out.textUnlessEmpty(21, a.reference);
    put(out, 22, a.sparse);
    put(out, 23, a.sparses);
    return out.finish();
}

Rope encode(const Node& node) {
    Writer out(node.other);
    put(out, 1, node.inputs);
    put(out, 2, node.outputs);
    out.textUnlessEmpty(3, node.name);
    out.textUnlessEmpty(4, node.op);
    put(out, 5, node.attributes);
    out.textUnlessEmpty(6, node.doc);
    out.textUnlessEmpty(7, node.domain);
    out.textUnlessEmpty(8, node.overload);
    return out.finish();
}

Rope encode(const Graph& graph) {
    Writer out(graph.other);
    put(out, 1, graph.nodes);
    out.textUnlessEmpty(2, graph.name);
    put(out, 5, graph.initializers);
    put(out, 11, graph.inputs);
    put(out, 12, graph.outputs);
    put(out, 13, graph.valueInfos);
    put(out, 15, graph.sparseInitializers);
    return out.finish();
}

Rope encode(const Function& function) {
    Writer out(function.other);
    out.textUnlessEmpty(1, function.name);
    for (const ValueInfo& input : function.body->inputs) out.text(4, input.name);
    for (const ValueInfo& output : function.body->outputs) out.text(5, output.name);
    put(out, 7, function.body->nodes);
    put(out, 9, function.opsets);
    out.textUnlessEmpty(10, function.domain);
    put(out, 11, function.defaults);
    put(out, 12, function.body->valueInfos);
    out.textUnlessEmpty(13, function.overload);
    return out.finish();
}

Rope encode(const TrainingInfo& training) {
    Writer out(training.other);
    put(out, 1, training.initialization);
    put(out, 2, training.algorithm);
    return out.finish();
}

}  // namespace

Rope encodeModel(const Model& model) {
    Writer out(model.other);
    out.integerUnlessZero(1, model.irVersion);
    out.textUnlessEmpty(2, model.producer);
    out.textUnlessEmpty(3, model.producerVersion);
    out.textUnlessEmpty(6, model.doc);
    put(out, 7, model.graph);
    put(out, 8, model.opsets);
    put(out, 14, model.metadata);
    put(out, 20, model.training);
    put(out, 25, model.functions);
    return out.finish();
}

Rope encodeTensor(const Tensor& tensor) {
    return encode(tensor);
}

Rope encodeAttribute(const Attribute& attribute) {
    return encode(attribute);
}

}  // namespace scalpel
