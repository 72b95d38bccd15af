#pragma once

#include "core/edit/fuse/fuser.h"

// The means and variances that a normalisation is made of.

namespace scalpel {

struct Mean {
    const IndexedNode* entry = nullptr;  // The reduction.
    ValueRef input = kNone;
    ValueRef result = kNone;
    Integers axes;      // Counted from the back, and sorted.
    Number factor = 1;  // That makes a mean of the result, which may be a sum.

    Polynomial value() const { return Polynomial::of(result) * factor; }
    bool isOverLastAxes() const { return axes.front() == -std::ssize(axes); }
};

// Those that broadcast against their input: they have kept the reduced axes, or got them back.
std::vector<Mean> meansAmong(Fuser& f, std::span<const ValueRef> values);

// A mean of squares or a variance, and its sum with epsilon.
struct Dispersion {
    Mean mean;                   // Of the squares.
    std::optional<Mean> centre;  // Of a variance.
    ValueRef shifted = kNone;
    float epsilon = 0;

    Polynomial inverseRoot() const { return Polynomial::of(shifted).power(-0.5).value_or(0); }
};

// Those whose root feeds the fuser's root.
std::vector<Dispersion> findDispersions(Fuser& f);

}  // namespace scalpel
