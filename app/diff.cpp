#include "core/proof/diff.h"

#include <iostream>

#include "app/command.h"
#include "app/json.h"
#include "core/base/text.h"

namespace scalpel {
namespace {

int diff(const Invocation& invocation) {
    const SnapshotPtr earlier = invocation.load(0);
    const std::vector<Change> changes = diffModels(*earlier, *invocation.load(1), {});
    Json list = Json::array();
    std::string text;
    for (const Change& change : changes) {
        list.push_back({{"kind", toString(change.kind)},
                        {"subject", change.subject},
                        {"name", change.name},
                        {"message", change.message}});
        text += formatted("{:<8} {}\n", toString(change.kind), change.message);
    }
    text += changes.empty() ? "No differences.\n" : counted(changes.size(), "difference") + ".\n";
    std::cout << (invocation.has("--json") ? toText({{"changes", list}}) : text);
    return changes.empty() ? 0 : 1;
}

}  // namespace

Command diffCommand() {
    return {.name = "diff",
            .help = "List what differs between two models, in structure and weights",
            .options = {{"--json", Parameter::Kind::Switch, "", "Print JSON"}},
            .modelCount = 2,
            .run = diff};
}

}  // namespace scalpel
