#include <iostream>

#include "app/json.h"
#include "app/proving.h"
#include "core/model/address.h"

namespace scalpel {
namespace {

Json asJson(const std::string& name, const Difference& difference) {
    const auto number = [&](double value) { return difference.hasNumbers ? Json(value) : Json(); };
    return {{"name", name},
            {"verdict", toString(difference.verdict)},
            {"max_abs_error", number(difference.absolute)},
            {"max_rel_error", number(difference.relative)},
            {"cosine", number(difference.cosine)},
            {"mismatches", difference.mismatches},
            {"remark", difference.remark}};
}

Json asJson(const Comparison& comparison, const ModelIndex& later, Tolerance tolerance) {
    Json outputs = Json::array();
    for (const auto& [name, difference] : comparison.outputs) outputs.push_back(asJson(name, difference));
    const ValueRef first = comparison.firstDivergence;
    return {{"match", comparison.matches()},
            {"rtol", tolerance.rtol},
            {"atol", tolerance.atol},
            {"outputs", outputs},
            {"first_divergence",
             first == kNone ? Json() : asJson(addressOf(later, first), comparison.inner.at(first))},
            {"failure", comparison.failure.empty() ? Json() : Json(comparison.failure)},
            {"notes", comparison.report.notes}};
}

int compare(const Invocation& invocation) {
    const InputSpec spec = inputSpec(invocation);
    const SnapshotPtr reference = invocation.load(0);
    const SnapshotPtr later = invocation.load(1);
    const Tolerance tolerance = toleranceFrom(invocation, usualTolerance(*reference, *later, {}));
    const Comparison comparison = compareModels(reference, later, {spec, tolerance, true}, {});
    printReport(comparison.report);
    std::cout << (invocation.has("--json") ? toText(asJson(comparison, later->index(), tolerance))
                                           : formatComparison(comparison, later->index()));
    return comparison.matches() ? 0 : 1;
}

}  // namespace

Command compareCommand() {
    Command command{.name = "compare",
                    .help = "Run two models on the same inputs, and name the first tensor that diverges",
                    .options = inputFlags(),
                    .modelCount = 2,
                    .run = compare};
    command.options.append_range(toleranceFlags());
    command.options.push_back({"--json", Parameter::Kind::Switch, "", "Print JSON"});
    return command;
}

}  // namespace scalpel
