#include "core/io/load.h"

#include "core/base/text.h"
#include "core/io/decode.h"
#include "core/io/sniff.h"
#include "core/io/text_form.h"

namespace scalpel {
namespace {

Model parse(const BlobPtr& source, const Path& path) {
    // A binary model starts with its IR version, field 1.
    const bool looksBinary = source->size() > 0 && source->bytes(0, 1) == "\x08";
    if (!looksBinary && looksLikeModelText(*source)) return parseModelText(source->bytes());

    Result<Model> model = attempt([&] { return decodeModel(source); });
    if (model && model->graph) return std::move(*model);
    const std::optional<std::string> foreign = recogniseForeignFile(source);
    if (isTextFormPath(path) && foreign == "it is plain text") return parseModelText(source->bytes());
    if (foreign) throw Failure(*foreign);
    if (!looksBinary) fail("it is not an ONNX model");
    if (!model) throw Failure(model.error().message);
    fail("it holds no graph, so it is truncated or not an ONNX model");
}

Result<LoadedModel> load(const BlobPtr& source, const Path& path, const ExternalDataOptions& options) {
    return attempt([&] {
               LoadedModel loaded;
               const Model model = parse(source, path);
               if (model.opsets.empty() && model.irVersion >= 3) {
                   loaded.report.warnings.emplace_back(
                       "The model names no opset. The file may be truncated.");
               }
               loaded.model =
                   std::make_shared<Model>(attachExternalData(model, path, options, loaded.report));
               return loaded;
           })
        .transform_error([&](const Error& error) {
            const std::string name = path.empty() ? "the model" : quote(path.string());
            return Error{formatted("Cannot open {}: {}.", name, error.message)};
        });
}

}  // namespace

BlobPtr wholeFile(const Path& path) {
    auto file = std::make_shared<const InputFile>(path);
    return fileBlob({file}, file->size());
}

Result<LoadedModel> loadModel(const Path& path, const ExternalDataOptions& options) {
    return attempt([&] {
               std::error_code error;
               if (std::filesystem::is_directory(path, error)) {
                   fail("Cannot open {}. {}", quote(path.string()), explainFolder(path));
               }
               return wholeFile(path);
           })
        .and_then([&](const BlobPtr& source) { return load(source, path, options); });
}

Result<LoadedModel> loadModelFromBytes(std::string bytes, const ExternalDataOptions& options) {
    return load(ownedBlob(std::move(bytes)), {}, options);
}

}  // namespace scalpel
