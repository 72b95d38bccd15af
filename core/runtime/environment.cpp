#include "core/runtime/environment.h"

namespace scalpel {

Ort::Env& runtimeEnvironment() {
    static Ort::Env environment(ORT_LOGGING_LEVEL_FATAL, "onnx-scalpel");
    return environment;
}

Ort::SessionOptions plainSessionOptions() {
    Ort::SessionOptions options;
    options.SetGraphOptimizationLevel(ORT_DISABLE_ALL);
    options.SetIntraOpNumThreads(1);
    options.DisableCpuMemArena();
    options.DisableMemPattern();
    return options;
}

}  // namespace scalpel
