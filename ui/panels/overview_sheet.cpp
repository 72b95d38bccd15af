#include "ui/panels/overview_sheet.h"

#include "core/analysis/labels.h"
#include "core/base/text.h"
#include "core/workflow/profiling.h"
#include "ui/kit/qt_text.h"
#include "ui/panels/property_sheet.h"

namespace scalpel {
namespace {

// Those of the graph that is shown, or else the first elsewhere.
void selectOperator(Document& document, const std::string& op) {
    const ModelIndex& index = document.index();
    Selection shown;
    std::optional<Match> first;
    for (NodeRef node = 0; node < std::ssize(index.nodes()); ++node) {
        if (qualifiedOp(*index.node(node).node) != op) continue;
        if (!first) first = {.node = node};
        if (index.node(node).scope == document.picture()->diagram().scope) shown.push_back({.node = node});
    }
    if (shown.size() > 1) return document.viewState().select(std::move(shown));
    if (first) document.viewState().reveal(shown.empty() ? *first : shown.front());
}

}  // namespace

void OverviewSheet::addNumbers(PropertySheet& sheet) const {
    sheet.addProperty(QObject::tr("Parameters"), toQt(formatAmount(numbers.parameters)));
    StringList lines;
    for (const auto& [element, bytes] : numbers.weightBytes) {
        constexpr uint64_t kLeastShare = 1000;
        if (bytes * kLeastShare >= numbers.weightBytes.front().second)
            lines.push_back(formatted("{} {}", formatBytes(bytes), toString(element)));
    }
    sheet.addProperty(QObject::tr("Weights"), toQt(join(lines, "\n")));
    lines.clear();
    for (const auto& [symbol, size] : numbers.sizes) {
        const bool endsInDigit = std::isdigit(static_cast<uint8_t>(symbol.back())) != 0;
        lines.push_back(formatted("{}{}{}", printable(symbol), endsInDigit ? "=" : "\u00A0", size));
    }
    std::string macs = (numbers.lacksMacs ? "at least " : "") + formatAmount(numbers.macs);
    if (!lines.empty()) macs += ", with " + elide(join(lines, ", "), 120);
    if (numbers.macs > 0) sheet.addProperty(QObject::tr("Multiply-accumulates"), toQt(macs));
}

void OverviewSheet::addOperators(PropertySheet& sheet, Document& document) const {
    constexpr size_t kMostListed = 40;
    if (!operators.empty()) sheet.addHeading(QObject::tr("Operators"));
    for (const auto& [op, count] : operators | std::views::take(kMostListed))
        sheet.addLink(toQt(formatCount(count)), toQt(op), {},
                      [&document, op] { selectOperator(document, op); });
    if (operators.size() > kMostListed)
        sheet.addParagraph(QObject::tr("and %1 more").arg(operators.size() - kMostListed));
}

}  // namespace scalpel
