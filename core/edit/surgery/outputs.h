#pragma once

#include "core/model/index.h"

namespace scalpel {

// Why a tensor cannot be an output of the model, if it cannot.
std::optional<std::string> whyNotAnOutput(const ModelIndex& index, ValueRef tensor);

}  // namespace scalpel
