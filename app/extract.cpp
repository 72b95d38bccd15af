#include "app/command.h"
#include "app/saving.h"

namespace scalpel {
namespace {

// --inputs for the edit's --extract-inputs.
std::string shortFlag(const Parameter& parameter) {
    return "--" + parameter.flag.substr(std::string_view("--extract-").size());
}

int extract(const Invocation& invocation) {
    Edit edit{"extract"};
    for (const Parameter& parameter : requireEditKind(edit.id).parameters) {
        if (invocation.has(shortFlag(parameter)))
            edit.arguments.set(std::string(parameter.key), invocation.options.words(shortFlag(parameter)));
    }
    editAndSave(invocation, {{edit}});
    return 0;
}

}  // namespace

Command extractCommand() {
    Command command{
        .name = "extract", .help = "Save a part of a model", .writesOutput = true, .run = extract};
    for (const Parameter& parameter : requireEditKind("extract").parameters)
        command.options.push_back(
            {shortFlag(parameter), parameter.kind, parameter.placeholder, parameter.help});
    command.options.append_range(saveFlags());
    return command;
}

}  // namespace scalpel
