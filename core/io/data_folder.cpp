#include "core/io/data_folder.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/io/load.h"
#include "core/io/text_form.h"
#include "core/model/tensor_walk.h"

namespace scalpel {
namespace {

namespace fs = std::filesystem;

std::set<std::string> locationsIn(const Path& modelFile) {
    const auto loaded = loadModel(modelFile, {.ignore = true});
    return loaded ? dataLocations(*loaded->model) : std::set<std::string>();
}

Path resolved(const Path& path) {
    std::error_code error;
    return fs::weakly_canonical(path, error);
}

// Also finds backups such as model.onnx.bak.
bool mayBeModel(const Path& file) {
    const std::string name = lowercase(file.filename().string());
    return (name.contains(".onnx") && !name.ends_with("data")) || name.ends_with(".pb");
}

}  // namespace

std::set<std::string> dataLocations(const Model& model) {
    std::set<std::string> locations;
    for (const TensorPtr& tensor : allTensors(model)) {
        if (tensor->external)
            locations.insert(Path(tensor->external->location()).lexically_normal().string());
    }
    return locations;
}

DataFolder::DataFolder(Path target)
    : target_(std::move(target)), folder_(folderOf(target_)), targetLocations_(locationsIn(target_)) {}

// The folder may be copied to a disk that ignores case.
void DataFolder::reserve(const std::string& name) {
    claimed_.insert(lowercase(name));
}

bool DataFolder::targetUses(const std::string& location) const {
    return targetLocations_.contains(Path(location).lexically_normal().string());
}

std::optional<Access> DataFolder::accessForData() const {
    std::optional<Access> access = accessOf(target_);
    if (!access) return std::nullopt;
    const Path linkedFolder = resolved(target_).parent_path();
    for (const std::string& location : targetLocations_) {
        std::optional<Access> old = accessOf(folder_ / location);
        if (!old) old = accessOf(linkedFolder / location);
        if (old) access->narrowTo(*old);
    }
    return access;
}

bool DataFolder::anotherModelUses(const Path& file) {
    if (!usedByOthers_) {
        usedByOthers_.emplace();
        std::error_code error;
        for (const auto& entry : fs::directory_iterator(folder_, error)) {
            if (entry.path().filename() == target_.filename() || !mayBeModel(entry.path())) continue;
            usedByOthers_->insert(resolved(entry.path()));
            for (const std::string& location : locationsIn(entry.path())) {
                usedByOthers_->insert(resolved(folder_ / location));
            }
        }
    }
    return usedByOthers_->contains(resolved(file));
}

bool DataFolder::isFree(const std::string& name) {
    if (claimed_.contains(lowercase(name)) || name == target_.filename() || targetUses(name)) return false;
    if (!stampOf(folder_ / name)) return true;
    std::error_code error;
    return fs::is_regular_file(fs::symlink_status(folder_ / name, error)) &&
           !anotherModelUses(folder_ / name) && !isProtected(folder_ / name);
}

bool DataFolder::isProtected(const Path& file) const {
    const std::optional<FileStamp> stamp = stampOf(file);
    return stamp &&
           std::ranges::any_of(protected_, [&](const FileStamp& other) { return other.sameFile(*stamp); });
}

std::string DataFolder::claim(const std::string& wanted) {
    const std::string extension = Path(wanted).extension().string();
    std::string name = wanted;
    for (int number = 1; !isFree(name); ++number) {
        name = formatted("{}.{}{}", wanted.substr(0, wanted.size() - extension.size()), number, extension);
    }
    reserve(name);
    return name;
}

std::vector<std::string> DataFolder::removeOrphans(const std::set<std::string>& stillUsed,
                                                   bool sparesProtected) {
    const auto isNamedAfterTarget = [&](const std::string& name) {
        return name.starts_with(target_.filename().string()) || Path(name).stem() == target_.stem();
    };
    std::vector<std::string> removed;
    for (const std::string& location : targetLocations_) {
        if (stillUsed.contains(location) || location.contains('/') || location == target_.filename())
            continue;
        if (!isNamedAfterTarget(location) || anotherModelUses(folder_ / location)) continue;
        if (sparesProtected && isProtected(folder_ / location)) continue;
        std::error_code error;
        if (fs::remove(folder_ / location, error)) removed.push_back(location);
    }
    return removed;
}

}  // namespace scalpel
