#include "core/edit/cures/axis_builder.h"

#include "core/model/tensor_values.h"

namespace scalpel {

std::string AxisBuilder::scalar(int64_t value) {
    return constant(makeTensor(ElementType::Int64, {}, std::array{static_cast<Number>(value)}));
}

std::string AxisBuilder::withAxes(const std::string& op, const std::string& tensor, const Integers& axes,
                                  std::vector<Attribute> attributes) {
    Node node{op, {tensor}, {freshName(op)}, std::move(attributes)};
    setIntegers(node, "axes", axes);
    add(node);
    return node.outputs.front();
}

std::string AxisBuilder::gather(const std::string& tensor, const std::string& indices, int64_t axis) {
    return op("Gather", {tensor, indices}, {intAttribute("axis", axis)});
}

std::string AxisBuilder::sizeOf(const std::string& tensor, int64_t axis) {
    const std::string shape = op("Shape", {tensor});
    return gather(shape, scalar(axis), 0);
}

std::string AxisBuilder::reshape(const std::string& tensor, const Integers& target) {
    return op("Reshape", {tensor, int64s(target)});
}

std::string AxisBuilder::join(const StringList& parts, int64_t axis, bool onNewAxis) {
    StringList operands;
    for (const std::string& part : parts)
        operands.push_back(onNewAxis ? withAxes("Unsqueeze", part, {axis}) : part);
    return op("Concat", operands, {intAttribute("axis", axis)});
}

}  // namespace scalpel
