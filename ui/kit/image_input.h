#pragma once

#include "core/proof/inputs.h"

// This header needs no Qt.

namespace scalpel {

// As the user wrote them. Each may be empty.
struct ImageOptions {
    std::string size;    // "224x224", height first. For an input whose size is not fixed.
    std::string layout;  // "nchw" or "nhwc"
    std::string scale;   // "0..1", "-1..1", "0..255" or "imagenet"
};

// Fails if an option is not understood.
decltype(InputSpec::readImage) imageReader(const ImageOptions& options);

}  // namespace scalpel
