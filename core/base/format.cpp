#include "core/base/format.h"

namespace scalpel {

std::string formatWith(std::string_view format, std::format_args arguments) {
    return std::vformat(format, arguments);
}

}  // namespace scalpel
