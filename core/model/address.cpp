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
    for (ScopeRef scope = 0; scope < std::ssize(index.scopes()); ++scope) {
        const std::string& address = index.scope(scope).address;
        const size_t suffix = address.size() + 1;
        ValueRef named = index.lookUpOwn(scope, word);
        if (named == kNone && word.size() > suffix && word.ends_with(address) &&
            word[word.size() - suffix] == '@')
            named = index.lookUpOwn(scope, word.substr(0, word.size() - suffix));
        if (named != kNone) found.push_back(named);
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
    std::unordered_map<std::string_view, ScopeRef> scopes;
    for (ScopeRef scope = 0; scope < std::ssize(then.scopes()); ++scope)
        scopes.emplace(then.scope(scope).address, scope);
    std::vector<ValueRef> earlier(now.values().size(), kNone);
    for (const Scope& scope : now.scopes()) {
        const auto same = scopes.find(scope.address);
        if (same == scopes.end()) continue;
        for (const ValueRef value : scope.values) earlier[value] = then.lookUpOwn(same->second, now, value);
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
