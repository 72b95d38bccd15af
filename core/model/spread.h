#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

namespace scalpel {

// How the float32 values of a tensor are spread. Two of them merge without loss, and the result is no larger
// for more values.
struct Spread {
    // The floats that share their sign, their exponent and five more bits. That is 3% of their size at most.
    struct Bin {
        uint64_t key = 0;
        uint64_t count = 0;

        float inner() const;  // The edge that is nearer to zero.
        float outer() const;
    };

    float low = INFINITY;
    float high = -INFINITY;
    bool isFinite = true;   // If not, the rest means nothing.
    std::vector<Bin> bins;  // By key, and only if they were asked for. Key 0 also has all that is tiny.

    bool isEmpty() const { return isFinite && low > high; }
    void merge(const Spread& other);
};

Spread spreadOf(std::span<const float> values, bool wantsBins);

}  // namespace scalpel
