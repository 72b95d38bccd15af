#include <iostream>

#include "app/command.h"
#include "app/json.h"
#include "core/base/text.h"
#include "ui/kit/built_in.h"

namespace scalpel {
namespace {

Json orNull(std::optional<int64_t> number) {
    return number ? Json(*number) : Json();
}

std::string_view statusOf(const TfOperator& entry, int64_t opset) {
    if (entry.isIgnored) return "ignored";
    return entry.blocks(opset) ? "unsupported" : "supported";
}

Json asJson(const TfModel& model, std::span<const TfOperator> operators, int64_t opset) {
    Json list = Json::array();
    Json unsupported = Json::array();
    for (const TfOperator& entry : operators) {
        list.push_back({{"op", entry.name},
                        {"count", entry.count},
                        {"status", statusOf(entry, opset)},
                        {"lowest_opset", orNull(entry.lowestOpset)}});
        if (entry.blocks(opset)) unsupported.push_back(entry.name);
    }
    return {{"format", infoOf(model.format).id},
            {"opset", opset},
            {"operators", list},
            {"unsupported", unsupported},
            {"lowest_opset", orNull(lowestSufficientOpset(operators))}};
}

int listOperators(const Invocation& invocation) {
    const int64_t opset = invocation.integer("--opset", kDefaultTfCheckOpset, 1);
    const TfOpsTable table = loadTfOpsTable(invocation.word("--ops-table"));
    const TfModel model = readTfModel(invocation.models.front());
    const std::vector<TfOperator> operators = listTfOperators(model, table);
    Report report;
    if (opset > table.newestOpset)
        report.notes.push_back(formatted("The table ends at opset {}.", table.newestOpset));
    for (const TfOperator& entry : operators) {
        if (entry.blocks(opset))
            report.warnings.push_back(formatted("{} cannot convert at opset {}: {}.", printable(entry.name),
                                                opset, describeStatus(entry, opset)));
    }
    if (invocation.has("--json")) {
        std::cout << toText(asJson(model, operators, opset));
    } else {
        for (const TfOperator& entry : operators)
            std::cout << formatted("{:<32}{:>8}  {}\n", printable(entry.name), formatCount(entry.count),
                                   describeStatus(entry, opset));
        std::cout << summariseConversion(operators, opset) << '\n';
    }
    printReport(report);
    return invocation.has("--strict") && !report.warnings.empty() ? 1 : 0;
}

}  // namespace

Command tfOpsCommand() {
    using enum Parameter::Kind;
    return {.name = "tf-ops",
            .help = "List a TensorFlow model's operators, and those that will not convert",
            .options = {{"--opset", Word, "N", "The opset to convert to (default 12)"},
                        {"--ops-table", Word, "F.json",
                         "Another table of the operators that each opset supports"},
                        {"--strict", Switch, "", "Exit with 1 if an operator cannot convert"},
                        {"--json", Switch, "", "Print JSON"}},
            .foreignModel = "A SavedModel's folder or file, or a frozen graph; binary or .pbtxt",
            .run = listOperators};
}

}  // namespace scalpel
