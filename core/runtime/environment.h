#pragma once

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

// Private to core/runtime.

namespace scalpel {

// Silent, and without telemetry.
Ort::Env& runtimeEnvironment();

// Runs the graph as it is written, on one thread.
Ort::SessionOptions plainSessionOptions();

}  // namespace scalpel
