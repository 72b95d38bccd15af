#pragma once

#include "core/proof/compare.h"

namespace scalpel {

// The layers and the nodes that add most of a comparison's noise, the worst first. A share is of 1.
struct NoiseSources {
    struct InLayer {
        int layer = -1;  // Among those of the main graph.
        std::string path;
        double share = 0;
    };
    struct InNode {
        NodeRef node = kNone;
        double snr = 0;  // Of its noisiest result, in dB.
        double share = 0;
    };

    std::vector<InLayer> layers;
    std::vector<InNode> nodes;
};

// The comparison must have measured the inner tensors.
NoiseSources findNoiseSources(const ModelIndex& later, const Comparison& comparison);

// "adds 12.5% of the noise; SNR 31.0 dB"
std::string describeShare(double share, double snr = INFINITY);

}  // namespace scalpel
