#include "core/proof/latency.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/io/encode.h"
#include "core/io/storage_plan.h"
#include "core/rewrite/emulation.h"

namespace scalpel {

double timeRuns(Recorder& recorder, const Data& feed) {
    constexpr int kMostRuns = 15;
    constexpr std::chrono::milliseconds kLongest{500};
    recorder.requireRun(feed);
    const auto end = std::chrono::steady_clock::now() + kLongest;
    int64_t fastest = INT64_MAX;
    for (int run = 0; run == 0 || (run < kMostRuns && std::chrono::steady_clock::now() < end); ++run)
        fastest = std::min(fastest, recorder.requireRun(feed).nanoseconds);
    return static_cast<double>(fastest) / 1000;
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
    const Result<double> each = attempt([&] { return timeRuns(recorder, feeds.front()); });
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
