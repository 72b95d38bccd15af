#include "core/foreign/format.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/io/load.h"
#include "core/io/wire_reader.h"

namespace scalpel {
namespace {

using enum ForeignFormat;

constexpr auto kFormats = std::to_array<ForeignFormatInfo>({{"saved-model", "TensorFlow SavedModel"},
                                                            {"graphdef", "TensorFlow frozen graph"},
                                                            {"keras", "Keras model"},
                                                            {"tflite", "TensorFlow Lite model"},
                                                            {"oneflow", "OneFlow graph"}});

std::optional<ForeignFormat> recogniseText(std::string_view head) {
    if (head.starts_with("\xEF\xBB\xBF")) head.remove_prefix(3);
    for (const std::string& line : split(head, '\n')) {
        const std::string_view text = trim(line);
        if (text.empty() || text.starts_with('#')) continue;
        const std::string_view key = text.substr(0, text.find_first_of(" \t:{<"));
        if (key == "saved_model_schema_version" || key == "meta_graphs") return SavedModel;
        const bool opensBlock = text.find_first_of("{<") != std::string_view::npos || text == key;
        if ((key == "node" || key == "library" || key == "versions") && opensBlock) return GraphDef;
        break;
    }
    return std::nullopt;
}

// ONNX's field 1 is a number, as a SavedModel's is, but its field 2 is the producer's name.
std::optional<ForeignFormat> recogniseBinary(const BlobPtr& source) {
    wire::Reader in(source);
    wire::Span rest = in.all();
    wire::Field field = in.next(rest);
    if (field.tag == wire::bytes(1)) {
        bool hasName = false;
        bool hasOp = false;
        bool hasOnnxOp = false;
        in.forEach(field.payload, [&](const wire::Field& inner) {
            hasName |= inner.tag == wire::bytes(1);
            hasOp |= inner.tag == wire::bytes(2);
            hasOnnxOp |= inner.tag == wire::bytes(4) && !in.text(inner.payload).contains(':') &&
                         inner.payload.size() > 0;
        });
        return hasName && hasOp && !hasOnnxOp ? std::optional(GraphDef) : std::nullopt;
    }
    if (field.tag == wire::varint(1)) field = in.next(rest);
    if (field.tag != wire::bytes(2) || field.payload.size() == 0) return std::nullopt;
    const uint64_t first = in.next(field.payload).tag;
    return first == wire::bytes(1) || first == wire::bytes(2) ? std::optional(SavedModel) : std::nullopt;
}

}  // namespace

std::span<const ForeignFormatInfo> foreignFormats() {
    return kFormats;
}

const ForeignFormatInfo& infoOf(ForeignFormat format) {
    return kFormats.at(static_cast<size_t>(format));
}

ForeignFormat parseForeignFormat(std::string_view id) {
    const auto* found = std::ranges::find(kFormats, id, &ForeignFormatInfo::id);
    if (found == kFormats.end())
        fail("The format is saved-model, graphdef, keras, tflite or oneflow, not {}.", quote(id));
    return static_cast<ForeignFormat>(found - kFormats.begin());
}

Path savedModelFile(const Path& path) {
    for (const char* name : {"saved_model.pb", "saved_model.pbtxt", "saved_model.cpb"}) {
        if (stampOf(path / name)) return path / name;
    }
    return path;
}

bool startsAsText(std::string_view head) {
    return std::ranges::none_of(head, [](uint8_t byte) { return byte < 0x20 && std::isspace(byte) == 0; });
}

std::optional<ForeignFormat> recogniseForeignModel(const Path& path) {
    const Path file = savedModelFile(path);
    if (file != path) return SavedModel;
    return attempt([&]() -> std::optional<ForeignFormat> {
               const BlobPtr source = wholeFile(file);
               const std::string head = source->bytes(0, std::min<uint64_t>(source->size(), 16 << 10));
               const std::string ending = lowercase(file.extension().string());
               if (head.size() > 8 && head.substr(4, 4) == "TFL3") return TfLite;
               if (head.starts_with("\x89HDF")) return Keras;
               if (head.starts_with("PK\x03\x04") && (ending == ".keras" || head.contains("keras_version")))
                   return Keras;
               if (startsAsText(head)) return ending == ".py" ? OneFlow : recogniseText(head);
               return recogniseBinary(source);
           })
        .value_or(std::nullopt);
}

}  // namespace scalpel
