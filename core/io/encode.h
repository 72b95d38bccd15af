#pragma once

#include "core/io/wire_writer.h"
#include "core/model/model.h"

namespace scalpel {

// A ModelProto. Tensors that are marked external are written as references, and no weight is read yet.
wire::Rope encodeModel(const Model& model);

wire::Rope encodeTensor(const Tensor& tensor);
wire::Rope encodeAttribute(const Attribute& attribute);

}  // namespace scalpel
