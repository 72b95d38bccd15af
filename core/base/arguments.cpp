#include "core/base/arguments.h"

namespace scalpel {

const StringList& Arguments::words(std::string_view key) const {
    static const StringList kNoWords;
    const auto found = entries_.find(key);
    return found == entries_.end() ? kNoWords : found->second;
}

std::string Arguments::word(std::string_view key) const {
    return words(key).empty() ? "" : words(key).back();
}

}  // namespace scalpel
