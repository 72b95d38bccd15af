#pragma once

#include "core/edit/opset/replacement.h"

namespace scalpel {

// Rewrites the nodes of a draft for another standard opset, one at a time.
class NodeConverter {
public:
    NodeConverter(Draft& draft, int64_t target);

    // Fails with a clause such as "opset 13 has no such operator".
    void convert(NodeRef ref);

    // What had to be assumed so far.
    std::vector<std::string> warnings() const;

private:
    opset::Context context_;
};

}  // namespace scalpel
