#pragma once

#include "core/edit/decompose/writer.h"

namespace scalpel::opset {

struct Decomposition {
    std::string_view name;  // "Gelu", or "com.microsoft.Gelu".
    // Returns the tensors that stand for the node's outputs. A failure's message is a clause.
    Names (*write)(Writer&);
};

// Each is a file of this folder.
std::vector<Decomposition> activationDecompositions();
std::vector<Decomposition> attentionDecompositions();
std::vector<Decomposition> einsumDecompositions();
std::vector<Decomposition> groupQueryDecompositions();
std::vector<Decomposition> matrixDecompositions();
std::vector<Decomposition> microsoftAttentionDecompositions();
std::vector<Decomposition> movementDecompositions();
std::vector<Decomposition> normalisationDecompositions();
std::vector<Decomposition> rotaryDecompositions();

// For all other operators that ONNX defines by a function.
Names writeFunctionBody(Writer& writer);

// "Gelu", or "com.microsoft.Gelu".
std::string qualifiedName(const Node& node);

bool canDecompose(const Node& node);
StringList decomposableOperators();  // Sorted.

// Dissolves the node into simpler ones.
void decomposeNode(Site& site);

}  // namespace scalpel::opset
