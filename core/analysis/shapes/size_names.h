#pragma once

#include <set>

#include "core/analysis/shapes/shapes.h"

namespace scalpel {

// Gives a symbol to each size that the data decides: what a NonZero finds, a NonMaxSuppression keeps, a Loop
// collects, or a tensor's value says. What follows from those then has formulas. They are for showing, and
// are never saved.
class SizeNames {
public:
    explicit SizeNames(const Shapes& shapes);

    Type type(ValueRef value) const;

    // "nonzero1 is the number of elements that NonZero 'a' finds", for each symbol in the value's shape.
    std::vector<std::string> explain(ValueRef value) const;

private:
    struct Source {
        ValueRef value = kNone;  // Whose dimension or element it is.
        bool isDimension = false;
        std::string name;  // Once a shape has it.
    };

    bool decidesSizes(const IndexedNode& entry) const;
    void noteSources(ValueRef value);
    std::string freshName(const Source& source);

    const Shapes& shapes_;
    std::unordered_map<std::string, Source> sources_;  // By the text of the unknown.
    std::set<std::string> taken_;
    std::map<std::string, int> counts_;
};

}  // namespace scalpel
