#include "core/io/sniff.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/wire_reader.h"

namespace scalpel {
namespace {

using namespace std::string_view_literals;

struct Signature {
    size_t offset;
    std::string_view bytes;
    std::string_view meaning;
};

constexpr std::string_view kPyTorch = "a PyTorch file. Export it with torch.onnx.export first";

constexpr auto kSignatures = std::to_array<Signature>({
    {4, "TFL3", "a TensorFlow Lite model. Import it first, which runs tf2onnx"},
    {4, "ORTM", "in ONNX Runtime's .ort format. Open the .onnx file that it was made from"},
    {0, "\x89HDF", "an HDF5 file, such as a TensorFlow Keras model. Import it first, which runs tf2onnx"},
    {0, "\x80\x02\x8a\x0a", kPyTorch},
    {0, "GGUF", "a GGUF model"},
    {0, "ftrt", "a TensorRT engine"},
    {0, "\x93NUMPY", "a NumPy array"},
    {0, "\x1f\x8b", "compressed with gzip. Unpack it first"},
    {5, "\0\0\0{\""sv, "a safetensors file, which holds weights but no graph"},
});

bool startsWithField(wire::Reader& in, wire::Span span, uint64_t tag) {
    return span.size() > 0 && in.next(span).tag == tag;
}

// TensorFlow's files have no magic number, but their first fields differ in kind from a ModelProto's.
std::optional<std::string> recogniseProtobuf(const BlobPtr& source) {
    wire::Reader in(source);
    std::vector<wire::Field> fields;
    for (wire::Span rest = in.all(); rest.size() > 0;) {
        fields.push_back(in.next(rest));
        if (fields.back().tag == wire::bytes(7)) return std::nullopt;
    }
    if (fields[0].tag == wire::bytes(1) && startsWithField(in, fields[0].payload, wire::bytes(1))) {
        return "a TensorFlow graph, or a bare graph without its model. Import it first, which runs tf2onnx";
    }
    for (const wire::Field& field : fields) {
        if (field.tag == wire::varint(2)) return "a single tensor (TensorProto)";
        if (field.tag == wire::bytes(2) && in.text({field.payload.begin, field.payload.begin + 1}) < " ") {
            return "a TensorFlow SavedModel. Import it first, which runs tf2onnx";
        }
    }
    return std::nullopt;
}

std::optional<std::string> recogniseText(std::string_view head) {
    if (head.starts_with("\xEF\xBB\xBF")) head.remove_prefix(3);
    const std::string text = lowercase(trim(head));
    if (text.starts_with('<') && (text.contains("<html") || text.contains("<!doctype html"))) {
        return "an HTML page. The download link probably led to a web page, not to the file itself";
    }
    if (text.starts_with("node {") || text.starts_with("saved_model_schema_version")) {
        return "a TensorFlow model in text form. Import it first, which runs tf2onnx";
    }
    if (text.starts_with('{')) return "JSON text";
    const auto isBinary = [](uint8_t byte) {
        return byte < 0x20 && byte != '\n' && byte != '\r' && byte != '\t';
    };
    return std::ranges::any_of(head, isBinary) ? std::nullopt : std::optional<std::string>("plain text");
}

std::optional<std::string> recognise(const BlobPtr& source) {
    const std::string head = source->bytes(0, std::min<uint64_t>(source->size(), 1024));
    if (isLfsPointer(head)) return "a Git LFS pointer. Run `git lfs pull` to fetch the real file";
    for (const Signature& signature : kSignatures) {
        if (head.size() > signature.offset && head.substr(signature.offset).starts_with(signature.bytes)) {
            return std::string(signature.meaning);
        }
    }
    if (head.starts_with("PK\x03\x04")) {
        if (head.contains(".pkl") || head.contains("/data/")) return std::string(kPyTorch);
        if (head.contains("keras_version"))
            return "a TensorFlow Keras model. Import it first, which runs tf2onnx";
        return "a zip archive, as PyTorch and Keras write them. Unpack or export it first";
    }
    if (head.size() > 1 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5) {
        return "a Python pickle, such as a PyTorch checkpoint. Export it with torch.onnx.export first";
    }
    if (auto text = recogniseText(head)) return text;
    return attempt([&] { return recogniseProtobuf(source); }).value_or(std::nullopt);
}

}  // namespace

bool isLfsPointer(std::string_view head) {
    return head.starts_with("version https://git-lfs");
}

std::optional<std::string> recogniseForeignFile(const BlobPtr& source) {
    if (source->size() == 0) return "it is empty (0 bytes)";
    return recognise(source).transform([](const std::string& meaning) { return "it is " + meaning; });
}

std::string explainFolder(const Path& folder) {
    std::vector<std::string> models;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
        if (entry.path().stem() == "saved_model") {
            return "It is the folder of a TensorFlow SavedModel. Import it first, which runs tf2onnx.";
        }
        if (entry.path().extension() == ".onnx") models.push_back(entry.path().filename().string());
    }
    std::ranges::sort(models);
    if (models.empty()) return "It is a folder, and holds no .onnx file.";
    return formatted("It is a folder. Choose a model in it: {}.", quoteSome(models));
}

}  // namespace scalpel
