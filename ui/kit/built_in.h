#pragma once

#include "core/foreign/import.h"
#include "core/foreign/tensorflow_ops.h"
#include "core/target/target.h"

// The tables and scripts that are compiled into the program. This header needs no Qt.

namespace scalpel {

struct BuiltInTarget {
    const char* id;
    const char* title;
};

inline constexpr auto kBuiltInTargets = std::to_array<BuiltInTarget>({{"onnxruntime", "ONNX Runtime"},
                                                                      {"tensorrt", "TensorRT"},
                                                                      {"tensorrt-rtx", "TensorRT for RTX"},
                                                                      {"qnn", "Qualcomm QNN"},
                                                                      {"openvino", "OpenVINO"}});

// By the id of a built-in one, or the path of a table.
Target loadTarget(const std::string& choice);

// With an empty path, the one that was made from tf2onnx.
TfOpsTable loadTfOpsTable(const Path& path);

ImportScripts importScripts();
std::map<std::string, std::string> adapterScripts();

}  // namespace scalpel
