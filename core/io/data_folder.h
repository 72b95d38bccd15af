#pragma once

#include <set>

#include "core/model/model.h"
#include "core/os/access.h"

namespace scalpel {

// The data files that the model refers to, in normal form.
std::set<std::string> dataLocations(const Model& model);

// What a save must know about its target's folder: which files the models there depend on.
class DataFolder {
public:
    explicit DataFolder(Path target);

    const Path& path() const { return folder_; }

    // Whether the model that is now at the target reads that file.
    bool targetUses(const std::string& location) const;

    // Of the model that is now at the target, narrowed to that of its data. Nothing if there is no model.
    std::optional<Access> accessForData() const;

    // Keep claim() away from a name, and from a file.
    void reserve(const std::string& name);
    void protect(const FileStamp& file) { protected_.push_back(file); }

    // `wanted`, or else a numbered variant, such that writing to it breaks no model.
    std::string claim(const std::string& wanted);

    // After the save: removes the replaced model's data files that were named after it and that no model in
    // the folder reads any more. Returns their names.
    std::vector<std::string> removeOrphans(const std::set<std::string>& stillUsed, bool sparesProtected);

private:
    bool anotherModelUses(const Path& file);
    bool isProtected(const Path& file) const;
    bool isFree(const std::string& name);

    Path target_;
    Path folder_;
    std::vector<FileStamp> protected_;
    std::set<std::string> claimed_;
    std::set<std::string> targetLocations_;
    std::optional<std::set<Path>> usedByOthers_;
};

}  // namespace scalpel
