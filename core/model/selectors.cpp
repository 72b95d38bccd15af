#include "core/model/selectors.h"

#include <algorithm>
#include <fnmatch.h>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/address.h"

namespace scalpel {
namespace {

bool hasOperator(const Node& node, std::string_view selector) {
    return matchesOperator(selector, node.op) ||
           (!node.isStandard() && matchesOperator(selector, formatted("{}.{}", node.domain, node.op)));
}

bool matchesValue(const ModelIndex& index, ValueRef value, std::string_view pattern) {
    return matchesPattern(pattern, index.value(value).name) ||
           (index.value(value).scope != kMainScope && matchesPattern(pattern, addressOf(index, value)));
}

}  // namespace

bool matchesPattern(std::string_view pattern, std::string_view text) {
    // Names hold brackets and question marks of their own.
    std::string escaped;
    for (const char letter : pattern) {
        if (std::string_view("?[\\").contains(letter)) escaped += '\\';
        escaped += letter;
    }
    return pattern == text || fnmatch(escaped.c_str(), std::string(text).c_str(), 0) == 0;
}

bool matchesOperator(std::string_view word, std::string_view op) {
    if (word.starts_with(kOperatorSelector)) word.remove_prefix(kOperatorSelector.size());
    return matchesPattern(word, op);
}

bool isSelector(const ModelIndex& index, std::string_view word) {
    const auto isNamed = [&](const IndexedNode& entry) { return entry.node->name == word; };
    return (word.contains('*') || word.starts_with(kOperatorSelector)) && findValues(index, word).empty() &&
           std::ranges::none_of(index.nodes(), isNamed);
}

std::vector<NodeRef> matchNodes(const ModelIndex& index, std::string_view selector) {
    const auto isMatch = [&](const IndexedNode& entry) {
        const Node& node = *entry.node;
        if (selector.starts_with(kOperatorSelector)) return hasOperator(node, selector);
        const auto isNamed = [&](ValueRef result) {
            return result != kNone && matchesValue(index, result, selector);
        };
        return !node.is("Constant") && ((!node.name.empty() && matchesPattern(selector, node.name)) ||
                                        std::ranges::any_of(entry.outputs, isNamed));
    };
    std::vector<NodeRef> nodes;
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        if (isMatch(index.node(ref))) nodes.push_back(ref);
    }
    return nodes;
}

std::vector<ValueRef> selectValues(const ModelIndex& index, std::string_view word,
                                   const IsEligible& isEligible, std::string_view kind) {
    if (!isSelector(index, word)) return {requireValue(index, word)};
    const auto isMatch = [&](ValueRef ref) {
        const Value& value = index.value(ref);
        if (word.starts_with(kOperatorSelector))
            return value.producer != kNone && hasOperator(*index.node(value.producer).node, word);
        return value.isDefined() && matchesValue(index, ref, word) && !index.storedValue(ref);
    };
    std::vector<ValueRef> values;
    for (ValueRef ref = 0; ref < std::ssize(index.values()); ++ref) {
        if (isMatch(ref) && (!isEligible || isEligible(ref))) values.push_back(ref);
    }
    if (values.empty()) failMatchingNothing(index, word, kind);
    return values;
}

void failMatchingNothing(const ModelIndex& index, std::string_view selector, std::string_view kind) {
    if (!selector.starts_with(kOperatorSelector))
        fail("{} matches no {}. A pattern covers a whole name, and * stands for any text.", quote(selector),
             kind);
    const std::string_view op = selector.substr(kOperatorSelector.size());
    std::set<std::string_view> others;
    for (const IndexedNode& entry : index.nodes()) others.insert(entry.node->op);
    others.erase(op);
    fail("{} matches no {}.{}", quote(selector), kind,
         suggestNearest(op, std::vector(others.begin(), others.end())));
}

}  // namespace scalpel
