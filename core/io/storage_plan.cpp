#include "core/io/storage_plan.h"

#include <algorithm>
#include <ranges>

#include "core/base/text.h"
#include "core/io/data_file.h"
#include "core/io/encode.h"
#include "core/io/external_data.h"
#include "core/io/inline_tensors.h"
#include "core/model/tensor_values.h"
#include "core/model/tensor_walk.h"

namespace scalpel {
namespace {

namespace fs = std::filesystem;
using State = ExternalData::State;

constexpr uint64_t kProtobufLimit = INT32_MAX;
constexpr uint64_t kPageSize = 4096;

// Throws the reason that the blob carries.
void requireReadable(const Tensor& tensor) {
    if (!tensor.isReadable()) tensor.data->read(0, {});
}

TensorPtr inlined(const TensorPtr& source) {
    if (!source->external) return source;
    requireReadable(*source);
    auto tensor = std::make_shared<Tensor>(*source);
    tensor->external.reset();
    return tensor;
}

TensorPtr referringTo(const Tensor& source, std::vector<KeyValue> entries) {
    auto tensor = std::make_shared<Tensor>(source);
    tensor->external = {std::move(entries), State::Found};
    return tensor;
}

// A name from a model must not choose a folder, and ONNX refuses two dots in a row.
std::string safeFileName(std::string_view name) {
    std::string safe;
    for (const char letter : name.substr(0, 120)) {
        const bool plain = (std::isalnum(static_cast<uint8_t>(letter)) != 0 && letter > 0) || letter == '-';
        safe += plain || (letter == '.' && !safe.empty() && safe.back() != '.') ? letter : '_';
    }
    if (safe.ends_with('.')) safe.back() = '_';
    return safe.empty() ? "tensor" : safe;
}

class Planner {
public:
    Planner(const Model& model, const Path& target, const SaveOptions& options, DataFolder& folder,
            Report& report)
        : model_(model),
          tensors_(allTensors(model)),
          target_(target),
          options_(options),
          folder_(folder),
          report_(report) {}

    StoragePlan plan() {
        checkAbsentWeights();
        protectSources();
        if (options_.storage == Storage::Inline) return planInline();
        storage_ = options_.storage;
        if (storage_ == Storage::Keep && sizeAsItIs() >= options_.largestModelFile) {
            storage_ = Storage::External;
            report_.notes.emplace_back(
                "The weights went to external data, because an ONNX file holds 2 GB at most.");
        }

        oneFile_ = options_.oneDataFile.value_or(!hasFileForEachTensor());
        const bool asksForLayout = options_.storage == Storage::External;
        leaveInPlace_ = !asksForLayout && std::ranges::all_of(tensors_, [&](const TensorPtr& tensor) {
            return !goesOutside(*tensor) || presentPlace(*tensor);
        });
        plan_.model = mapTensors(model_, [&](const TensorPtr& tensor) { return place(tensor); });
        warnOfExternalAttributes();
        return std::move(plan_);
    }

private:
    void protectSources() {
        const std::optional<FileStamp> replaced = stampOf(target_);
        std::set<const FileStamp*> seen;
        for (const TensorPtr& tensor : tensors_) {
            const FileStamp* file = tensor->data ? sourceFileOf(*tensor->data) : nullptr;
            if (!file || !seen.insert(file).second) continue;
            if (tensor->external && replaced && replaced->sameFile(*file)) {
                fail("Cannot write {}: it holds the weights of the model.", quote(target_.string()));
            }
            folder_.protect(*file);
        }
    }

    uint64_t sizeAsItIs() const {
        return weightBytes(model_) < options_.largestModelFile / 2 ? 0 : encodeModel(model_).size();
    }

    StoragePlan planInline() const {
        StoragePlan plan{.model = withInlineData(model_)};
        const uint64_t size = encodeModel(plan.model).size();
        if (size > kProtobufLimit) {
            fail(
                "With its weights inline the model would take {}, and an ONNX file holds 2 GB at most. Save "
                "it "
                "with external data.",
                formatBytes(size));
        }
        return plan;
    }

    // Whether the model at the target lacks that data just as this one does, so that the save loses nothing.
    bool leavesReferenceAsGood(const std::string& location) const {
        std::error_code error;
        // A link is the only way to the folder where its model's data may yet turn up.
        if (!folder_.targetUses(location) || fs::is_symlink(target_, error)) return false;
        return stampOf(options_.source) == stampOf(target_) || !stampOf(folder_.path() / location);
    }

    void checkAbsentWeights() {
        std::set<std::string> locations;
        for (const TensorPtr& tensor : tensors_) {
            if (tensor->isReadable()) continue;
            const std::string location(tensor->external->location());
            const State state = tensor->external->state;
            const bool harmless = state == State::Missing && leavesReferenceAsGood(location);
            const bool allowed = options_.allowAbsentWeights || state == State::Ignored || harmless;
            if (!allowed || options_.storage != Storage::Keep) requireReadable(*tensor);
            if (locations.insert(location).second) folder_.reserve(location);
        }
        if (locations.empty()) return;
        report_.warnings.push_back(
            formatted("The external weights were not saved. The model still refers to {}, and runs only with "
                      "the original data beside it.",
                      quoteSome(locations | std::ranges::to<std::vector>())));
    }

