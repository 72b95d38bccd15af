#include "app/command.h"
#include "app/saving.h"

namespace scalpel {
namespace {

// The first parameter is the second model, which needs no flag here.
std::span<const Parameter> mergeOptions() {
    return std::span(requireEditKind("merge").parameters).subspan(1);
}

int merge(const Invocation& invocation) {
    Edit edit{"merge", {{"file", {invocation.models.back()}}}};
    for (const Parameter& parameter : mergeOptions()) {
        if (invocation.has(parameter.flag))
            edit.arguments.set(std::string(parameter.key), invocation.options.words(parameter.flag));
    }
    editAndSave(invocation, {{edit}});
    return 0;
}

}  // namespace

Command mergeCommand() {
    Command command{.name = "merge",
                    .help = "Make one model of two, one after the other or side by side",
                    .modelCount = 2,
                    .writesOutput = true,
                    .run = merge};
    for (const Parameter& parameter : mergeOptions())
        command.options.push_back({parameter.flag, parameter.kind, parameter.placeholder, parameter.help});
    command.options.append_range(saveFlags());
    return command;
}

}  // namespace scalpel
