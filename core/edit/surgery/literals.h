#pragma once

#include "core/io/tensor_literal.h"
#include "core/rewrite/draft.h"

// Attributes and operands as a user types them.

namespace scalpel {

// As parseTensor() reads it. Empty if it has too many values to type.
std::string tensorLiteral(const Tensor& tensor);

// Such an attribute may be given as float16, in place of 10.
bool namesElementType(std::string_view attribute);

// With an undefined `kind`, the text decides it.
Attribute parseAttribute(const std::string& name, Attribute::Kind kind, std::string_view text);

// Nothing for what cannot be typed, such as a subgraph.
std::optional<std::string> attributeLiteral(const Attribute& attribute);

// Sets each NAME=VALUE, with the kind that the node has for it, or else the schema.
void setAttributes(Node& node, std::span<const Opset> opsets, std::span<const std::string> assignments);

// Whether the word is a value, and not the name of a tensor.
bool isLiteral(const ModelIndex& index, std::string_view word);

// The name that `node`, which stands at `place` or after it, reads for a word. A literal becomes a constant,
// of the type that the operator needs there.
std::string resolveOperand(Draft& draft, NodeRef place, const Node& node, size_t slot, std::string_view word);
TensorPtr parseOperand(const Draft& draft, ScopeRef scope, const Node& node, size_t slot,
                       std::string_view word);

}  // namespace scalpel
