#include "core/analysis/shapes/einsum.h"

#include <algorithm>
#include <map>

#include "core/base/text.h"

namespace scalpel {
namespace {

constexpr std::string_view kEllipsis = "...";
constexpr std::string_view kArrow = "->";

std::vector<EinsumLabel> labelsOf(std::string_view term, int ellipsisRank) {
    std::vector<EinsumLabel> labels;
    while (!term.empty()) {
        if (term.starts_with(kEllipsis)) {
            for (EinsumLabel label = -ellipsisRank; label < 0; ++label) labels.push_back(label);
            term.remove_prefix(kEllipsis.size());
        } else {
            labels.push_back(static_cast<unsigned char>(term.front()));
            term.remove_prefix(1);
        }
    }
    return labels;
}

}  // namespace

std::optional<EinsumEquation> parseEinsum(std::string text, std::span<const size_t> ranks) {
    std::erase(text, ' ');
    const size_t arrow = text.find(kArrow);
    const std::vector<std::string> terms = split(text.substr(0, arrow), ',');
    if (terms.size() != ranks.size()) return std::nullopt;

    EinsumEquation equation;
    std::map<EinsumLabel, int> occurrences;
    int widestEllipsis = 0;
    for (size_t slot = 0; slot < terms.size(); ++slot) {
        const int ellipsisRank =
            static_cast<int>(ranks[slot]) - static_cast<int>(labelsOf(terms[slot], 0).size());
        const std::vector<EinsumLabel>& labels =
            equation.operands.emplace_back(labelsOf(terms[slot], ellipsisRank));
        if (labels.size() != ranks[slot]) return std::nullopt;
        for (const EinsumLabel label : labels) ++occurrences[label];
        widestEllipsis = std::max(widestEllipsis, ellipsisRank);
    }

    if (arrow == std::string::npos) {
        // The ellipsis, and then the letters that stand once, in the order of their codes.
        for (const auto& [label, count] : occurrences) {
            if (label < 0 || count == 1) equation.result.push_back(label);
        }
        return equation;
    }
    equation.result = labelsOf(text.substr(arrow + kArrow.size()), widestEllipsis);
    const auto isDefined = [&](EinsumLabel label) { return occurrences.contains(label); };
    return std::ranges::all_of(equation.result, isDefined) ? std::optional(equation) : std::nullopt;
}

std::optional<std::vector<Exprs>> einsumResultSizes(const Operands& in) {
    std::vector<size_t> ranks;
    for (size_t slot = 0; slot < in.facts.size(); ++slot) {
        if (!in.dims(slot)) return std::nullopt;
        ranks.push_back(in.dims(slot)->size());
    }
    const auto equation = parseEinsum(std::string(in.node.text("equation", "")), ranks);
    if (!equation) return std::nullopt;

    std::map<EinsumLabel, Exprs> sizes;
    for (size_t slot = 0; slot < ranks.size(); ++slot) {
        for (size_t axis = 0; axis < ranks[slot]; ++axis)
            sizes[equation->operands[slot][axis]].push_back((*in.dims(slot))[axis]);
    }
    std::vector<Exprs> result;
    for (const EinsumLabel label : equation->result) result.push_back(sizes[label]);
    return result;
}

}  // namespace scalpel
