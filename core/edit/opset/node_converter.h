#pragma once

#include "core/edit/draft.h"

namespace scalpel {

// ONNX's converter rebuilds a whole model, and loses what it has no place for. So it is given one node at a
// time, which also tells which node it is that cannot be converted. Repeated layers ask once.
class NodeConverter {
public:
    NodeConverter(Draft& draft, int64_t target) : draft_(draft), target_(target) {}

    // Fails with a clause such as "opset 13 has no such operator".
    void convert(NodeRef ref);

    // A nearest Resize of opset 10 rounds one way when it enlarges, and the other when it shrinks.
    std::vector<std::string> assumedToEnlarge;

private:
    void splice(NodeRef ref, const Graph& converted);

    Draft& draft_;
    int64_t target_;
    std::unordered_map<std::string, Result<GraphPtr>> answers_;
};

}  // namespace scalpel
