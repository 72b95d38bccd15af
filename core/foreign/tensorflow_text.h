#pragma once

#include "core/foreign/format.h"
#include "core/model/blob.h"

namespace scalpel {

// The binary form of a .pbtxt file, with only the fields that TfModel holds. A failure's message is a clause.
std::string tfTextToBinary(const Blob& text, ForeignFormat format);

}  // namespace scalpel
