#include "core/analysis/shapes/einsum.h"

#include <algorithm>
#include <map>

#include "core/base/text.h"

namespace scalpel {
namespace {

constexpr std::string_view kEllipsis = "...";
constexpr std::string_view kArrow = "->";

// A letter's code, or for the axes of an ellipsis -1, -2 and so on from the last.
using Index = int;

std::vector<Index> indicesOf(std::string_view term, int ellipsisRank) {
    std::vector<Index> indices;
    while (!term.empty()) {
        if (term.starts_with(kEllipsis)) {
            for (Index index = -ellipsisRank; index < 0; ++index) indices.push_back(index);
            term.remove_prefix(kEllipsis.size());
        } else {
            indices.push_back(static_cast<unsigned char>(term.front()));
            term.remove_prefix(1);
        }
    }
    return indices;
}

}  // namespace

std::optional<std::vector<Exprs>> einsumResultSizes(const Operands& in) {
    std::string equation(in.node.text("equation", ""));
    std::erase(equation, ' ');
    const size_t arrow = equation.find(kArrow);
    const std::vector<std::string> terms = split(equation.substr(0, arrow), ',');
    if (terms.size() != in.facts.size()) return std::nullopt;

    std::map<Index, Exprs> sizes;
    int widestEllipsis = 0;
    for (size_t slot = 0; slot < terms.size(); ++slot) {
        const Exprs* dims = in.dims(slot);
        if (!dims) return std::nullopt;
        const auto ellipsisRank = static_cast<int>(std::ssize(*dims) - std::ssize(indicesOf(terms[slot], 0)));
        const std::vector<Index> indices = indicesOf(terms[slot], ellipsisRank);
        if (indices.size() != dims->size()) return std::nullopt;
        for (size_t axis = 0; axis < indices.size(); ++axis) sizes[indices[axis]].push_back((*dims)[axis]);
        widestEllipsis = std::max(widestEllipsis, ellipsisRank);
    }

    std::vector<Exprs> result;
    if (arrow == std::string::npos) {
        // The ellipsis, and then the letters that stand once, in the order of their codes.
        for (const auto& [index, ofOperands] : sizes) {
            if (index < 0 || ofOperands.size() == 1) result.push_back(ofOperands);
        }
        return result;
    }
    for (const Index index : indicesOf(equation.substr(arrow + kArrow.size()), widestEllipsis)) {
        if (!sizes.contains(index)) return std::nullopt;
        result.push_back(sizes[index]);
    }
    return result;
}

}  // namespace scalpel
