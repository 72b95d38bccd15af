#include "core/io/external_data.h"

#include <map>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/data_file.h"
#include "core/io/sniff.h"
#include "core/model/tensor_walk.h"

namespace scalpel {
namespace {

namespace fs = std::filesystem;
using State = ExternalData::State;

struct Lookup {
    State state = State::Found;
    std::string problem;
    std::optional<DataFile> file;
};

Lookup openDataFile(const Path& path) {
    auto file = attempt([&] {
        DataFile opened(path);
        if (opened.size() < 1024 && isLfsPointer(opened.range(0, opened.size())->bytes())) {
            fail("The data file {} is a Git LFS pointer. Run `git lfs pull` to fetch the weights.",
                 quote(path.string()));
        }
        return opened;
    });
    return file ? Lookup{.file = *file} : Lookup{State::Missing, file.error().message};
}

class Attacher {
public:
    Attacher(const Path& modelPath, const ExternalDataOptions& options) : options_(options) {
        if (modelPath.empty()) return;
        modelFolder_ = folderOf(modelPath);
        std::error_code error;
        // In a Hugging Face cache, the model and its data are both links into one folder of blobs.
        realModelFolder_ = fs::canonical(modelPath, error).parent_path();
    }

    TensorPtr attach(const Tensor& source) {
        auto tensor = std::make_shared<Tensor>(source);
        const std::string location(source.external->location());
        auto known = files_.find(location);
        if (known == files_.end()) known = files_.emplace(location, find(location)).first;
        Lookup found = known->second;
        if (found.file) {
            auto range = attempt([&] { return rangeOf(source, *found.file); });
            if (range) tensor->data = *range;
            if (!range) found = {State::Missing, range.error().message};
        }
        if (!found.file) {
            tensor->data = unavailableBlob(rawSize(source).value_or(0), found.problem);
            if (lacking_++ == 0) firstProblem_ = found.problem;
        }
        tensor->encoding = Encoding::Raw;
        tensor->external->state = found.state;
        return tensor;
    }

    void reportTo(Report& report) const {
        if (followedLink_) {
            report.warnings.push_back(
                formatted("The model is a link, and its data was found beside the link's target, in {}. A "
                          "runtime that is given the link looks only beside the link.",
                          quote(realModelFolder_.string())));
        }
        if (lacking_ == 0 || options_.ignore) return;
        report.warnings.push_back(
            formatted("{} The values of {} are not available.", firstProblem_, counted(lacking_, "tensor")));
    }

private:
    Lookup find(const std::string& location) {
        if (options_.ignore) return {State::Ignored, "The model was opened without its external data."};
        if (location.empty() || location.contains('\0')) {
            return {State::Missing, "An external tensor names no valid data file."};
        }
        std::error_code error;
        if (options_.folder) {
            const Path& named = *options_.folder;
            for (const Path& path :
                 {named / location, modelFolder_ / location, named / Path(location).filename()}) {
                if (fs::exists(path, error) && isTrusted(path)) return openDataFile(path);
            }
        } else if (modelFolder_.empty()) {
            return {State::Missing, formatted("No folder was named for the data file {}.", quote(location))};
        }
        const Path path = options_.folder.value_or(modelFolder_) / location;
        if (!isTrusted(path)) {
            return {
                State::Refused,
                formatted("The data file {} lies outside the model's folder, and is refused. If you trust "
                          "it, name its folder as the external data folder.",
                          quote(location))};
        }
        if (fs::exists(path, error)) return openDataFile(path);
        const Path besideTarget = realModelFolder_ / location;
        if (!realModelFolder_.empty() && fs::exists(besideTarget, error) && isTrusted(besideTarget)) {
            followedLink_ = true;
            return openDataFile(besideTarget);
        }
        return {State::Missing, formatted("The data file {} is missing.", quote(path.string()))};
    }

    bool isTrusted(const Path& path) const {
        return liesUnder(path, modelFolder_) || liesUnder(path, realModelFolder_) ||
               (options_.folder && liesUnder(path, *options_.folder));
    }

    static uint64_t number(const Tensor& tensor, std::string_view key, uint64_t fallback) {
        const std::string_view text = tensor.external->entry(key);
        if (text.empty()) return fallback;
        const int64_t value = parseInteger(text).value_or(-1);
        if (value < 0) fail("The external tensor {} has the {} {}.", quote(tensor.name), key, quote(text));
        return value;
    }

    static BlobPtr rangeOf(const Tensor& tensor, const DataFile& file) {
        const uint64_t offset = number(tensor, "offset", 0);
        const uint64_t available = file.size() - std::min(offset, file.size());
        uint64_t length = number(tensor, "length", 0);
        if (length == 0) length = rawSize(tensor).value_or(available);
        if (length > available) {
            fail("The data file {} is truncated: it has {}, and {} needs {}.", quote(file.path().string()),
                 counted(file.size(), "byte"), quote(tensor.name), formatCount(offset + length));
        }
        return file.range(offset, length);
    }

    const ExternalDataOptions& options_;
    Path modelFolder_;
    Path realModelFolder_;
    std::map<std::string, Lookup> files_;
    bool followedLink_ = false;
    size_t lacking_ = 0;
    std::string firstProblem_;
};

}  // namespace

bool liesUnder(const Path& path, const Path& folder) {
    std::error_code pathError;
    std::error_code folderError;
    const Path relative =
        fs::weakly_canonical(path, pathError).lexically_relative(fs::canonical(folder, folderError));
    return !pathError && !folderError && !relative.empty() && *relative.begin() != "..";
}

Model attachExternalData(const Model& model, const Path& modelPath, const ExternalDataOptions& options,
                         Report& report) {
    std::error_code error;
    if (options.folder && !fs::is_directory(*options.folder, error)) {
        fail("the external data folder {} does not exist", quote(options.folder->string()));
    }
    Attacher attacher(modelPath, options);
    Model result = mapTensors(
        model, [&](const TensorPtr& tensor) { return tensor->external ? attacher.attach(*tensor) : tensor; });
    attacher.reportTo(report);
    return result;
}

}  // namespace scalpel
