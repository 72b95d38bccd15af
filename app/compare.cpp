#include <iostream>

#include "app/json.h"
#include "app/proving.h"
#include "core/analysis/labels.h"
#include "core/base/text.h"
#include "core/edit/node_address.h"
#include "core/model/address.h"
#include "core/workflow/noise_sources.h"

namespace scalpel {
namespace {

Json asJson(const std::string& name, const Difference& difference) {
    const auto number = [&](double value) { return difference.hasNumbers ? Json(value) : Json(); };
    return {{"name", name},
            {"verdict", toString(difference.verdict)},
            {"max_abs_error", number(difference.absolute)},
            {"max_rel_error", number(difference.relative)},
            {"cosine", number(difference.cosine)},
            {"snr_db", number(difference.snr())},
            {"mismatches", difference.mismatches},
            {"remark", difference.remark}};
}

Json textOrNull(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

Json asJson(std::span<const Comparison::Output> outputs) {
    Json list = Json::array();
    for (const Comparison::Output& output : outputs) {
        Json& entry = list.emplace_back(asJson(output.name, output.difference));
        entry["reference"] = textOrNull(output.counterpart);
    }
    return list;
}

Json asJson(const InputOrigin& origin) {
    return {{"files", origin.files},
            {"made_up", origin.madeUp},
            {"seed", origin.seed},
            {"sets", origin.setCount}};
}

Json asJson(const ModelCost& cost) {
    return {{"bytes", cost.bytes}, {"microseconds", orNull(cost.microseconds)}};
}

Json boundsAsJson(std::span<const SizeReading> sizes) {
    Json list = Json::array();
    for (const SizeReading& size : sizes) {
        if (!size.bound) continue;
        list.push_back({{"address", size.address},
                        {"bound", static_cast<double>(*size.bound)},
                        {"largest", size.largest ? Json(static_cast<double>(*size.largest)) : Json()},
                        {"binds", size.binds}});
    }
    return list;
}

Json asJson(const Comparison& comparison, const ModelIndex& later) {
    const ValueRef first = comparison.firstDivergence;
    return {{"match", comparison.matches()},
            {"complete", comparison.isComplete()},
            {"inputs", asJson(comparison.inputs)},
            {"rtol", comparison.tolerance.rtol},
            {"atol", comparison.tolerance.atol},
            {"min_snr_db", orNull(comparison.tolerance.minSnr)},
            {"reference_cost", asJson(comparison.costs.value()[0])},
            {"cost", asJson(comparison.costs.value()[1])},
            {"outputs", asJson(comparison.outputs)},
            {"last_shared", asJson(comparison.lastShared)},
            {"left_out", comparison.leftOut},
            {"bounds", boundsAsJson(comparison.sizes)},
            {"first_divergence",
             first == kNone ? Json() : asJson(addressOf(later, first), comparison.inner.at(first))},
            {"failure", textOrNull(comparison.failure)},
            {"load_failure", textOrNull(comparison.loadFailure)},
            {"notes", comparison.report.notes},
            {"warnings", comparison.report.warnings}};
}

Json asJson(const NoiseSources& sources, const ModelIndex& later) {
    Json json = {{"layers", Json::array()}, {"nodes", Json::array()}};
    for (const auto& [layer, path, share] : sources.layers)
        json["layers"].push_back({{"path", path}, {"share", share}});
    for (const auto& [node, snr, share] : sources.nodes) {
        json["nodes"].push_back({{"address", addressOfNode(later, node)},
                                 {"op", later.node(node).node->op},
                                 {"share", share},
                                 {"snr_db", snr}});
    }
    return json;
}

std::string asText(const NoiseSources& sources, const ModelIndex& later) {
    constexpr size_t kMostPrintedNodes = 20;
    if (sources.nodes.empty()) return "No node adds any noise.\n";
    std::string text = "Where the noise comes from:\n";
    for (const auto& [layer, path, share] : sources.layers)
        text += formatted("  Layer {} {}\n", quote(path), describeShare(share));
    for (const auto& [node, snr, share] : sources.nodes | std::views::take(kMostPrintedNodes))
        text += formatted("  {} {} {}\n", printable(later.node(node).op),
                          quote(nodeLabel(*later.node(node).node)), describeShare(share, snr));
    return text;
}

int compare(const Invocation& invocation) {
    Samples samples = samplesFrom(invocation);
    if (invocation.has("--min-snr")) samples.minSnr = parseDecibels(invocation.word("--min-snr"));
    if (samples.minSnr && (invocation.has("--rtol") || invocation.has("--atol")))
        fail("--min-snr takes the place of --rtol and --atol, so give only one kind.");
    const SnapshotPtr reference = invocation.load(0);
    const SnapshotPtr later = invocation.load(1);
    const Tolerance tolerance = samples.toleranceOr(usualTolerance(*reference, *later, {}));
    const bool ranks = invocation.has("--rank");
    const CompareOptions options{.inputs = samples.inputs,
                                 .tolerance = tolerance,
                                 .wantsAllOutputs = true,
                                 .measuresCost = true,
                                 .measuresInner = ranks};
    const Comparison comparison = compareModels(reference, later, options, {});
    const ModelIndex& index = later->index();
    printReport(comparison.report);
    if (invocation.has("--json")) {
        Json json = asJson(comparison, index);
        if (ranks) json["ranking"] = asJson(findNoiseSources(index, comparison), index);
        std::cout << toText(json);
    } else {
        std::cout << formatComparison(comparison, index);
        if (ranks && comparison.failure.empty())
            std::cout << asText(findNoiseSources(index, comparison), index);
    }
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
    command.options.push_back({"--min-snr", Parameter::Kind::Word, "DB",
                               "Judge each output by its signal-to-noise ratio instead", "Inputs"});
    command.options.push_back({"--rank", Parameter::Kind::Switch, "",
                               "List the layers and nodes by the share of the noise that each adds"});
    command.options.push_back({"--json", Parameter::Kind::Switch, "", "Print JSON"});
    return command;
}

}  // namespace scalpel
