#include "core/proof/shared_seeds.h"

#include <algorithm>

#include "core/analysis/foldability.h"

namespace scalpel {

std::vector<NodeRef> randomNodes(const Shapes& shapes) {
    std::vector<NodeRef> nodes;
    for (NodeRef node = 0; node < std::ssize(shapes.index->nodes()); ++node) {
        const IndexedNode& entry = shapes.index->node(node);
        if (entry.node->isStandard() && isRandom(shapes, entry)) nodes.push_back(node);
    }
    return nodes;
}

SeedNames shareSeeds(const Shapes& reference, const Shapes& later, const Pairing& pairing) {
    const ModelIndex& a = *reference.index;
    const ModelIndex& b = *later.index;
    std::vector<NodeRef> open = randomNodes(reference);
    const std::vector<NodeRef> drawing = randomNodes(later);
    SeedNames names;
    const auto shareWhere = [&](const auto& fits) {
        for (const NodeRef node : drawing) {
            if (names.contains(node)) continue;
            const auto found = std::ranges::find_if(open, [&](NodeRef old) {
                return a.node(old).node->op == b.node(node).node->op && fits(old, node);
            });
            if (found == open.end()) continue;
            names.emplace(node, seedNameOf(a, *found));
            open.erase(found);
        }
    };
    shareWhere([&](NodeRef old, NodeRef node) { return pairing.nodes[node] == old; });
    shareWhere([&](NodeRef old, NodeRef node) { return seedNameOf(a, old) == seedNameOf(b, node); });
    // The rest go by their order.
    shareWhere([](NodeRef, NodeRef) { return true; });
    return names;
}

}  // namespace scalpel
