#pragma once

#include "core/analysis/shapes/operator_types.h"

namespace scalpel {

struct NodeFacts {
    std::vector<Fact> outputs;
    std::string problem;
};

// For a node without subgraphs: ONNX's answer, completed by our rules. The ids of new unknowns start with
// `id`.
NodeFacts inferNode(const Operands& in, std::span<const Opset> opsets, const std::string& id,
                    OperatorTypes& types, const Progress& progress);

// Gives the elements of a small integer tensor names, so that n+5 minus n is known to be 5.
void nameUnknownValues(Fact& fact, const std::string& id);

}  // namespace scalpel
