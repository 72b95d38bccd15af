#pragma once

#include "core/model/blob.h"

namespace scalpel {

// If the file is a known thing other than an ONNX model, a clause that says what: "it is a Git LFS pointer…".
std::optional<std::string> recogniseForeignFile(const BlobPtr& source);

// The same for a folder, as whole sentences that point to the models in it.
std::string explainFolder(const Path& folder);

bool isLfsPointer(std::string_view head);

}  // namespace scalpel