    bool hasFileForEachTensor() const {
        std::set<std::string_view> locations;
        for (const TensorPtr& tensor : tensors_) {
            if (tensor->external && !locations.insert(tensor->external->location()).second) return false;
        }
        return locations.size() > 1;
    }

    bool goesOutside(const Tensor& tensor) {
        if (!tensor.data || !tensor.isReadable() || tensor.element == ElementType::String) return false;
        if (storage_ == Storage::Keep && !tensor.prefersExternal) return tensor.external.has_value();
        if (rawSize(tensor).value_or(0) < std::max<uint64_t>(options_.threshold, 1)) return false;
        return !inlineTensors().attributes.contains(&tensor) && !inlineTensors().operands.contains(&tensor);
    }

    const InlineTensors& inlineTensors() {
        if (!inlineTensors_) inlineTensors_ = findInlineTensors(model_);
        return *inlineTensors_;
    }

    void warnOfExternalAttributes() {
        const auto isExternalAttribute = [&](const TensorPtr& tensor) {
            return goesOutside(*tensor) && inlineTensors().attributes.contains(tensor.get());
        };
        if (std::ranges::none_of(tensors_, isExternalAttribute)) return;
        report_.warnings.emplace_back(
            "As in the source, a tensor in an attribute is external data, which a runtime may not read. "
            "Choose external or inline data for the save to move it into the model file.");
    }

    // The entries that lead to this tensor's bytes, if the model at the target has them already.
    const std::vector<KeyValue>* presentPlace(const Tensor& tensor) {
        const auto isThere = [&](const std::vector<KeyValue>& entries, const FileStamp& file) {
            const std::string location(ExternalData{entries}.location());
            const Path path = folder_.path() / location;
            return folder_.targetUses(location) && stampOf(path) == file && liesUnder(path, folder_.path());
        };
        const auto earlier = options_.earlier.find(tensor.data);
        if (earlier != options_.earlier.end() && isThere(earlier->second.entries, earlier->second.file)) {
            return &earlier->second.entries;
        }
        const FileStamp* file = sourceFileOf(*tensor.data);
        if (tensor.external && file && isThere(tensor.external->entries, *file)) {
            return &tensor.external->entries;
        }
        return nullptr;
    }

    TensorPtr place(const TensorPtr& source) {
        if (!source->isReadable()) return source;
        if (!goesOutside(*source)) return inlined(source);
        const std::vector<KeyValue>* present = leaveInPlace_ ? presentPlace(*source) : nullptr;
        TensorPtr tensor = referringTo(*source, present ? *present : append(*source));
        plan_.placed.emplace_back(source->data, *tensor->external);
        return tensor;
    }

    std::string dataFileName(const Tensor& tensor) const {
        std::string prefix = options_.dataName.empty() ? target_.filename().string() : options_.dataName;
        while (options_.dataName.empty() && prefix.contains("..")) prefix.erase(prefix.find(".."), 1);
        if (!oneFile_) return formatted("{}.{}.data", prefix, safeFileName(tensor.name));
        return options_.dataName.empty() ? prefix + ".data" : prefix;
    }

    std::vector<KeyValue> append(const Tensor& tensor) {
        if (plan_.newFiles.empty() || !oneFile_) {
            const std::string wanted = dataFileName(tensor);
            plan_.newFiles.push_back({folder_.claim(wanted)});
            if (oneFile_ && plan_.newFiles.back().name != wanted) {
                report_.notes.push_back(
                    formatted("The name {} was in use by a model, so the data file is {}.", quote(wanted),
                              quote(plan_.newFiles.back().name)));
            }
        }
        auto& [name, contents] = plan_.newFiles.back();
        const BlobPtr raw = rawData(tensor);
        // Aligned weights can be mapped into memory instead of read.
        const uint64_t alignment = raw->size() >= 16 * kPageSize ? kPageSize : 16;
        contents.append(std::string(-contents.size() % alignment, '\0'));
        std::vector<KeyValue> entries = {{"location", name},
                                         {"offset", std::to_string(contents.size())},
                                         {"length", std::to_string(raw->size())}};
        contents.append(raw);
        return entries;
    }

    const Model& model_;
    std::vector<TensorPtr> tensors_;
    const Path& target_;
    const SaveOptions& options_;
    DataFolder& folder_;
    Report& report_;
    std::optional<InlineTensors> inlineTensors_;

    Storage storage_ = Storage::Keep;
    bool oneFile_ = true;
    bool leaveInPlace_ = false;
    StoragePlan plan_;
};

}  // namespace

StoragePlan planStorage(const Model& model, const Path& target, const SaveOptions& options,
                        DataFolder& folder, Report& report) {
    const Path dataName = options.dataName;
    if (dataName.is_absolute() || options.dataName.contains("..") || options.dataName.ends_with('/')) {
        fail("The data file {} must be a file in the model's folder or below it, without '..' in its name.",
             quote(options.dataName));
    }
    return Planner(model, target, options, folder, report).plan();
}

Model withInlineData(const Model& model) {
    return mapTensors(model, inlined);
}

}  // namespace scalpel
