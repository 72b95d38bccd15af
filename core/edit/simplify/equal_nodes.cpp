#include <algorithm>

#include "core/analysis/catalogue.h"
#include "core/analysis/foldability.h"
#include "core/edit/simplify/rules.h"
#include "core/io/encode.h"

namespace scalpel {
namespace {

// The same operator on the same inputs.
std::string computationKey(const Rewriter& at) {
    std::string key = formatted("{} {}(", at.entry().scope, at.node().op);
    for (const ValueRef input : at.entry().inputs) key += formatted("{},", at.resolve(input));
    for (const ValueRef output : at.entry().outputs) key += output == kNone ? '-' : '+';
    std::vector<Attribute> attributes = at.node().attributes;
    std::ranges::sort(attributes, {}, &Attribute::name);
    for (const Attribute& attribute : attributes) key += encodeAttribute(attribute).flatten();
    return key;
}

// The same formulas of the inputs' dimensions, however they were computed. Empty if there are none.
std::string valueKey(const Rewriter& at) {
    const Fact& fact = at.fact(at.entry().output(0));
    if (!fact.values || at.entry().outputs.size() != 1 || fact.staticValues()) return {};
    std::string key = formatted("{} {}", at.entry().scope, toString(fact.type()));
    for (const Expr& value : *fact.values) key += '\0' + value.text();
    return key;
}

// Quantisers look for a QuantizeLinear and DequantizeLinear at each reader, so those stay apart.
bool mayBeMerged(const Rewriter& at) {
    return at.node().isStandard() && !at.node().isOneOf({"Constant", "QuantizeLinear", "DequantizeLinear"}) &&
           !isRandom(at.shapes(), at.entry()) &&
           lookUpOperator(at.node(), at.index().opsets(at.entry().scope))->since > 0;
}

}  // namespace

size_t mergeEqualNodes(Rewriter& rewriter, const IsCandidate& isCandidate) {
    std::unordered_map<std::string, const IndexedNode*> first;
    return rewriter.sweep([&](Rewriter& at) {
        if ((isCandidate && !isCandidate(at.entry().output(0))) || !mayBeMerged(at)) return false;
        std::string key = valueKey(at);
        const auto [earlier, isNew] = first.try_emplace(key.empty() ? computationKey(at) : key, &at.entry());
        if (isNew) return false;
        const IndexedNode& same = *earlier->second;
        if (same.outputs.size() == 1) return at.replaceBy(same.output(0));
        bool changed = false;
        for (size_t i = 0; i < same.outputs.size(); ++i)
            changed |= same.outputs[i] != kNone && at.redirect(at.entry().outputs[i], same.outputs[i]);
        return changed;
    });
}

}  // namespace scalpel
