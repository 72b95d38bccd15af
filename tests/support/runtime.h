#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/os/file.h"

namespace scalpel::test {

using FloatOutputs = std::map<std::string, std::vector<float>>;

// Runs the speech sample, or an edit of it, straight in ONNX Runtime. Returns its float outputs.
FloatOutputs runSpeechModel(const Path& model, float speed);

}  // namespace scalpel::test
