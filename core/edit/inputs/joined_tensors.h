#pragma once

#include "core/model/tensor.h"

namespace scalpel {

// One after the other, along the first axis.
TensorPtr stacked(const Tensor& first, const Tensor& second);

// Whether they are equal, but for rounding.
bool isAlike(const Tensor& got, const Tensor& wanted);

// Along the axis that doubles: all of one and then all of the other, or also taking turns in equal runs.
enum class Joining : uint8_t { SideBySide, Interleaved };

// Whether `both` is the two others joined along some axis, but for rounding. If it has their shape, it has no
// batch, and must be like each of them.
bool isJoined(const Tensor& both, const Tensor& first, const Tensor& second, Joining joining);

}  // namespace scalpel
