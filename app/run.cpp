#include <algorithm>
#include <iostream>

#include "app/proving.h"
#include "core/analysis/labels.h"
#include "core/base/text.h"
#include "core/io/npz.h"
#include "core/proof/test_case.h"

namespace scalpel {
namespace {

// "y.0", unless an output has that name.
std::string elementName(const Data& outputs, const Datum& sequence, size_t position) {
    std::string name = formatted("{}.{}", sequence.name, position);
    while (std::ranges::contains(outputs, name, &Datum::name)) name += '_';
    return name;
}

// Each has the name that it is saved under.
std::vector<TensorPtr> flatten(const Data& outputs, const std::string& prefix) {
    std::vector<TensorPtr> tensors;
    for (const Datum& output : outputs) {
        for (size_t i = 0; i < output.tensors.size(); ++i) {
            const std::string name = output.isSequence ? elementName(outputs, output, i) : output.name;
            tensors.push_back(withName(output.tensors[i], prefix + name));
        }
    }
    return tensors;
}

int run(const Invocation& invocation) {
    const InputSpec spec = inputSpec(invocation);
    const SnapshotPtr snapshot = invocation.load();
    const bool saves = invocation.has("--save-outputs");
    const Path target = invocation.word("--save-outputs");
    if (saves && target.extension() != ".npz") fail("The name after --save-outputs must end in .npz.");
    if (!saves && spec.files == StringList{invocation.models.front()}) {
        const Comparison comparison = checkTestCase(snapshot, invocation.models.front(), {});
        printReport(comparison.report);
        if (!comparison.failure.empty()) throw Failure(comparison.failure);
        std::cout << formatComparison(comparison, snapshot->index());
        return comparison.matches() ? 0 : 1;
    }
    Report report;
    const auto [feeds, origin] = loadInputs(snapshot->index(), spec, report);
    printReport(report);
    std::vector<TensorPtr> results;
    const Progress progress;
    Recorder recorder(snapshot, {}, progress, {}, {.provider = chosenExtensions().provider});
    for (size_t i = 0; i < feeds.size(); ++i) {
        const RunRecord observed = recorder.run(feeds[i]);
        if (!observed.failure.empty()) throw Failure(observed.failure + blameMadeUp(origin));
        if (i == 0 && !observed.providerNote.empty()) printReport({{observed.providerNote}});
        results.append_range(flatten(observed.outputs, feeds.size() > 1 ? formatted("{}/", i) : ""));
    }
    for (const TensorPtr& tensor : results) {
        std::cout << formatted("{}  {}  {}\n", printable(tensor->name), toString(tensor->type()),
                               elementCount(tensor->dims) <= 8 || !tensor->data
                                   ? formatValues(*tensor, 8)
                                   : summarise(statisticsOf(*tensor)));
    }
    if (saves) writeNpz(results, target);
    return 0;
}

}  // namespace

Command runCommand() {
    Command command{.name = "run",
                    .help = "Run a model on ONNX Runtime, or check a test case",
                    .options = inputFlags(),
                    .run = run};
    command.options.push_back({"--save-outputs", Parameter::Kind::Word, "F.npz", "Save the outputs"});
    return command;
}

}  // namespace scalpel
