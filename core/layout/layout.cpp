#include "core/layout/layout.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "core/layout/bands.h"
#include "core/layout/routing.h"

namespace scalpel::layout {
namespace {

constexpr size_t kMostRememberedPieces = 20'000;
constexpr unsigned kMostWorkers = 4;

}  // namespace

// Fills the cache, and returns the first failure's message.
std::string Engine::solve(std::span<const std::string> requests, const Progress& progress) {
    std::vector<std::string_view> missing;
    for (const std::string& request : requests) {
        if (!solved_.contains(request)) missing.push_back(request);
    }
    std::ranges::sort(missing);
    missing.erase(std::ranges::unique(missing).begin(), missing.end());

    std::vector<Result<std::string>> replies(missing.size());
    std::atomic<size_t> next = 0;
    const auto work = [&] {
        for (size_t i = next++; i < missing.size(); i = next++) {
            replies[i] = attempt([&] {
                progress.report(i, missing.size());
                return workers_.call(kLayoutService, missing[i], progress);
            });
        }
    };
    {
        std::vector<std::jthread> helpers;
        const size_t threads =
            std::min<size_t>(std::min(std::thread::hardware_concurrency(), kMostWorkers), missing.size() / 2);
        for (size_t i = 1; i < threads; ++i) helpers.emplace_back(work);
        work();
    }
    std::string failure;
    for (size_t i = 0; i < missing.size(); ++i) {
        if (replies[i]) solved_.emplace(missing[i], decodeReply(*replies[i]));
        if (!replies[i] && failure.empty()) failure = replies[i].error().message;
    }
    progress.throwIfCancelled();
    return failure;
}

Geometry Engine::arrange(const Problem& problem, const Progress& progress) {
    Grid grid = buildGrid(problem);
    const std::vector<Band> bands = cutIntoBands(grid);
    std::vector<std::string> requests;
    for (const Band& band : bands) {
        for (const Piece& piece : band.pieces) requests.push_back(encodeRequest(piece.request));
    }

    const std::scoped_lock lock(mutex_);
    if (solved_.size() > kMostRememberedPieces) solved_.clear();
    const std::string failure = solve(requests, progress);
    auto request = requests.begin();
    for (const Band& band : bands) {
        std::vector<std::vector<int32_t>> middles;
        for (const Piece& piece : band.pieces) {
            const auto found = solved_.find(*request++);
            middles.push_back(found == solved_.end() ? plainMiddles(piece.request) : found->second);
        }
        placeBand(grid, band, middles);
    }
    Geometry geometry = route(problem, grid);
    if (!failure.empty()) geometry.warning = failure + " A part of the graph is laid out plainly.";
    return geometry;
}

}  // namespace scalpel::layout
