#pragma once

#include <string>
#include <vector>

// One small problem for Graphviz. It holds numbers only, so no text from a model ever reaches it.

namespace scalpel::layout {

struct DotRequest {
    struct Node {
        int32_t row;
        int32_t width;  // With its margins.
    };
    // Down to the next row, or within a row to fix an order from left to right.
    struct Edge {
        int32_t from;
        int32_t to;
        int32_t weight;
    };

    std::vector<Node> nodes;
    std::vector<Edge> edges;
};

std::string encodeRequest(const DotRequest& request);

// The middle of each node.
std::vector<int32_t> decodeReply(const std::string& reply);

}  // namespace scalpel::layout
