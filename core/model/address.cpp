#include "core/model/address.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace scalpel {

std::string addressOf(const ModelIndex& index, ValueRef value) {
    const Value& entry = index.value(value);
    if (entry.scope == kMainScope) return std::string(entry.name);
    return formatted("{}@{}", entry.name, index.scope(entry.scope).address);
}

std::vector<ValueRef> findValues(const ModelIndex& index, std::string_view word) {
    const ValueRef inMain = index.lookUp(kMainScope, word);
    if (inMain != kNone) return {inMain};
    std::vector<ValueRef> found;
    for (const Scope& scope : index.scopes()) {
        auto named = scope.names.find(word);
        const size_t suffix = scope.address.size() + 1;
        if (named == scope.names.end() && word.size() > suffix && word.ends_with(scope.address) &&
            word[word.size() - suffix] == '@') {
            named = scope.names.find(word.substr(0, word.size() - suffix));
        }
        if (named != scope.names.end()) found.push_back(named->second);
    }
    return found;
}

ValueRef requireValue(const ModelIndex& index, std::string_view word) {
    const std::vector<ValueRef> found = findValues(index, word);
    if (found.size() == 1) return found.front();
    if (!found.empty()) {
        std::vector<std::string> addresses;
        addresses.reserve(found.size());
        for (const ValueRef value : found) addresses.push_back(addressOf(index, value));
        fail("Several subgraphs define {}. Choose one of {}.", quote(word), quoteSome(addresses, 12));
    }
    for (const IndexedNode& entry : index.nodes()) {
        if (!word.empty() && entry.node->name == word && !entry.node->outputs.empty()) {
            fail("{} is a node, not a tensor. It makes {}.", quote(word), quoteSome(entry.node->outputs));
        }
    }
    std::vector<std::string_view> names;
    for (const Value& value : index.values()) names.push_back(value.name);
    fail("The model has no tensor named {}.{}", quote(word), suggestNearest(word, names));
}

std::vector<ValueRef> matchValues(const ModelIndex& now, const ModelIndex& then) {
    std::unordered_map<std::string_view, const Scope*> scopes;
    for (const Scope& scope : then.scopes()) scopes.emplace(scope.address, &scope);
    std::vector<ValueRef> earlier(now.values().size(), kNone);
    for (const Scope& scope : now.scopes()) {
        const auto same = scopes.find(scope.address);
        if (same == scopes.end()) continue;
        for (const auto& [name, value] : scope.names) {
            const auto found = same->second->names.find(name);
            if (found != same->second->names.end()) earlier[value] = found->second;
        }
    }
    return earlier;
}

ScopeRef findScope(const ModelIndex& index, std::string_view address) {
    const auto found = std::ranges::find(index.scopes(), address, &Scope::address);
    return found == index.scopes().end() ? kNone : static_cast<ScopeRef>(found - index.scopes().begin());
}

std::string describeScope(const ModelIndex& index, ScopeRef scope) {
    const Scope& entry = index.scope(scope);
    if (scope == kMainScope) return "the main graph";
    if (entry.owner == kNone) return "the function " + printable(entry.address);
    return formatted("the {} of {}", printable(entry.attribute->name),
                     describe(*index.node(entry.owner).node));
}

}  // namespace scalpel
