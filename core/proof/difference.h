#pragma once

#include <map>

#include "core/runtime/run.h"

namespace scalpel {

// A value is right if it is within atol + rtol·|reference|. With `minSnr`, a tensor of floats is judged
// as a whole instead.
struct Tolerance {
    // By the name of an output, in which * stands for any text.
    using ByOutput = std::map<std::string, double>;

    double rtol = 1e-4;
    double atol = 1e-4;
    ByOutput ownRtols;
    ByOutput ownAtols;
    std::optional<double> minSnr;  // In dB.

    Tolerance of(std::string_view output) const;
};

inline const Tolerance kHalfTolerance{1e-2, 1e-2};
inline const Tolerance kCoarseTolerance{.minSnr = 20};  // For BF16 and for quantised models.

// "rtol 0.0001, atol 1e-05 (0.001 for 'logits')"
std::string describe(const Tolerance& tolerance);

double parseTolerance(std::string_view text);
double parseDecibels(std::string_view text);

struct Difference {
    enum class Verdict : uint8_t { Same, Different, NotCompared };

    Verdict verdict = Verdict::NotCompared;
    std::string remark;  // Why it was not compared, or what the numbers do not tell.
    bool hasNumbers = false;
    double absolute = 0;  // The largest, of the values that are finite on both sides.
    double relative = 0;  // The same, as a share of the reference's largest magnitude.
    double cosine = 1;
    uint64_t mismatches = 0;
    uint64_t lonelyNonFinite = 0;
    double signal = 0;  // The sums of the squares of the reference and of the error, over all inputs.
    double noise = 0;

    double snr() const;  // In dB. Infinite without noise.

    // The errors leave out what went wrong: the shape, or an overflow, even of only some values.
    bool isBeyondMeasure() const {
        return verdict == Verdict::Different && (!hasNumbers || lonelyNonFinite > 0);
    }
};

std::string_view toString(Difference::Verdict verdict);

// "absolute error 0.003, relative 2e-05, cosine 0.999999; 12 values are out of tolerance"
std::string describe(const Difference& difference);

// A NaN equals a NaN, but a result that has nothing else has not been compared.
Difference measureDifference(const Datum& reference, const Datum& other, const Tolerance& tolerance);

// Of the same output on several inputs.
Difference worse(const Difference& a, const Difference& b, const Tolerance& tolerance);

}  // namespace scalpel
