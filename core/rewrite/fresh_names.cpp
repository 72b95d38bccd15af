#include "core/rewrite/fresh_names.h"

#include <algorithm>
#include <utility>

#include "core/base/format.h"

namespace scalpel {
namespace {

// An edit by hand needs a few names, and searching for those is quicker than sorting all.
constexpr int kMostPlainSearches = 16;

template <class Test>
bool anyName(const ModelIndex& index, const Test& test) {
    const auto nameOf = [](const IndexedNode& entry) { return std::string_view(entry.node->name); };
    // A leftover type for a name would be taken for the new tensor's.
    const auto declares = [&](const Scope& scope) {
        return std::ranges::any_of(scope.graph->valueInfos, test, &ValueInfo::name);
    };
    return std::ranges::any_of(index.values(), test, &Value::name) ||
           std::ranges::any_of(index.nodes(), test, nameOf) || std::ranges::any_of(index.scopes(), declares);
}

}  // namespace

// Hashes suffice: a collision only makes a name get a number that it did not need.
bool FreshNames::isInModel(std::string_view name) {
    if (++searches_ <= kMostPlainSearches)
        return anyName(*index_, [&](std::string_view other) { return other == name; });
    const std::hash<std::string_view> hash;
    if (index_) {
        anyName(*std::exchange(index_, nullptr), [&](std::string_view other) {
            hashes_.push_back(hash(other));
            return false;
        });
        std::ranges::sort(hashes_);
    }
    return std::ranges::binary_search(hashes_, hash(name));
}

std::string FreshNames::claim(const std::string& wanted) {
    std::string name = wanted;
    while (isInModel(name) || !given_.insert(name).second)
        name = formatted("{}_{}", wanted, ++lastNumbers_[wanted]);
    return name;
}

}  // namespace scalpel
