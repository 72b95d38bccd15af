#pragma once

#include "core/proof/run_record.h"

namespace scalpel {

// The power of a model's error as a share of that of the right values, in the output where it is largest.
struct Noise {
    double share = 0;
    std::string output;  // "'logits'", or "part 2 of 'output0'"

    double snr() const { return -10 * std::log10(share); }  // In dB.
};

// Measures variants of a model, which have its inputs and outputs, against it. An output that a Concat makes
// counts part by part: beside boxes in pixels, the loss of all scores would hardly show.
class NoiseMeter {
public:
    // Fails if the reference does not run.
    NoiseMeter(SnapshotPtr reference, std::vector<Data> feeds, const Progress& progress);

    size_t feedCount() const { return feeds_.size(); }

    // On the first `count` feeds. A variant that fails, or gives other shapes or NaNs, gets the worst share.
    Noise measure(const SnapshotPtr& variant, size_t count, SessionOptions::Optimisation optimisation) const;

private:
    struct Part {
        std::string name;
        size_t output = 0;
        std::optional<size_t> axis;  // If it is only a stretch of the output.
        int64_t start = 0;
        int64_t length = 0;
    };

    void addParts(size_t position, ValueRef output);

    SnapshotPtr reference_;
    std::vector<Data> feeds_;
    const Progress& progress_;
    std::vector<Data> expected_;
    std::vector<Part> parts_;
};

}  // namespace scalpel
