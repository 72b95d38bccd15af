#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/os/file.h"

namespace scalpel {

enum class ForeignFormat : uint8_t { SavedModel, GraphDef, Keras, TfLite, OneFlow };

// These can be read and checked without TensorFlow. The others must be imported first.
constexpr bool isTensorFlowGraph(ForeignFormat format) {
    return format == ForeignFormat::SavedModel || format == ForeignFormat::GraphDef;
}

struct ForeignFormatInfo {
    std::string_view id;  // As --format and the scripts spell it.
    std::string_view title;
};

std::span<const ForeignFormatInfo> foreignFormats();  // By ForeignFormat.
const ForeignFormatInfo& infoOf(ForeignFormat format);
ForeignFormat parseForeignFormat(std::string_view id);

// By the content, where the format has any marks. Nothing for ONNX models and all else.
std::optional<ForeignFormat> recogniseForeignModel(const Path& path);

// The file in a SavedModel's folder, or else the path itself.
Path savedModelFile(const Path& path);

// Whether the file starts like text and not like protobuf's binary form.
bool startsAsText(std::string_view head);

}  // namespace scalpel
