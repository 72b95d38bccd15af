#pragma once

#include <unordered_map>

#include "core/analysis/shapes/fact.h"
#include "core/worker/workers.h"

namespace scalpel {

// Asks ONNX, and for its own operators ONNX Runtime, what one node gives. Both run in a worker, so a node
// that crashes them costs only that node's shapes. Symbols are renamed by order of appearance, and so the
// repeated layers of a model ask once.
class OperatorTypes {
public:
    explicit OperatorTypes(Workers& workers) : workers_(workers) {}

    struct Answer {
        std::vector<Type> types;
        Exprs symbols;  // A dimension named "3" in `types` is symbols[3].
        std::string problem;
    };

    Answer infer(const Operands& in, std::span<const Opset> opsets, const Progress& progress);

private:
    struct Reply {
        std::vector<Type> types;
        std::string problem;
    };

    Reply ask(Model question, const Progress& progress);

    Workers& workers_;
    std::unordered_map<std::string, Reply> replies_;
};

}  // namespace scalpel
