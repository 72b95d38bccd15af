#pragma once

#include "core/runtime/environment.h"
#include "core/runtime/run.h"

// Private to core/runtime.

namespace scalpel {

Ort::Value toRuntimeValue(const Datum& datum);
Datum toDatum(std::string name, const Ort::Value& value);

}  // namespace scalpel
