#pragma once

#include "core/analysis/shapes/shapes.h"
#include "core/analysis/sizes/clamp.h"
#include "core/model/statistics.h"

// Short printable texts for the parts of a model.

namespace scalpel {

// A small tensor's values, or else its shape.
std::string summarise(const Tensor& tensor);

// With up to `most` entries of a list.
std::string summarise(const Attribute& attribute, size_t most);

// "768 values from -0.2 to 0.31, mean 0.002. No NaN."
std::string summarise(const Statistics& statistics);

// To four digits, or exactly if it is whole.
std::string roughly(Number value);

// What to write on an edge: the shape, or as much of the type as is known.
std::string edgeLabel(const Type& type);

// Shortens the names in such a label first, so that every dimension stays in view.
std::string elideShape(const std::string& label, size_t length);

// "Conv", "com.microsoft.Attention"
std::string qualifiedOp(const Node& node);

// What to call a node: its name, or its first output if it has none. Not yet printable, so that it can be
// copied.
std::string_view nodeLabel(const Node& node);

std::string formatBound(const Shapes& shapes, const Clamp& clamp);

// "opset 17", "opset 17, com.microsoft 1"
std::string describeOpsets(std::span<const Opset> opsets);

}  // namespace scalpel
