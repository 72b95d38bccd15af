#pragma once

#include "core/base/error.h"
#include "core/io/external_data.h"

namespace scalpel {

struct LoadedModel {
    ModelPtr model;
    Report report;
};

// Both take the binary and the text form. The cost is that of the graph: weights stay where they are.
Result<LoadedModel> loadModel(const Path& path, const ExternalDataOptions& options = {});
Result<LoadedModel> loadModelFromBytes(std::string bytes, const ExternalDataOptions& options = {});

BlobPtr wholeFile(const Path& path);

}  // namespace scalpel
