#pragma once

#include <unordered_map>

#include "core/model/model.h"

namespace scalpel {

using Renames = std::unordered_map<std::string, std::string>;

void rename(std::string& name, const Renames& renames);

// The node's inputs and outputs, and what its subgraphs capture.
Node renamed(Node node, const Renames& renames);

}  // namespace scalpel
