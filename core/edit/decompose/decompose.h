#pragma once

#include "core/edit/pass_report.h"

namespace scalpel {

// Whether the operator, named with its domain, is one of ONNX Runtime's own.
bool isRuntimeOperator(std::string_view name);

// What the edit could decompose, by the names that it takes.
OperatorCounts countDecomposable(const ModelIndex& index);

}  // namespace scalpel
