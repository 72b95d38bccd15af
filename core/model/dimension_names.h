#pragma once

#include <set>

#include "core/model/index.h"

namespace scalpel {

// Some exporters write the same word, such as "?", "None" or "-1", for every dimension that they do not know.
// Like an empty symbol, it never says that two dimensions are equal.
bool isPlaceholder(std::string_view symbol);

// Whether the dimension has a symbol that is no placeholder.
bool isNamed(const Dim& dim);

// The dimension for a symbol that the user gave. A placeholder gives an unknown one, because ONNX Runtime
// does take two that are spelled alike to be equal.
Dim dimensionNamed(std::string_view symbol);

// The symbols by which a size can be given to the inputs that a caller must feed: their names, and each
// placeholder that stands only once.
std::set<std::string> inputSymbols(const ModelIndex& index);

}  // namespace scalpel
