#include "core/model/spread.h"

#include <bit>
#include <limits>

#include "core/model/floats.h"

namespace scalpel {
namespace {

constexpr int kDroppedBits = 18;
constexpr float kTinyShare = 1.0F / (1 << 14);  // Of the largest magnitude.

// Orders all floats as whole numbers, with the NaNs beyond the infinities. It is its own inverse.
int32_t ordered(int32_t bits) {
    return bits ^ (bits >> 31 & static_cast<int32_t>(kMagnitudeBits));
}

SCALPEL_VECTORISED void findEnds(const float* values, size_t count, int32_t& lowest, int32_t& highest) {
    int32_t low = std::numeric_limits<int32_t>::max();
    int32_t high = std::numeric_limits<int32_t>::min();
    for (size_t i = 0; i < count; ++i) {
        const int32_t rank = ordered(std::bit_cast<int32_t>(values[i]));
        low = std::min(low, rank);
        high = std::max(high, rank);
    }
    lowest = low;
    highest = high;
}

std::vector<Spread::Bin> countBins(std::span<const float> values, float tiny) {
    // A run of zeros, as after a Relu, would make each count wait for the one before it in a single table.
    constexpr size_t kTables = 2;
    constexpr size_t kKeys = size_t{1} << (32 - kDroppedBits);
    std::vector<uint32_t> counts(kKeys * kTables);
    for (size_t i = 0; i < values.size(); ++i)
        ++counts[(std::bit_cast<uint32_t>(values[i]) >> kDroppedBits) * kTables + i % kTables];
    std::vector<Spread::Bin> bins(1);
    for (size_t key = 0; key < kKeys; ++key) {
        const Spread::Bin bin{key, uint64_t{counts[key * kTables]} + counts[key * kTables + 1]};
        if (key == 0 || std::abs(bin.inner()) <= tiny) {
            bins.front().count += bin.count;
        } else if (bin.count > 0) {
            bins.push_back(bin);
        }
    }
    return bins;
}

}  // namespace

float Spread::Bin::inner() const {
    return std::bit_cast<float>(static_cast<uint32_t>(key << kDroppedBits));
}

float Spread::Bin::outer() const {
    return std::bit_cast<float>(static_cast<uint32_t>(((key + 1) << kDroppedBits) - 1));
}

void Spread::merge(const Spread& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
    isFinite = isFinite && other.isFinite;
    std::vector<Bin> both;
    std::ranges::merge(bins, other.bins, std::back_inserter(both), {}, &Bin::key, &Bin::key);
    bins.clear();
    for (const Bin& bin : both) {
        if (bins.empty() || bins.back().key != bin.key) bins.push_back({bin.key});
        bins.back().count += bin.count;
    }
}

Spread spreadOf(std::span<const float> values, bool wantsBins) {
    if (values.empty()) return {};
    int32_t lowest = 0;
    int32_t highest = 0;
    findEnds(values.data(), values.size(), lowest, highest);
    Spread spread{std::bit_cast<float>(ordered(lowest)), std::bit_cast<float>(ordered(highest))};
    spread.isFinite = std::isfinite(spread.low) && std::isfinite(spread.high);
    if (wantsBins && spread.isFinite)
        spread.bins = countBins(values, std::max(-spread.low, spread.high) * kTinyShare);
    return spread;
}

}  // namespace scalpel
