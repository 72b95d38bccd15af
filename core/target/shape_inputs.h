#pragma once

#include "core/analysis/shapes/shapes.h"

namespace scalpel {

// TensorRT works out on the host whatever feeds a shape, as far back as its operators allow. These are the
// model's inputs that it thereby reaches, each with a node whose shape depends on the input's values.
std::map<ValueRef, NodeRef> findShapeInputs(const Shapes& shapes);

}  // namespace scalpel
