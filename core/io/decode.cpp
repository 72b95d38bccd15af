#include "core/io/decode.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "core/base/error.h"
#include "core/io/wire_reader.h"

// The field numbers are those of onnx.proto. encode.cpp mirrors this file.

namespace scalpel {
namespace {

using wire::bytes;
using wire::Field;
using wire::fixed32;
using wire::fixed64;
using wire::Span;
using wire::varint;

constexpr int kDeepestNesting = 100;

// The fields of one tensor that hold numbers. A valid tensor fills only one.
struct ValueFields {
    std::optional<Encoding> taken;
    std::string joined;
    std::map<Encoding, uint64_t> sizes;

    void add(Encoding encoding, uint64_t size) {
        sizes[encoding] = encoding == Encoding::Raw ? size : sizes[encoding] + size;
    }

    std::optional<Encoding> counting(ElementType element) const {
        const auto best = std::ranges::max_element(sizes, {}, [&](const auto& entry) {
            return std::tuple(entry.second > 0, entry.first == Encoding::Raw,
                              entry.first == typedEncoding(element));
        });
        return best == sizes.end() ? std::nullopt : std::optional(best->first);
    }
};

class Decoder {
public:
    explicit Decoder(const BlobPtr& source) : in_(source) {}

    Model model() {
        Model model;
        std::shared_ptr<Graph> main;
        in_.forEach(in_.all(), [&](const Field& field) {
            switch (field.tag) {
                case varint(1): integer(field, model.irVersion, model.other); break;
                case bytes(2): text(field, model.producer, model.other); break;
                case bytes(3): text(field, model.producerVersion, model.other); break;
                case bytes(6): text(field, model.doc, model.other); break;
                case bytes(7): model.graph = main = graph(field.payload, main); break;
                case bytes(8): model.opsets.push_back(opset(field.payload)); break;
                case bytes(14): model.metadata.push_back(keyValue(field.payload)); break;
                case bytes(20): model.training.push_back(training(field.payload)); break;
                case bytes(25): model.functions.push_back(function(field.payload)); break;
                default: keep(field, model.other);
            }
        });
        return model;
    }

    TensorPtr wholeTensor() { return tensor(in_.all()); }

    Type wholeType() {
        Type result;
        type(in_.all(), result);
        return result;
    }

private:
    void keep(const Field& field, OtherFields& other) { in_.append(field.whole, other); }

    // A field that is present with its default value is kept among the others, so that it stays present.
    void text(const Field& field, std::string& out, OtherFields& other) {
        out = in_.text(field.payload);
        if (out.empty()) keep(field, other);
    }

    template <class Integer>
    void integer(const Field& field, Integer& out, OtherFields& other) {
        out = static_cast<Integer>(field.value);
        if (field.value == 0) keep(field, other);
    }

    KeyValue keyValue(Span span) {
        KeyValue entry;
        in_.forEach(span, [&](const Field& field) {
            switch (field.tag) {
                case bytes(1): text(field, entry.key, entry.other); break;
                case bytes(2): text(field, entry.value, entry.other); break;
                default: keep(field, entry.other);
            }
        });
        return entry;
    }

    Opset opset(Span span) {
        Opset opset;
        in_.forEach(span, [&](const Field& field) {
            switch (field.tag) {
                case bytes(1): text(field, opset.domain, opset.other); break;
                case varint(2): integer(field, opset.version, opset.other); break;
                default: keep(field, opset.other);
            }
        });
        return opset;
    }

    Shape shape(Span span) {
        Shape shape;
        in_.forEach(span, [&](const Field& entry) {
            if (entry.tag != bytes(1)) return;
            Dim& dim = shape.emplace_back();
            in_.forEach(entry.payload, [&](const Field& field) {
                if (field.tag == varint(1)) dim = {.value = static_cast<int64_t>(field.value)};
                if (field.tag == bytes(2)) dim = {.symbol = in_.text(field.payload)};
            });
        });
        return shape;
    }

    void tensorType(Span span, Type& out) {
        in_.forEach(span, [&](const Field& field) {
            if (field.tag == varint(1)) out.element = static_cast<ElementType>(field.value);
            if (field.tag == bytes(2)) out.shape = shape(field.payload);
        });
    }

    void container(Span span, Wrapper::Kind kind, Type& out) {
        const size_t level = out.wrappers.size();
        if (level == kDeepestNesting) fail("it nests types more than {} deep", kDeepestNesting);
        out.wrappers.push_back({kind});
        if (kind == Wrapper::Kind::Sparse) return tensorType(span, out);
        const bool isMap = kind == Wrapper::Kind::Map;
        in_.forEach(span, [&](const Field& field) {
            if (isMap && field.tag == varint(1))
                out.wrappers[level].key = static_cast<ElementType>(field.value);
            if (field.tag == bytes(isMap ? 2 : 1)) type(field.payload, out);
        });
    }

