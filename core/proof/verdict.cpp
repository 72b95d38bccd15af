#include <algorithm>

#include "core/base/text.h"
#include "core/model/address.h"
#include "core/proof/compare.h"

// What a comparison amounts to, and how that is put into words.

namespace scalpel {
namespace {

using Verdict = Difference::Verdict;

size_t countOf(std::span<const Comparison::Output> list, Verdict wanted) {
    return std::ranges::count(list, wanted,
                              [](const Comparison::Output& output) { return output.difference.verdict; });
}

std::string answerOf(const Comparison& comparison) {
    if (!comparison.failure.empty()) return comparison.failure;
    const std::string outputs = counted(comparison.outputs.size(), "output");
    if (const size_t wrong = countOf(comparison.outputs, Verdict::Different); wrong > 0)
        return formatted("The results differ in {} of {}.", wrong, outputs);
    if (comparison.differs()) return "The results differ at the last tensors that both models have.";
    const size_t right = countOf(comparison.outputs, Verdict::Same);
    const size_t open = countOf(comparison.outputs, Verdict::NotCompared);
    const bool matchesFurtherUp = countOf(comparison.lastShared, Verdict::Same) > 0;
    if (right == 0 && !matchesFurtherUp) return "No output could be compared.";
    if (!comparison.loadFailure.empty())
        return "Run without optimisations, nothing that was compared differs.";
    if (matchesFurtherUp)
        return formatted(
            "The results match at the last tensors that both models have. Of {}, {} could not be compared.",
            outputs, open);
    if (open > 0) return formatted("Of {}, {} could not be compared. The rest match.", outputs, open);
    return "The results match.";
}

std::string divergenceOf(const Comparison& comparison, const ModelIndex& later) {
    const ValueRef first = comparison.firstDivergence;
    std::string source;
    if (const NodeRef producer = later.value(first).producer; producer != kNone) {
        const Node& node = *later.node(producer).node;
        source = ", from " + (node.name.empty() ? "an unnamed " + printable(node.op) : describe(node));
    }
    return formatted("The first tensor that diverges is {}{}: {}.", quote(addressOf(later, first)), source,
                     describe(comparison.inner.at(first)));
}

bool hasBounds(const Comparison& comparison) {
    return std::ranges::any_of(comparison.sizes,
                               [](const SizeReading& size) { return size.bound.has_value(); });
}

}  // namespace

bool Comparison::differs() const {
    return !failure.empty() ||
           countOf(outputs, Verdict::Different) + countOf(lastShared, Verdict::Different) > 0;
}

bool Comparison::matches() const {
    return !differs() && loadFailure.empty() &&
           countOf(outputs, Verdict::Same) + countOf(lastShared, Verdict::Same) > 0;
}

bool Comparison::isComplete() const {
    const auto wasCompared = [](const Output& output) {
        return !output.counterpart.empty() && output.difference.verdict != Verdict::NotCompared;
    };
    return failure.empty() && leftOut.empty() && std::ranges::all_of(outputs, wasCompared);
}

bool Comparison::leavesBoundsInDoubt() const {
    return std::ranges::any_of(sizes, [&](const SizeReading& size) {
        return size.bound && (size.binds || !size.largest || inputs.isMadeUp());
    });
}

std::string Comparison::verdict(const ModelIndex& later) const {
    std::vector<std::string> lines;
    if (!loadFailure.empty()) lines.push_back(loadFailure);
    lines.push_back(answerOf(*this));
    if (firstDivergence != kNone) lines.push_back(divergenceOf(*this, later));
    lines.push_back(formatted("Inputs: {}. Tolerance: {}.", describe(inputs), describe(tolerance)));
    if (costs) lines.push_back(describeChange((*costs)[0], (*costs)[1]));
    if (!leftOut.empty())
        lines.push_back(formatted("Not compared, because only the reference returns {}: {}.",
                                  leftOut.size() == 1 ? "it" : "them", quoteSome(leftOut)));
    lines.append_range(describeBounds(sizes));
    if (hasBounds(*this) && inputs.isMadeUp() && !differs())
        lines.emplace_back(
            "Made-up inputs do not show that a bound is large enough. Try the largest real ones.");
    return join(lines, "\n");
}

std::string describe(const Comparison::Output& output) {
    std::string errors = describe(output.difference);
    if (output.counterpart.empty() || output.counterpart == output.name) return errors;
    return formatted("{}; against the reference's {}", errors, quote(output.counterpart));
}

}  // namespace scalpel
