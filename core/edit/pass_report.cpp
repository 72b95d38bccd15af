#include "core/edit/pass_report.h"

#include "core/base/text.h"
#include "core/model/tensor_walk.h"

namespace scalpel {

void reportChange(Draft& draft, std::string_view done, const ModelIndex& before) {
    draft.commit();
    draft.report.notes.push_back(
        formatted("{}: {} to {}, {} to {} of weights.", done, formatCount(before.nodes().size()),
                  counted(draft.index().nodes().size(), "node"), formatBytes(weightBytes(*before.model())),
                  formatBytes(weightBytes(*draft.index().model()))));
}

std::string listCounts(const OperatorCounts& counts) {
    StringList parts;
    for (const auto& [op, count] : counts)
        parts.push_back(formatted("{} {}", formatCount(count), printable(op)));
    return join(parts, ", ");
}

void reportLeft(Draft& draft, const LeftAlone& nodes, std::string_view how) {
    for (const auto& [reason, names] : nodes) {
        const std::string others =
            names.size() > 1 ? formatted(" and {} more", formatCount(names.size() - 1)) : "";
        draft.report.notes.push_back(formatted("Left {}{} {}: {}.", names.front(), others, how, reason));
    }
}

}  // namespace scalpel