    void type(Span span, Type& out) {
        in_.forEach(span, [&](const Field& field) {
            switch (field.tag) {
                case bytes(1): tensorType(field.payload, out); break;
                case bytes(4): container(field.payload, Wrapper::Kind::Sequence, out); break;
                case bytes(5): container(field.payload, Wrapper::Kind::Map, out); break;
                case bytes(8): container(field.payload, Wrapper::Kind::Sparse, out); break;
                case bytes(9): container(field.payload, Wrapper::Kind::Optional, out); break;
                default: break;
            }
        });
    }

    ValueInfo valueInfo(Span span) {
        ValueInfo info;
        in_.forEach(span, [&](const Field& field) {
            switch (field.tag) {
                case bytes(1): text(field, info.name, info.other); break;
                case bytes(2):
                    type(field.payload, info.type);
                    info.encodedType = info.encodedType.value_or("") + in_.text(field.payload);
                    break;
                default: keep(field, info.other);
            }
        });
        return info;
    }

    // A repeated field may come packed, value by value, or in several runs. `joined` collects the last two.
    void values(const Field& field, Tensor& tensor, ValueFields& fields) {
        const auto encoding = static_cast<Encoding>(field.number());
        fields.add(encoding, field.payload.size());
        if (!fields.taken) fields.taken = encoding;
        if (encoding != fields.taken) {
            keep(field, tensor.other);
        } else if (!tensor.data || encoding == Encoding::Raw) {
            tensor.encoding = encoding;
            tensor.data = in_.blob(field.payload);
        } else {
            in_.append(field.payload, fields.joined);
        }
    }

    // Takes the values from the first of their fields, and starts over if ONNX would read another.
    TensorPtr tensor(Span span, std::optional<Encoding> encoding = {}) {
        Tensor tensor;
        ValueFields fields{.taken = encoding};
        ExternalData external;
        OtherFields otherIfInline;  // Where the fields about external data mean nothing, and are only kept.
        bool isExternal = false;
        in_.forEach(span, [&](const Field& field) {
            const size_t keptBefore = tensor.other.size();
            switch (field.tag) {
                case varint(1):
                case bytes(1): in_.appendIntegers(field, tensor.dims); break;
                case varint(2): integer(field, tensor.element, tensor.other); break;
                case bytes(6): tensor.strings.push_back(in_.text(field.payload)); break;
                case bytes(8): text(field, tensor.name, tensor.other); break;
                case fixed32(4):
                case bytes(4):
                case varint(5):
                case bytes(5):
                case varint(7):
                case bytes(7):
                case bytes(9):
                case fixed64(10):
                case bytes(10):
                case varint(11):
                case bytes(11): values(field, tensor, fields); break;
                case bytes(13):
                    external.entries.push_back(keyValue(field.payload));
                    keep(field, otherIfInline);
                    break;
                case varint(14):
                    isExternal = field.value == 1;
                    keep(field, otherIfInline);
                    break;
                default: keep(field, tensor.other);
            }
            otherIfInline.append(tensor.other, keptBefore);
        });
        if (const auto counting = fields.counting(tensor.element); counting != fields.taken)
            return this->tensor(span, counting);
        if (!fields.joined.empty()) tensor.data = ownedBlob(tensor.data->bytes() + fields.joined);
        if (isExternal) {
            tensor.external = std::move(external);
        } else {
            tensor.other = std::move(otherIfInline);
        }
        return std::make_shared<const Tensor>(std::move(tensor));
    }

    SparseTensor sparse(Span span) {
        SparseTensor sparse;
        in_.forEach(span, [&](const Field& field) {
            switch (field.tag) {
                case bytes(1): sparse.values = tensor(field.payload); break;
                case bytes(2): sparse.indices = tensor(field.payload); break;
                case varint(3):
                case bytes(3): in_.appendIntegers(field, sparse.dims); break;
                default: keep(field, sparse.other);
            }
        });
        return sparse;
    }

