#include "core/proof/latency.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/io/encode.h"
#include "core/io/storage_plan.h"
#include "core/rewrite/emulation.h"

namespace scalpel {

std::vector<double> timeRuns(Recorder& recorder, const Data& feed) {
    constexpr size_t kMostRuns = 15;
    constexpr std::chrono::milliseconds kLongest{500};
    recorder.requireRun(feed);
    std::vector<double> times;
    for (const auto end = std::chrono::steady_clock::now() + kLongest;
         times.empty() || (times.size() < kMostRuns && std::chrono::steady_clock::now() < end);)
        times.push_back(static_cast<double>(recorder.requireRun(feed).nanoseconds) / 1000);
    return times;
}

double medianOf(std::vector<double> values) {
    std::ranges::sort(values);
    return values.empty() ? 0 : values[values.size() / 2];
}

ModelCost costOf(const SnapshotPtr& snapshot, std::span<const Data> feeds, const Provider& provider,
                 const Progress& progress) {
    ModelCost cost{
        attempt([&] { return encodeModel(withInlineData(*snapshot->model())).size(); }).value_or(0)};
    // The time of an emulation would say nothing.
    if (feeds.empty() || (provider.name.empty() && computesInBFloat16(snapshot->shapes(progress))))
        return cost;
    Recorder recorder(snapshot, {}, progress, {},
                      {.optimisation = SessionOptions::Optimisation::All,
                       .provider = provider,
                       .tuning = SessionOptions::Tuning::Fastest});
    const Result<double> each = attempt([&] { return medianOf(timeRuns(recorder, feeds.front())); });
    progress.throwIfCancelled();
    if (each) cost.microseconds = *each * static_cast<double>(feeds.size());
    return cost;
}

std::string formatMicroseconds(double microseconds) {
    if (microseconds < 999.5) return formatted("{:.0f} µs", microseconds);
    const bool isLong = microseconds >= 999'500;
    const double amount = microseconds / (isLong ? 1e6 : 1e3);
    return formatted("{:.{}f} {}", amount, amount < 99.95 ? 1 : 0, isLong ? "s" : "ms");
}

std::string describeChange(const ModelCost& before, const ModelCost& after) {
    std::string text = formatted("Size: {} to {}.", formatBytes(before.bytes), formatBytes(after.bytes));
    if (before.microseconds && after.microseconds)
        text += formatted(" Latency: {} to {}.", formatMicroseconds(*before.microseconds),
                          formatMicroseconds(*after.microseconds));
    return text;
}

}  // namespace scalpel
