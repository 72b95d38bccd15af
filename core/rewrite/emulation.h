#pragma once

#include "core/rewrite/draft.h"

namespace scalpel {

inline constexpr std::string_view kNoBFloat16Kernels =
    "ONNX Runtime's CPU provider has no BF16 kernels, so the model is for other hardware. Scalpel runs it in "
    "FP32, and rounds each result to BF16.";

bool computesInBFloat16(const Shapes& shapes);

// ONNX Runtime's CPU provider has hardly any BF16 kernel. This has each such node compute in float32 and
// round its results, as a GPU does.
void emulateBFloat16(Draft& draft);

}  // namespace scalpel
