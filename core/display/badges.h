#pragma once

#include "core/display/diagram.h"

namespace scalpel {

using Badges = std::unordered_map<NodeRef, std::vector<Row>>;

// The rows that call attention to a node: unbounded sizes, bounds, FP32, and inputs that do not fit.
Badges findBadges(const Shapes& shapes, const Sizes& sizes);

// One row for each kind of badge that these nodes have, such as "3 unbounded".
std::vector<Row> summariseBadges(const Badges& badges, std::span<const NodeRef> nodes);

}  // namespace scalpel
