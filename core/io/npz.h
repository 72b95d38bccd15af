#pragma once

#include "core/model/tensor.h"

// A zip archive of .npy files. Each tensor has the name of its member.

namespace scalpel {

std::vector<TensorPtr> readNpz(const Path& path);
void writeNpz(std::span<const TensorPtr> tensors, const Path& path);

}  // namespace scalpel
