#pragma once

#include "core/model/model.h"

namespace scalpel {

// Reads a ModelProto. Large payloads stay in `source`, external data is not looked for, and the graph is null
// if there is none. A failure's message is a clause such as "it is truncated".
Model decodeModel(const BlobPtr& source);

TensorPtr decodeTensor(const BlobPtr& source);
Type decodeType(const std::string& bytes);

// The field in which ONNX stores numbers of this type, unless they are raw.
Encoding typedEncoding(ElementType element);

}  // namespace scalpel
