#pragma once

#include "core/runtime/environment.h"
#include "core/runtime/run.h"

// Private to core/runtime.

namespace scalpel {

ElementType toElementType(ONNXTensorElementDataType type);
Ort::Value toRuntimeValue(const Datum& datum);
Datum toDatum(std::string name, const Ort::Value& value);

}  // namespace scalpel
