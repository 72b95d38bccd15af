#pragma once

#include <map>
#include <set>

#include "core/model/index.h"
#include "core/runtime/run.h"

namespace scalpel {

struct ValueRange {
    double low = 0;
    double high = 1;
};

// "[0, 255]". The brackets may be left out.
ValueRange parseRange(std::string_view text);

struct SampleOptions {
    uint64_t seed = 0;
    bool isNormal =
        false;  // With a range, that is three standard deviations to each side, and cut off there.
    std::map<std::string, ValueRange> ranges;   // By input, or under the empty name for all.
    std::set<std::string> omitted;              // The inputs that get their values from elsewhere.
    std::map<std::string, int64_t> dimensions;  // By symbol. The others get a size that is likely to work.
    // By input, in whose name * stands for any text. They set the sizes of the symbols too.
    std::vector<std::pair<std::string, std::vector<int64_t>>> shapes;
    // For a model of sound. An open last dimension gets this size, and every other open one gets 1.
    std::optional<int64_t> windowLength;
    bool isPadded = false;  // Whether masks and lengths leave out the last quarter.
};

// Seeded random values for the inputs that a caller must feed. Floats lie between 0 and 1, and so do
// integers, since those are often indices. Masks are all ones. What is `given` stays, and sets the sizes of
// its symbols.
Data sampleInputs(const ModelIndex& index, const SampleOptions& options, const Data& given = {});

// The size that each symbol of the inputs gets.
std::map<std::string, int64_t> sampleDimensions(const ModelIndex& index, const SampleOptions& options);

}  // namespace scalpel
