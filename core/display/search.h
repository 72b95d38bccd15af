#pragma once

#include "core/analysis/shapes/shapes.h"

namespace scalpel {

// A node or a tensor.
struct Match {
    NodeRef node = kNone;
    ValueRef value = kNone;

    auto operator<=>(const Match&) const = default;
};

// Finds nodes and tensors in every graph by name, operator, type or shape.
class SearchIndex {
public:
    explicit SearchIndex(const Shapes& shapes);

    // Case-blind, and every word must occur. Exact names and operators come first, and then the names that
    // end in the query. An x may stand for ×.
    std::vector<Match> find(std::string_view query) const;

private:
    struct Entry {
        Match match;
        std::string text;  // Fields between newlines.
    };
    std::vector<Entry> entries_;
};

}  // namespace scalpel
