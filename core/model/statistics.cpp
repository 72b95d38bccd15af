#include "core/model/statistics.h"

#include <algorithm>
#include <cmath>

#include "core/model/tensor_coding.h"

namespace scalpel {

Statistics statisticsOf(const Tensor& tensor, const Progress& progress) {
    const NumberReader reader(tensor);
    Statistics result{.count = reader.count(), .minimum = INFINITY, .maximum = -INFINITY};
    reader.forEachPiece([&](uint64_t first, std::span<const Number> piece) {
        progress.report(first, 2 * reader.count());
        for (const Number value : piece) {
            if (!std::isfinite(value)) {
                ++(std::isnan(value) ? result.nans : result.infinities);
                continue;
            }
            if (value == 0) ++result.zeros;
            result.minimum = std::min(result.minimum, value);
            result.maximum = std::max(result.maximum, value);
            result.mean += value;
        }
    });
    if (result.finite() == 0) result.minimum = result.maximum = 0;
    result.mean /= std::max<uint64_t>(result.finite(), 1);
    return result;
}

std::vector<uint64_t> histogramOf(const Tensor& tensor, const Statistics& statistics, size_t bins,
                                  const Progress& progress) {
    if (statistics.finite() == 0) return {};
    const NumberReader reader(tensor);
    const Number span = statistics.maximum - statistics.minimum + (isFloat(reader.element()) ? 0 : 1);
    if (span == 0 || (!isFloat(reader.element()) && span < bins))
        bins = std::max<size_t>(static_cast<size_t>(span), 1);
    std::vector<uint64_t> counts(bins);
    const Number scale = span == 0 ? 0 : bins / span;
    reader.forEachPiece([&](uint64_t first, std::span<const Number> piece) {
        progress.report(reader.count() + first, 2 * reader.count());
        for (const Number value : piece) {
            if (std::isfinite(value))
                ++counts[std::min(
                    static_cast<size_t>(static_cast<double>((value - statistics.minimum) * scale)),
                    bins - 1)];
        }
    });
    return counts;
}

}  // namespace scalpel
