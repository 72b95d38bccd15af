#pragma once

#include "core/rewrite/certain_shapes.h"

// A rule sees one place at a time, so each layer gets its own constants and its own mask. These tidy up
// afterwards. They commit, and touch only what has come since `before`.

namespace scalpel {

// Keeps one of each set of equal constants and nodes.
void shareNewParts(Draft& draft, CertainShapes& shapes, const ModelIndex& before);

// Computes the nodes that depend only on constants and known dimensions.
void foldNewNodes(Draft& draft, const ModelIndex& before);

}  // namespace scalpel
