#include "core/runtime/sent_model.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/io/encode.h"
#include "core/io/inline_tensors.h"
#include "core/io/storage_plan.h"
#include "core/model/tensor_values.h"
#include "core/model/tensor_walk.h"

namespace scalpel {
namespace {

constexpr uint64_t kLargestSentWeights = 32 << 20;
constexpr uint64_t kLargestSentTensor = 1024;
constexpr uint64_t kAlignment = 64;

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

// The runtime has ONNX's checker look at the tensors of subgraphs, and that refuses a file with two names.
std::set<const Tensor*> mainGraphWeights(const Model& model) {
    std::set<const Tensor*> weights;
    for (const TensorPtr& tensor : model.graph->initializers) weights.insert(tensor.get());
    for (const NodePtr& node : model.graph->nodes) {
        const Attribute* value = node->is("Constant") ? node->attribute("value") : nullptr;
        if (value) weights.insert(value->tensor.get());
    }
    return weights;
}

// By which the runtime can open it. Nothing if a save has given the name to another file.
std::optional<Path> presentPathOf(const InputFile& file) {
    std::error_code error;
    const Path path = std::filesystem::canonical(file.path(), error);
    return !error && stampOf(path) == file.stamp() ? std::optional(path) : std::nullopt;
}

TensorPtr lyingAt(const Tensor& source, const Path& file, uint64_t offset, uint64_t length) {
    auto tensor = std::make_shared<Tensor>(source);
    tensor->external = {{{"location", file.lexically_relative(kWeightsFolder)},
                         {"offset", std::to_string(offset)},
                         {"length", std::to_string(length)}},
                        ExternalData::State::Found};
    return tensor;
}

void writeScratchFile(const wire::Rope& contents, const Path& path, const Progress& progress) {
    OutputFile file(path, Durability::Scratch);
    uint64_t written = 0;
    contents.writeTo(file, [&](uint64_t bytes) { progress.report(written += bytes, contents.size()); });
    file.commit();
}

}  // namespace

SentModel::SentModel(const Model& model, const Progress& progress) {
    requireWholeTensors(model);
    Model sent = withInlineData(model);
    if (weightBytes(sent) > kLargestSentWeights) sent = withWeightsInFiles(sent, progress);
    bytes_ = ownedBlob(encodeModel(sent).flatten());
}

Model SentModel::withWeightsInFiles(const Model& model, const Progress& progress) {
    const InlineTensors readAtLoad = findInlineTensors(model);
    const std::set<const Tensor*> ofMainGraph = mainGraphWeights(model);
    wire::Rope rest;
    Path restFile;
    const auto place = [&](const TensorPtr& tensor) {
        const bool isSmall = !tensor->data || rawSize(*tensor).value_or(0) < kLargestSentTensor;
        if (isSmall || readAtLoad.attributes.contains(tensor.get()) ||
            readAtLoad.operands.contains(tensor.get()))
            return tensor;
        const BlobPtr raw = rawData(*tensor);
        const FileRange* range = raw->fileRange();
        if (range && ofMainGraph.contains(tensor.get())) {
            const auto [entry, isNew] = files_.try_emplace(range->file);
            std::optional<Path>& path = entry->second;
            if (isNew) path = presentPathOf(*range->file);
            if (path) return lyingAt(*tensor, *path, range->offset, raw->size());
        }
        if (!folder_) restFile = std::filesystem::canonical(folder_.emplace().path()) / "weights";
        rest.append(std::string(-rest.size() % kAlignment, '\0'));
        const uint64_t offset = rest.size();
        rest.append(raw);
        return lyingAt(*tensor, restFile, offset, raw->size());
    };
    Model placed = mapTensors(model, place);
    if (folder_) writeScratchFile(rest, restFile, progress);
    return placed;
}

void SentModel::requireUnchangedWeights() const {
    for (const auto& [file, path] : files_) {
        if (path) file->requireUnchanged();
    }
}

bool SentModel::keptItsPaths() const {
    return std::ranges::all_of(files_, [](const auto& entry) {
        const auto& [file, path] = entry;
        return !path || stampOf(*path) == file->stamp();
    });
}

}  // namespace scalpel
