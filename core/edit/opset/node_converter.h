#pragma once

#include "core/edit/opset/replacement.h"

namespace scalpel {

// Rewrites the nodes of a draft, one at a time.
class NodeConverter {
public:
    NodeConverter(Draft& draft, std::shared_ptr<const Shapes> shapes);

    // These fail with a clause such as "opset 13 has no such operator".
    void convert(NodeRef ref, int64_t target);
    void decompose(NodeRef ref);

    // Does one of those to each node, and warns of what had to be assumed. Fails with all nodes that cannot
    // be `done`, as in "converted to opset 13".
    void forEach(std::span<const NodeRef> nodes, std::string_view done,
                 const std::function<void(NodeRef)>& work);

    const std::map<std::string, size_t>& decomposed() const { return context_.decomposed; }

private:
    void reportWarnings();

    opset::Context context_;
};

}  // namespace scalpel
