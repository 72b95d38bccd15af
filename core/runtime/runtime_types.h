#pragma once

#include "core/model/model.h"
#include "core/worker/workers.h"

namespace scalpel {

inline constexpr int64_t kNewestRuntimeOpset = 25;
inline constexpr int64_t kNewestRuntimeIrVersion = 13;

// Like kShapeInference, for the operators that only ONNX Runtime knows. It keeps their schemas to itself, but
// tells the output types of a session.
extern const Service kRuntimeTypes;
std::string encodeTypesRequest(const Model& question);

bool runtimeMayKnow(std::string_view domain);

std::string runtimeVersion();

}  // namespace scalpel
