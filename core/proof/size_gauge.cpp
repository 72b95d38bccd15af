#include "core/proof/size_gauge.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/analysis/labels.h"
#include "core/base/text.h"
#include "core/model/address.h"

namespace scalpel {
namespace {

constexpr size_t kMostDescribedBounds = 3;

std::vector<Number> smallNumbers(const TensorPtr& tensor) {
    return tensor ? readNumbers(*tensor, kMostFollowedElements).value_or(std::vector<Number>())
                  : std::vector<Number>();
}

std::vector<bool> unlessUniform(std::vector<bool> counts) {
    if (!std::ranges::contains(counts, true) || !std::ranges::contains(counts, false)) counts.clear();
    return counts;
}

// The statistics cover every visit but cannot tell the elements apart, and the values are of the first visit.
Number largestOf(const Observation& seen, const std::vector<bool>& counts) {
    const std::vector<Number> values = counts.empty() ? std::vector<Number>() : smallNumbers(seen.values);
    if (values.empty() || values.size() != counts.size()) return seen.statistics.maximum;
    Number largest = -INFINITY;
    Number largestFixed = -INFINITY;
    for (size_t i = 0; i < values.size(); ++i) {
        Number& known = counts[i] ? largest : largestFixed;
        known = std::max(known, values[i]);
    }
    return seen.statistics.maximum > largestFixed ? seen.statistics.maximum : largest;
}

// Those that bind rank above all others.
Number nearness(const SizeReading& reading) {
    if (!reading.largest) return -INFINITY;
    const Number share = *reading.largest / std::max<Number>(std::abs(reading.bound.value_or(0)), 1e-9L);
    return reading.binds ? std::max<Number>(share, 1) + 1 : std::min<Number>(share, 1);
}

}  // namespace

std::string describe(const SizeReading& reading) {
    const Number bound = reading.bound.value_or(0);
    const std::string subject = formatted("The bound of {} on {}", roughly(bound), quote(reading.address));
    if (!reading.largest) return subject + " was not tried: no run computed that tensor.";
    if (reading.binds && *reading.largest <= bound) return subject + " binds in a later round of its loop.";
    return formatted("{} {}: the inputs reach {}.", subject, reading.binds ? "binds" : "does not bind",
                     roughly(*reading.largest));
}

std::vector<std::string> describeBounds(std::span<const SizeReading> readings) {
    std::vector<SizeReading> bounds(readings.begin(), readings.end());
    std::erase_if(bounds, [](const SizeReading& reading) { return !reading.bound; });
    std::ranges::stable_sort(bounds, std::greater(), nearness);
    const size_t described = std::min(bounds.size(), kMostDescribedBounds);
    std::vector<std::string> sentences;
    for (const SizeReading& reading : std::span(bounds).first(described))
        sentences.push_back(describe(reading));
    const auto rest = std::span(bounds).subspan(described);
    if (rest.empty()) return sentences;
    const auto isUntried = [](const SizeReading& reading) { return !reading.largest; };
    sentences.push_back(formatted("Of {}, {} bind and {} were not tried.", counted(rest.size(), "more bound"),
                                  std::ranges::count_if(rest, &SizeReading::binds),
                                  std::ranges::count_if(rest, isUntried)));
    return sentences;
}

SizeGauge::SizeGauge(const Snapshot& snapshot, const Progress& progress) {
    const ModelIndex& index = snapshot.index();
    const Sizes& sizes = snapshot.sizes(progress);
    for (const UnboundedSize& size : sizes.unbounded) {
        std::vector<bool> counts;
        for (const Interval& element : sizes.ranges.intervals[size.tensor])
            counts.push_back(element.lacksCap());
        probes_.push_back({size.tensor, kNone, unlessUniform(counts)});
        readings_.push_back({addressOf(index, size.tensor)});
    }
    for (const Clamp& clamp : sizes.bounded) {
        std::vector<bool> counts;
        for (const Number limit : smallNumbers(index.constant(clamp.limit)))
            counts.push_back(limit == clamp.bound);
        probes_.push_back({clamp.tensor, clamp.result, unlessUniform(counts)});
        readings_.push_back({addressOf(index, clamp.tensor), clamp.bound});
    }
}

void SizeGauge::addTo(Watch& watch) const {
    for (const Probe& probe : probes_) {
        watch.forValues.push_back(probe.tensor);
        if (probe.clamped != kNone) watch.forStatistics.push_back(probe.clamped);
    }
}

void SizeGauge::read(const RunRecord& observed) {
    for (auto [probe, reading] : std::views::zip(probes_, readings_)) {
        const auto seen = observed.seen.find(probe.tensor);
        if (seen == observed.seen.end() || seen->second.statistics.count == 0) continue;
        const Statistics& before = seen->second.statistics;
        const Number largest = largestOf(seen->second, probe.counts);
        reading.largest = std::max(reading.largest.value_or(largest), largest);
        if (!reading.bound) continue;
        reading.binds |= largest > *reading.bound;
        // In a loop, a fixed element may hide the size from the statistics, but not that the Min lowered it.
        const auto after = observed.seen.find(probe.clamped);
        if (!probe.counts.empty() && after != observed.seen.end() &&
            after->second.statistics.count == before.count)
            reading.binds |= after->second.statistics.mean < before.mean;
    }
}

}  // namespace scalpel
