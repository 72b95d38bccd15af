#include "app/command.h"

#include <iostream>

#include "core/base/text.h"
#include "core/io/load.h"
#include "core/proof/test_case.h"
#include "core/runtime/extensions.h"

namespace scalpel {

std::vector<Command> namedCommands() {
    return {infoCommand(),   boundsCommand(),   editCommand(),    extractCommand(),
            mergeCommand(),  findCommand(),     renderCommand(),  checkCommand(),
            reduceCommand(), runCommand(),      compareCommand(), profileCommand(),
            diffCommand(),   testCaseCommand(), tfOpsCommand(),   importCommand()};
}

StringList commandNames() {
    StringList names;
    for (const Command& command : namedCommands()) names.emplace_back(command.name);
    return names;
}

std::vector<Option> allOptions(const Command& command) {
    using enum Parameter::Kind;
    if (!command.foreignModel.empty()) return command.options;
    std::vector<Option> options = {
        {"--external-data-dir", Word, "DIR", "Look for the model's external data in this folder", "Load"},
        {"--ignore-external-data", Switch, "", "Open the graph without its external data", "Load"},
        {"--custom-ops", List, "LIB", "Load these libraries of custom operators into ONNX Runtime", "Load"},
        {"--provider", Word, "NAME[=LIB]", "Run and compare on this execution provider of ONNX Runtime",
         "Load"},
        {"--provider-options", List, "KEY=VALUE", "The provider's own settings", "Load"}};
    options.append_range(command.options);
    return options;
}

int64_t Invocation::integer(std::string_view flag, int64_t fallback, int64_t lowest) const {
    if (!has(flag)) return fallback;
    const std::optional<int64_t> number = parseInteger(word(flag));
    if (number < lowest) fail("{} is a whole number from {} up, not {}.", flag, lowest, quote(word(flag)));
    return *number;
}

ExternalDataOptions Invocation::externalData() const {
    ExternalDataOptions result{.ignore = has("--ignore-external-data")};
    if (has("--external-data-dir")) result.folder = word("--external-data-dir");
    if (result.ignore && result.folder)
        fail("--external-data-dir and --ignore-external-data contradict each other.");
    return result;
}

std::optional<bool> Invocation::wantsDarkTheme() const {
    if (!has("--theme")) return std::nullopt;
    if (word("--theme") != "light" && word("--theme") != "dark")
        fail("--theme is light or dark, not {}.", quote(word("--theme")));
    return word("--theme") == "dark";
}

void Invocation::loadExtensions() const {
    const StringList& libraries = options.words("--custom-ops");
    chooseExtensions({{libraries.begin(), libraries.end()},
                      parseProvider(word("--provider"), options.words("--provider-options"))},
                     workers, {});
}

SnapshotPtr Invocation::load(size_t position) const {
    const LoadedModel loaded = orThrow(loadModel(modelFileOf(models.at(position)), externalData()));
    printReport(loaded.report);
    return std::make_shared<Snapshot>(loaded.model, workers);
}

void printReport(const Report& report) {
    for (const std::string& note : report.notes) std::cerr << note << '\n';
    for (const std::string& warning : report.warnings) std::cerr << "warning: " << warning << '\n';
}

}  // namespace scalpel
