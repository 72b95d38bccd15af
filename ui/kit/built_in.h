#pragma once

#include "core/analysis/target/target.h"
#include "core/foreign/import.h"
#include "core/foreign/tensorflow_ops.h"

// The tables and scripts that are compiled into the program. This header needs no Qt.

namespace scalpel {

// "onnxruntime", "tensorrt", or the path of a table.
Target loadTarget(const std::string& choice);

// With an empty path, the one that was made from tf2onnx.
TfOpsTable loadTfOpsTable(const Path& path);

ImportScripts importScripts();

}  // namespace scalpel
