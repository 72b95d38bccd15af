#pragma once

#include "core/model/index.h"
#include "core/model/tensor_values.h"

namespace scalpel {

// The doc string of every node that a bound inserts. Saved models carry it, so it must never change.
inline constexpr std::string_view kClampDoc = "onnx-scalpel: upper bound";

// A bound of ours, as found in a model: Min(tensor, limit). Where Min takes no integers it is
// Where(Less(tensor, limit), tensor, limit), and below opset 9 a Min between two Casts.
struct Clamp {
    ValueRef tensor = kNone;
    ValueRef limit = kNone;
    ValueRef result = kNone;
    NodeRef node = kNone;          // The Min or the Where.
    std::vector<NodeRef> helpers;  // The Less or the Casts.
    Number bound = 0;
};

std::vector<Clamp> findClamps(const ModelIndex& index);

}  // namespace scalpel