    Attribute attribute(Span span) {
        Attribute a;
        in_.forEach(span, [&](const Field& field) {
            switch (field.tag) {
                case bytes(1): text(field, a.name, a.other); break;
                case fixed32(2): a.real = std::bit_cast<float>(static_cast<uint32_t>(field.value)); break;
                case varint(3): a.integer = static_cast<int64_t>(field.value); break;
                case bytes(4): a.text = in_.text(field.payload); break;
                case bytes(5): a.tensor = tensor(field.payload); break;
                case bytes(6): a.graph = graph(field.payload); break;
                case fixed32(7):
                case bytes(7): in_.appendFloats(field, a.reals); break;
                case varint(8):
                case bytes(8): in_.appendIntegers(field, a.integers); break;
                case bytes(9): a.texts.push_back(in_.text(field.payload)); break;
                case bytes(10): a.tensors.push_back(tensor(field.payload)); break;
                case bytes(11): a.graphs.push_back(graph(field.payload)); break;
                case varint(20): integer(field, a.kind, a.other); break;
                case bytes(21): text(field, a.reference, a.other); break;
                case bytes(22): a.sparse = std::make_shared<SparseTensor>(sparse(field.payload)); break;
                case bytes(23): a.sparses.push_back(sparse(field.payload)); break;
                default: keep(field, a.other);
            }
        });
        return a;
    }

    NodePtr node(Span span) {
        auto node = std::make_shared<Node>();
        in_.forEach(span, [&](const Field& field) {
            switch (field.tag) {
                case bytes(1): node->inputs.push_back(in_.text(field.payload)); break;
                case bytes(2): node->outputs.push_back(in_.text(field.payload)); break;
                case bytes(3): text(field, node->name, node->other); break;
                case bytes(4): text(field, node->op, node->other); break;
                case bytes(5): node->attributes.push_back(attribute(field.payload)); break;
                case bytes(6): text(field, node->doc, node->other); break;
                case bytes(7): text(field, node->domain, node->other); break;
                case bytes(8): text(field, node->overload, node->other); break;
                default: keep(field, node->other);
            }
        });
        return node;
    }

    // Protobuf merges a message that occurs twice, so a second occurrence goes on filling `graph`.
    std::shared_ptr<Graph> graph(Span span, std::shared_ptr<Graph> graph = nullptr) {
        if (!graph) graph = std::make_shared<Graph>();
        if (++depth_ > kDeepestNesting) fail("it nests subgraphs more than {} deep", kDeepestNesting);
        in_.forEach(span, [&](const Field& field) {
            switch (field.tag) {
                case bytes(1): graph->nodes.push_back(node(field.payload)); break;
                case bytes(2): text(field, graph->name, graph->other); break;
                case bytes(5): graph->initializers.push_back(tensor(field.payload)); break;
                case bytes(11): graph->inputs.push_back(valueInfo(field.payload)); break;
                case bytes(12): graph->outputs.push_back(valueInfo(field.payload)); break;
                case bytes(13): graph->valueInfos.push_back(valueInfo(field.payload)); break;
                case bytes(15): graph->sparseInitializers.push_back(sparse(field.payload)); break;
                default: keep(field, graph->other);
            }
        });
        --depth_;
        return graph;
    }

    Function function(Span span) {
        auto body = std::make_shared<Graph>();
        Function function{.body = body};
        in_.forEach(span, [&](const Field& field) {
            switch (field.tag) {
                case bytes(1): text(field, function.name, function.other); break;
                case bytes(4): body->inputs.push_back({in_.text(field.payload)}); break;
                case bytes(5): body->outputs.push_back({in_.text(field.payload)}); break;
                case bytes(7): body->nodes.push_back(node(field.payload)); break;
                case bytes(9): function.opsets.push_back(opset(field.payload)); break;
                case bytes(10): text(field, function.domain, function.other); break;
                case bytes(11): function.defaults.push_back(attribute(field.payload)); break;
                case bytes(12): body->valueInfos.push_back(valueInfo(field.payload)); break;
                case bytes(13): text(field, function.overload, function.other); break;
                default: keep(field, function.other);
            }
        });
        return function;
    }

    TrainingInfo training(Span span) {
        TrainingInfo training;
        in_.forEach(span, [&](const Field& field) {
            switch (field.tag) {
                case bytes(1): training.initialization = graph(field.payload); break;
                case bytes(2): training.algorithm = graph(field.payload); break;
                default: keep(field, training.other);
            }
        });
        return training;
    }

    wire::Reader in_;
    int depth_ = 0;
};

}  // namespace

Model decodeModel(const BlobPtr& source) {
    return Decoder(source).model();
}

TensorPtr decodeTensor(const BlobPtr& source) {
    return Decoder(source).wholeTensor();
}

Encoding typedEncoding(ElementType element) {
    using enum ElementType;
    if (element == Float || element == Complex64) return Encoding::Floats;
    if (element == Double || element == Complex128) return Encoding::Doubles;
    if (element == UInt32 || element == UInt64) return Encoding::UInt64s;
    return element == Int64 ? Encoding::Int64s : Encoding::Int32s;
}

Type decodeType(const std::string& bytes) {
    return Decoder(ownedBlob(bytes)).wholeType();
}

}  // namespace scalpel
