#include "core/io/text_form.h"

#include <cstring>
#include <sstream>

#include <onnx/defs/parser.h>
#include <onnx/defs/printer.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/decode.h"
#include "core/io/encode.h"
#include "core/model/index.h"
#include "core/model/tensor_values.h"
#include "core/model/tensor_walk.h"

namespace scalpel {
namespace {

constexpr uint64_t kLargestPrintedWeights = 200'000'000;

// ONNX's parser recurses without a limit.
void requireShallow(std::string_view text) {
    constexpr int kDeepestBrackets = 400;
    int depth = 0;
    for (size_t at = 0; at < text.size(); ++at) {
        if (text[at] == '#') at = std::min(text.find('\n', at), text.size() - 1);
        if (text[at] == '"') {
            for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
        } else if (std::string_view(")]}>").contains(text[at])) {
            if (text[at] != '>' || at == 0 || text[at - 1] != '=') depth = std::max(depth - 1, 0);
        } else if (std::string_view("([{<").contains(text[at]) && ++depth > kDeepestBrackets) {
            fail("its text nests brackets more than {} deep", kDeepestBrackets);
        }
    }
}

// For "alpha: float = 2", as the printer writes it, the parser sets the integer too. The checker refuses
// that.
void dropStrayIntegers(google::protobuf::RepeatedPtrField<onnx::AttributeProto>& attributes) {
    for (onnx::AttributeProto& attribute : attributes) {
        if (attribute.type() == onnx::AttributeProto::FLOAT) attribute.clear_i();
        if (!attribute.has_g()) continue;
        for (onnx::NodeProto& node : *attribute.mutable_g()->mutable_node())
            dropStrayIntegers(*node.mutable_attribute());
    }
}

void dropStrayIntegers(onnx::ModelProto& model) {
    for (onnx::NodeProto& node : *model.mutable_graph()->mutable_node())
        dropStrayIntegers(*node.mutable_attribute());
    for (onnx::FunctionProto& function : *model.mutable_functions()) {
        dropStrayIntegers(*function.mutable_attribute_proto());
        for (onnx::NodeProto& node : *function.mutable_node()) dropStrayIntegers(*node.mutable_attribute());
    }
}

// The printer writes "..." for most types in raw form, but knows them all in their typed fields.
TensorPtr toPrintableEncoding(const TensorPtr& source) {
    if (source->external || !source->data || source->encoding != Encoding::Raw) return source;
    using enum ElementType;
    auto tensor = std::make_shared<Tensor>(*source);
    const ElementType element = source->element;
    if (element == Int32 || element == Int64) return source;
    tensor->encoding = typedEncoding(element);
    if (tensor->encoding == Encoding::Int32s || tensor->encoding == Encoding::UInt64s) {
        const std::string raw = source->data->bytes();
        const size_t width = std::max(1, traits(element).bits / 8);
        wire::Rope varints;
        for (size_t at = 0; at + width <= raw.size(); at += width) {
            int64_t value = 0;
            std::memcpy(&value, &raw[at], width);
            if (element == Int8 || element == Int16) value = value << (64 - 8 * width) >> (64 - 8 * width);
            varints.appendVarint(value);
        }
        tensor->data = ownedBlob(varints.flatten());
    }
    return tensor;
}

// The printer writes no values for float16 and the narrower types, though the parser reads their bit
// patterns. So they are printed as int32, with the real type hidden in an extra dimension, and restored in
// the text.
constexpr int64_t kDisguiseBase = 7'319'000'000'000;

TensorPtr disguise(const TensorPtr& source) {
    auto tensor = std::make_shared<Tensor>(*toPrintableEncoding(source));
    if (tensor->encoding == Encoding::Int32s &&
        (isFloat(tensor->element) || traits(tensor->element).bits < 8)) {
        tensor->dims.insert(tensor->dims.begin(), kDisguiseBase + static_cast<int64_t>(tensor->element));
        tensor->element = ElementType::Int32;
    }
    return tensor;
}

std::string undisguise(std::string_view text) {
    const std::string marker = formatted("int32[{}", kDisguiseBase / 100);
    std::string result;
    for (size_t at = text.find(marker); at != std::string_view::npos; at = text.find(marker)) {
        const std::string_view rest = text.substr(at + marker.size());
        result += text.substr(0, at);
        result += toString(static_cast<ElementType>(parseInteger(rest.substr(0, 2)).value_or(0)));
        if (rest.substr(2).starts_with(',')) result += '[';
        text = rest.substr(3);
    }
    return result += text;
}

bool sameValues(const TensorPtr& a, const TensorPtr& b) {
    if (a->element != b->element || a->dims != b->dims || a->strings != b->strings) return false;
    if (a->external || b->external) {
        return a->external && b->external && a->external->location() == b->external->location();
    }
    return rawData(*a)->bytes() == rawData(*b)->bytes();
}

bool sameNode(const IndexedNode& a, const IndexedNode& b) {
    const auto sameAttribute = [](const Attribute& x, const Attribute& y) {
        return x.name == y.name && x.integers == y.integers && x.texts == y.texts &&
               x.integer.value_or(0) == y.integer.value_or(0) && x.text.value_or("") == y.text.value_or("");
    };
    return a.node->op == b.node->op && a.node->inputs == b.node->inputs &&
           a.node->outputs == b.node->outputs &&
           std::ranges::equal(a.node->attributes, b.node->attributes, sameAttribute);
}

void checkRoundTrip(const Model& model, const std::string& text, Report& report) {
    for (const Function& function : model.functions) {
        if (function.defaults.empty()) continue;
        fail(
            "ONNX's printer leaves out the default attributes of the function '{}'. Save the model as .onnx.",
            printable(function.name));
    }
    const Result<Model> parsed = attempt([&] { return parseModelText(text); });
    if (!parsed)
        fail("ONNX's text syntax cannot express this model ({}). Save it as .onnx.", parsed.error().message);
    const ModelIndex before(std::make_shared<Model>(model));
    const ModelIndex after(std::make_shared<Model>(*parsed));
    if (!std::ranges::equal(allTensors(model), allTensors(*parsed), sameValues) ||
        !std::ranges::equal(before.nodes(), after.nodes(), sameNode)) {
        fail("ONNX's text syntax cannot hold every weight and attribute of this model. Save it as .onnx.");
    }
    // An empty field takes two bytes, and needs no warning.
    const auto losesNotes = [](const IndexedNode& entry) {
        return !entry.node->doc.empty() || entry.node->other.size() > 6;
    };
    const auto hasNotes = [](const Value& value) {
        return (value.input && value.input->other.size() > 2) ||
               (value.stored && value.stored->other.size() > 2) ||
               (value.initializer && (*value.initializer)->other.size() > 4);
    };
    if (std::ranges::any_of(before.nodes(), losesNotes) || std::ranges::any_of(before.values(), hasNotes) ||
        std::ranges::any_of(before.scopes(),
                            [](const Scope& scope) { return scope.graph->other.size() > 4; }) ||
        model.other.size() > 8) {
        report.warnings.emplace_back(
            "The text form leaves out doc strings and the metadata of tensors, nodes and graphs. "
            "A bound still works, but is no longer listed as one.");
    }
}

}  // namespace

std::string toPlainUtf8(std::string text) {
    if (text.starts_with("\xEF\xBB\xBF")) return text.substr(3);
    const size_t low = text.starts_with("\xFE\xFF") ? 1 : 0;
    if (low == 0 && !text.starts_with("\xFF\xFE")) return text;
    std::u16string units;
    for (size_t at = 2; at + 1 < text.size(); at += 2)
        units += static_cast<char16_t>(static_cast<uint8_t>(text[at + low]) |
                                       static_cast<uint8_t>(text[at + 1 - low]) << 8);
    // The head of a file may end in half a character.
    if (!units.empty() && units.back() >> 10 == 0x36) units.pop_back();
    // Other files can start with those two bytes too.
    return attempt([&] { return Path(units).string(); }).value_or(text);
}

bool isTextFormPath(const Path& path) {
    const std::string extension = lowercase(path.extension().string());
    return extension == ".onnxtxt" || extension == ".onnxtext";
}

bool looksLikeModelText(const Blob& source) {
    const std::string head = toPlainUtf8(source.bytes(0, std::min<uint64_t>(source.size(), 4096)));
    std::string_view rest = trim(head);
    while (rest.starts_with('#')) rest = trim(rest.substr(std::min(rest.find('\n'), rest.size())));
    const std::string_view header = rest.substr(0, rest.find('>'));
    return header.starts_with('<') && (header.contains("ir_version") || header.contains("opset_import"));
}

Model parseModelText(std::string text) {
    text = toPlainUtf8(std::move(text));
    requireShallow(text);
    onnx::OnnxParser parser(text.c_str());
    onnx::ModelProto proto;
    std::string problem;
    try {
        const onnx::Common::Status status = parser.Parse(proto);
        if (!status.IsOK()) problem = split(trim(status.ErrorMessage()), '\n').back();
        if (status.IsOK() && !parser.EndOfInput()) problem = "There is more after the model";
    } catch (const std::logic_error&) {
        problem = "A number is out of range";
    }
    if (problem.ends_with('.')) problem.pop_back();
    if (!problem.empty()) fail("its text has an error {}: {}", parser.GetCurrentPos(), printable(problem));
    dropStrayIntegers(proto);
    return decodeModel(ownedBlob(proto.SerializeAsString()));
}

std::string printModelText(const Model& model, Report& report) {
    uint64_t inlineBytes = 0;
    for (const TensorPtr& tensor : allTensors(model))
        inlineBytes += tensor->external ? 0 : tensor->storedSize();
    if (inlineBytes > kLargestPrintedWeights) {
        fail("{} of weights are too many for the text form. Save them as external data.",
             formatBytes(inlineBytes));
    }
    onnx::ModelProto proto;
    if (!proto.ParseFromString(encodeModel(mapTensors(model, disguise)).flatten())) {
        fail("ONNX cannot print this model. Save it as .onnx.");
    }
    std::ostringstream out;
    out.imbue(std::locale::classic());
    // The default of six digits would round the weights.
    const bool hasDoubles = std::ranges::any_of(allTensors(model), [](const TensorPtr& t) {
        return traits(t->element).bits >= 64 && !isInteger(t->element);
    });
    out.precision(hasDoubles ? 17 : 9);
    out << proto << '\n';
    const std::string text = undisguise(out.view());
    checkRoundTrip(model, text, report);
    return text;
}

}  // namespace scalpel
