#include "core/display/gathered_pills.h"

#include "core/base/text.h"

namespace scalpel {

GatheredPills::GatheredPills(const ModelIndex& index, std::span<const ValueRef> eligible) {
    constexpr size_t kFewestGathered = 4;
    std::map<std::string_view, std::vector<ValueRef>> byStem;
    for (const ValueRef value : eligible) {
        const std::string_view name = index.value(value).name;
        const size_t digit = name.find_first_of("0123456789");
        if (digit > 0 && digit != std::string_view::npos) byStem[name.substr(0, digit)].push_back(value);
    }
    for (auto& [stem, values] : byStem) {
        if (values.size() < kFewestGathered) continue;
        for (const ValueRef value : values) byValue_[value] = groups_.size();
        groups_.push_back({formatted("{}* × {}", printable(stem), values.size()), std::move(values)});
    }
}

const GatheredPills::Group* GatheredPills::groupOf(ValueRef value) const {
    const auto found = byValue_.find(value);
    return found == byValue_.end() ? nullptr : &groups_[found->second];
}

}  // namespace scalpel
