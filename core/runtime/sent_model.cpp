#include "core/runtime/sent_model.h"

#include "core/base/text.h"
#include "core/io/encode.h"
#include "core/io/storage_plan.h"
#include "core/model/tensor_walk.h"

// The message is the encoded model or the path of its file, and then a letter that says which.

namespace scalpel {
namespace {

constexpr uint64_t kLargestSentWeights = 32 << 20;
constexpr char kIsEncoded = 'm';
constexpr char kIsPath = 'p';

// The runtime would first allocate what the shape claims. A varint takes at least a byte, and gives at
// most 8.
void requireWholeTensors(const Model& model) {
    for (const TensorPtr& tensor : allTensors(model)) {
        const bool isPlain = tensor->encoding == Encoding::Raw || tensor->encoding == Encoding::Floats ||
                             tensor->encoding == Encoding::Doubles;
        if (tensor->isReadable() && rawSize(*tensor) > tensor->storedSize() * (isPlain ? 1 : 8))
            fail("The tensor {} is {}, which takes {}, but the file has {} for it.", quote(tensor->name),
                 toString(tensor->type()), formatBytes(*rawSize(*tensor)), formatBytes(tensor->storedSize()));
    }
}

}  // namespace

SentModel prepareToSend(const Model& model, const Progress& progress) {
    requireWholeTensors(model);
    if (weightBytes(model) <= kLargestSentWeights)
        return {encodeModel(withInlineData(model)).flatten() + kIsEncoded};

    auto folder = std::make_unique<TemporaryFolder>();
    const Path path = folder->path() / "model.onnx";
    const SaveOptions scratch{
        .storage = Storage::External, .oneDataFile = true, .durability = Durability::Scratch};
    orThrow(saveModel(model, path, scratch, progress));
    return {path.string() + kIsPath, std::move(folder)};
}

Ort::Session openSession(std::string_view message, const Ort::SessionOptions& options) {
    const bool isPath = message.ends_with(kIsPath);
    message.remove_suffix(1);
    if (isPath) return {runtimeEnvironment(), std::string(message).c_str(), options};
    return {runtimeEnvironment(), message.data(), message.size(), options};
}

}  // namespace scalpel
