#include "core/proof/difference.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/model/selectors.h"
#include "core/model/tensor_coding.h"

namespace scalpel {
namespace {

using Verdict = Difference::Verdict;

struct Sums {
    uint64_t compared = 0;
    uint64_t mismatches = 0;
    uint64_t sharedNans = 0;
    uint64_t lonelyNonFinite = 0;
    Number absolute = 0;
    Number largest = 0;
    Number dot = 0;
    Number referenceSquares = 0;
    Number otherSquares = 0;
    Number errorSquares = 0;

    void add(Number x, Number y, const Tolerance& tolerance) {
        if (!std::isfinite(x) || !std::isfinite(y)) {
            ++(std::isnan(x) && std::isnan(y) ? sharedNans : x == y ? compared : lonelyNonFinite);
            return;
        }
        ++compared;
        const Number error = std::abs(x - y);
        if (!tolerance.minSnr && error > tolerance.atol + tolerance.rtol * std::abs(x)) ++mismatches;
        absolute = std::max(absolute, error);
        largest = std::max(largest, std::abs(x));
        dot += x * y;
        referenceSquares += x * x;
        otherSquares += y * y;
        errorSquares += error * error;
    }

    void add(const Tensor& reference, const Tensor& other, Tolerance tolerance) {
        compared += reference.strings.size();
        for (size_t i = 0; i < reference.strings.size(); ++i)
            mismatches += reference.strings[i] == other.strings.at(i) ? 0 : 1;
        const NumberReader first(reference);
        const NumberReader second(other);
        // Whole numbers are indices and counts, where near is not enough.
        if (!isFloat(first.element()) && !isFloat(second.element())) tolerance = {0, 0};
        first.forEachPiece([&](uint64_t start, std::span<const Number> piece) {
            const std::vector<Number> others = second.read(start, piece.size());
            for (size_t i = 0; i < piece.size(); ++i) add(piece[i], others.at(i), tolerance);
        });
    }
};

Difference judged(Difference difference, const Tolerance& tolerance) {
    const bool isNoisy = tolerance.minSnr && difference.snr() < *tolerance.minSnr;
    const bool isRight = difference.mismatches + difference.lonelyNonFinite == 0 && !isNoisy;
    difference.verdict = isRight ? Verdict::Same : Verdict::Different;
    return difference;
}

}  // namespace

Tolerance Tolerance::of(std::string_view output) const {
    const auto choose = [&](const ByOutput& own, double common) {
        if (const auto exact = own.find(std::string(output)); exact != own.end()) return exact->second;
        const auto match =
            std::ranges::find_if(own, [&](const auto& entry) { return matchesPattern(entry.first, output); });
        return match == own.end() ? common : match->second;
    };
    return {choose(ownRtols, rtol), choose(ownAtols, atol), {}, {}, minSnr};
}

std::string describe(const Tolerance& tolerance) {
    if (tolerance.minSnr) return formatted("a signal-to-noise ratio of {:g} dB", *tolerance.minSnr);
    const auto list = [](double common, const Tolerance::ByOutput& own) {
        std::string text = formatted("{:g}", common);
        for (const auto& [output, value] : own) text += formatted(" ({:g} for {})", value, quote(output));
        return text;
    };
    return formatted("rtol {}, atol {}", list(tolerance.rtol, tolerance.ownRtols),
                     list(tolerance.atol, tolerance.ownAtols));
}

double parseTolerance(std::string_view text) {
    const Number number = parseNumber(trim(text)).value_or(-1);
    if (number < 0 || !std::isfinite(number))
        fail("A tolerance is a number from 0 up, such as 1e-3, not {}.", quote(text));
    return static_cast<double>(number);
}

double parseDecibels(std::string_view text) {
    constexpr Number kMost = 200;
    const Number number = parseNumber(trim(text)).value_or(-1);
    if (number >= 0 && number <= kMost) return static_cast<double>(number);
    fail("A signal-to-noise ratio is a number of decibels from 0 to {}, such as 30, not {}.", kMost,
         quote(text));
}

double Difference::snr() const {
    return noise == 0 ? INFINITY : 10 * std::log10(signal / noise);
}

std::string_view toString(Verdict verdict) {
    return verdict == Verdict::Same ? "match" : verdict == Verdict::Different ? "differ" : "not compared";
}

std::string describe(const Difference& difference) {
    if (!difference.hasNumbers) return difference.remark;
    std::string text = formatted("absolute error {:.3g}, relative {:.3g}, cosine {:.6f}", difference.absolute,
                                 difference.relative, difference.cosine);
    if (std::isfinite(difference.snr())) text += formatted(", SNR {:.1f} dB", difference.snr());
    if (difference.mismatches > 0)
        text += formatted("; {} out of tolerance", counted(difference.mismatches, "value"));
    return difference.remark.empty() ? text : text + "; " + difference.remark;
}

Difference measureDifference(const Datum& reference, const Datum& other, const Tolerance& tolerance) {
    if (reference.isSequence != other.isSequence || reference.tensors.size() != other.tensors.size())
        return {Verdict::Different,
                formatted("it has {} in place of {}", counted(other.tensors.size(), "tensor"),
                          reference.tensors.size())};
    Sums sums;
    std::string remark;
    for (size_t i = 0; i < reference.tensors.size(); ++i) {
        const Tensor& x = *reference.tensors[i];
        const Tensor& y = *other.tensors[i];
        const bool areBothFloats = isFloat(x.element) && isFloat(y.element);
        if (x.dims != y.dims || (x.element != y.element && !areBothFloats))
            return {Verdict::Different,
                    formatted("it is {} in place of {}", toString(y.type()), toString(x.type()))};
        if (x.element != y.element)
            remark = formatted("it is {} in place of {}", toString(y.element), toString(x.element));
        sums.add(x, y, tolerance);
    }
    if (sums.compared + sums.lonelyNonFinite == 0)
        return {Verdict::NotCompared, sums.sharedNans > 0 ? "both are all NaN" : "both are empty"};
    if (sums.sharedNans > 0) remark = formatted("{} NaN in both", counted(sums.sharedNans, "value"));
    if (sums.lonelyNonFinite > 0)
        remark = formatted("{} NaN or infinite on one side only", counted(sums.lonelyNonFinite, "value"));
    const Number norms = std::sqrt(sums.referenceSquares) * std::sqrt(sums.otherSquares);
    const bool isExact = sums.absolute == 0;
    Number cosine = isExact ? 1 : 0;
    if (norms > 0) cosine = sums.dot / norms;
    return judged({.verdict = Verdict::Same,
                   .remark = remark,
                   .hasNumbers = sums.compared > 0,
                   .absolute = static_cast<double>(sums.absolute),
                   .relative = isExact ? 0 : static_cast<double>(sums.absolute / sums.largest),
                   .cosine = static_cast<double>(cosine),
                   .mismatches = sums.mismatches,
                   .lonelyNonFinite = sums.lonelyNonFinite,
                   .signal = static_cast<double>(sums.referenceSquares),
                   .noise = static_cast<double>(sums.errorSquares)},
                  tolerance);
}

Difference worse(const Difference& a, const Difference& b, const Tolerance& tolerance) {
    const auto badness = [](const Difference& d) {
        return std::tuple(d.verdict == Verdict::Different, d.verdict == Verdict::Same, d.isBeyondMeasure(),
                          d.absolute);
    };
    Difference worst = badness(b) > badness(a) ? b : a;
    worst.signal = a.signal + b.signal;
    worst.noise = a.noise + b.noise;
    if (!worst.hasNumbers) return worst;
    if (tolerance.minSnr) worst.mismatches = std::max(a.mismatches, b.mismatches);
    return judged(worst, tolerance);
}

}  // namespace scalpel
