#include "core/display/hidden_nodes.h"

#include <algorithm>

#include "core/analysis/labels.h"
#include "core/base/text.h"

namespace scalpel {

HiddenNodes::HiddenNodes(const ModelIndex& index, ScopeRef scope, bool showsQuantisers)
    : isHidden_(index.nodes().size()), sources_(index.values().size(), kNone) {
    const auto isPlain = [&](NodeRef ref, std::string_view op) {
        const IndexedNode& entry = index.node(ref);
        const auto isStored = [&](ValueRef value) { return value == kNone || index.storedValue(value); };
        return entry.op == op && isQuantiserNode(entry) && entry.scope == scope && entry.input(0) != kNone &&
               entry.output(0) != kNone && entry.inputs.size() <= 3 && isStored(entry.input(1)) &&
               isStored(entry.input(2));
    };
    const auto hide = [&](NodeRef ref, ValueRef source) {
        isHidden_[ref] = true;
        sources_[results_.emplace_back(index.node(ref).output(0))] = source;
    };
    for (const NodeRef ref : index.scope(scope).nodes) {
        const IndexedNode& entry = index.node(ref);
        const bool isCopy = entry.is("Identity") && entry.input(0) != kNone && entry.output(0) != kNone;
        if (!isCopy &&
            (showsQuantisers || (!isPlain(ref, "QuantizeLinear") && !isPlain(ref, "DequantizeLinear"))))
            continue;
        const ValueRef source = entry.input(0);
        const Value& result = index.value(entry.output(0));
        if (result.isOutput || result.uses.empty()) continue;
        if (entry.op != "QuantizeLinear") {
            if (isCopy ? index.value(source).initializer != nullptr : index.storedValue(source) != nullptr)
                hide(ref, source);
            continue;
        }
        // One edge has room for one mark.
        const NodeRef before = index.value(source).producer;
        const auto isDequantiser = [&](const Use& use) {
            if (use.slot != 0 || !isPlain(use.reader, "DequantizeLinear")) return false;
            const Value& end = index.value(index.node(use.reader).output(0));
            return end.isOutput ? !index.storedValue(source) : !end.uses.empty();
        };
        if ((before != kNone && isQuantiserNode(index.node(before))) ||
            !std::ranges::all_of(result.uses, isDequantiser))
            continue;
        hide(ref, source);
        for (const Use& use : result.uses) hide(use.reader, source);
    }
}

std::vector<std::pair<std::string, std::string>> describeQuantiser(const Shapes& shapes, NodeRef node) {
    constexpr uint64_t kMostRead = 1 << 16;
    const ModelIndex& index = *shapes.index;
    const IndexedNode& entry = index.node(node);
    const ValueRef codes = entry.node->op == "QuantizeLinear" ? entry.output(0) : entry.input(0);
    if (codes == kNone) return {};
    const auto numbersAt = [&](size_t slot) {
        if (entry.input(slot) == kNone) return std::vector<Number>{0};
        const TensorPtr stored = index.storedValue(entry.input(slot));
        return stored ? readLeadingNumbers(*stored, kMostRead) : std::vector<Number>();
    };
    const auto inWords = [](const std::vector<Number>& numbers) -> std::string {
        if (numbers.empty()) return "computed";
        const auto [least, greatest] = std::ranges::minmax(numbers);
        const std::string range =
            least == greatest ? roughly(least) : formatted("{} to {}", roughly(least), roughly(greatest));
        return numbers.size() == kMostRead ? range + ", among the first" : range;
    };
    const std::vector<Number> scales = numbersAt(1);
    const std::vector<Number> zeroPoints = numbersAt(2);
    const ElementType element = shapes.fact(codes).element;
    std::string form = toString(element);
    if (const int64_t block = entry.node->integer("block_size", 0); block > 0)
        form += formatted(", in blocks of {}", block);
    if (scales.size() > 1) form += formatted(", along axis {}", entry.node->integer("axis", 1));
    std::vector<std::pair<std::string, std::string>> lines = {
        {"Quantised", form}, {"Scale", inWords(scales)}, {"Zero point", inWords(zeroPoints)}};
    if (scales.size() == 1 && zeroPoints.size() == 1)
        lines.emplace_back("Covers", inWords({(lowestValue(element) - zeroPoints[0]) * scales[0],
                                              (traits(element).largest - zeroPoints[0]) * scales[0]}));
    return lines;
}

NodeRef findQuantiserOf(const ModelIndex& index, ValueRef value) {
    const auto isQuantiser = [&](NodeRef node) { return node != kNone && isQuantiserNode(index.node(node)); };
    if (isQuantiser(index.value(value).producer)) return index.value(value).producer;
    for (const Use& use : index.value(value).uses) {
        if (use.slot == 0 && isQuantiser(use.reader)) return use.reader;
    }
    return kNone;
}

}  // namespace scalpel
