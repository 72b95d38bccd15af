#pragma once

#include <QString>

#include "core/edit/edit.h"

namespace scalpel::test {

Workers& workers();

// From ONNX's text syntax. A text without a header gets opset 17.
SnapshotPtr parse(const QString& text);

SnapshotPtr edited(const SnapshotPtr& snapshot, const Edit& edit);

std::string bytesOf(const Model& model);

// The inferred type of a tensor, as in "float32[N,3]".
QString typeOf(const SnapshotPtr& snapshot, const std::string& address);

}  // namespace scalpel::test
