#pragma once

#include "core/edit/opset/site.h"

namespace scalpel::opset {

// Writes what one node computes with simpler operators, as in opset 15. Tensors go by their names. A size is
// a constant where it is known, and is read from the tensor otherwise.
class Writer {
public:
    explicit Writer(Site& decomposed) : site(decomposed) {}

    Site& site;

    // The type of the node's first input, or nothing if that is not known.
    ElementType element() const { return site.element(0); }
    int64_t rank(const std::string& tensor) const;  // Fails if it is not known.
    std::optional<Expr> dim(const std::string& tensor, int64_t axis) const;
    std::optional<int64_t> knownSize(const std::string& tensor, int64_t axis) const;
    int64_t requireSize(const std::string& tensor, int64_t axis, std::string_view meaning) const;
    int64_t requireCount(std::string_view attribute) const;  // Fails unless it is 1 or more.

    std::string op(const std::string& op, Names inputs, Attributes attributes = {});
    // For an operator that came after opset 15, or has several results.
    Names opWithResults(const std::string& op, Names inputs, Attributes attributes, size_t count);

    std::string number(Number value, const std::string& like);  // A scalar of that tensor's type.
    std::string lowest(const std::string& like);
    std::string integers(const Integers& values);
    std::string cast(const std::string& tensor, ElementType element);  // No node, if it has that type.
    std::string castLike(const std::string& tensor, const std::string& like);
    std::string times(const std::string& tensor, Number factor);  // No node for a factor of 1.
    std::string plus(const std::string& tensor, const std::string& optional);

    // A size is a vector of one element, and a shape is sizes joined.
    std::string size(const std::string& tensor, int64_t axis);
    std::string shape(const std::string& tensor);
    std::string positions(const std::string& size);  // 0, 1, 2 and so on.

    std::string concat(Names parts, int64_t axis);
    std::string reshape(const std::string& tensor, const Integers& target);
    std::string reshapeLike(const std::string& tensor, const std::string& like);
    std::string transpose(const std::string& tensor, const Integers& order);  // No node, if that is as it is.
    std::string swapLastAxes(const std::string& tensor);
    std::string unsqueeze(const std::string& tensor, const Integers& axes);
    std::string slice(const std::string& tensor, int64_t axis, int64_t start, int64_t end, int64_t step = 1);
    std::string gather(const std::string& tensor, const std::string& indices, int64_t axis = 0);

    // Fails if one of these inputs is given.
    void refuseInputs(std::initializer_list<std::pair<size_t, std::string_view>> slotsAndNames) const;
};

}  // namespace scalpel::opset
