#pragma once

#include "core/io/data_folder.h"
#include "core/io/save.h"
#include "core/io/wire_writer.h"

namespace scalpel {

// Decides where each weight of a save goes. Nothing is written here.
struct StoragePlan {
    struct DataFile {
        std::string name;
        wire::Rope contents;
    };

    Model model;  // With its tensors' references as they will be written.
    std::vector<DataFile> newFiles;
    std::vector<std::pair<BlobPtr, ExternalData>> placed;  // By the source's blob.
};

StoragePlan planStorage(const Model& model, const Path& target, const SaveOptions& options,
                        DataFolder& folder, Report& report);

// Fails if a weight is not available.
Model withInlineData(const Model& model);

}  // namespace scalpel
