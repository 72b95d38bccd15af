#pragma once

#include "core/rewrite/builder.h"

namespace scalpel {

// A builder with the few steps along one axis that replace a sequence, from opset 11 on.
class AxisBuilder : public Builder {
public:
    using Builder::Builder;

    std::string scalar(int64_t value);
    std::string withAxes(const std::string& op, const std::string& tensor, const Integers& axes,
                         std::vector<Attribute> attributes = {});
    std::string gather(const std::string& tensor, const std::string& indices, int64_t axis);
    std::string sizeOf(const std::string& tensor, int64_t axis);  // A scalar.
    std::string reshape(const std::string& tensor, const Integers& target);
    std::string join(const StringList& parts, int64_t axis, bool onNewAxis);
};

}  // namespace scalpel
