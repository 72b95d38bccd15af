#include "core/edit/inputs/batch.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/edit/edit.h"
#include "core/edit/inputs/dimensions.h"
#include "core/edit/stored_types.h"

namespace scalpel {
namespace {

Dim parseBatch(const std::string& word) {
    const auto size = parseInteger(word);
    if (size.value_or(1) < 1 || trim(word).empty() || (!size && parseNumber(word)))
        fail("The batch is a number from 1 up, or a name such as 'batch', not {}.", quote(word));
    return size ? Dim{.value = size} : Dim{.symbol = word};
}

std::optional<Dim> leadingDim(const ModelIndex& index, ValueRef input) {
    const Type& type = index.value(input).input->type;
    return type.isTensor() && type.shape && !type.shape->empty() ? std::optional(type.shape->front())
                                                                 : std::nullopt;
}

// That of the first input with several dimensions, since a vector is often a list of settings.
Dim findBatch(const ModelIndex& index) {
    std::optional<Dim> found;
    for (const ValueRef input : index.requiredInputs()) {
        const auto dim = leadingDim(index, input);
        if (dim && index.value(input).input->type.shape.value_or(Shape()).size() > 1) return *dim;
        if (!found) found = dim;
    }
    if (!found) fail("No input of the model has a dimension that could be the batch.");
    return *found;
}

Words setLeadingDims(Draft& draft, const Dim& from, const Dim& to) {
    const ModelIndex& index = draft.index();
    const std::vector<ValueRef>& inputs = index.scope(kMainScope).inputs;
    Words names;
    for (size_t i = 0; i < inputs.size(); ++i) {
        if (index.value(inputs[i]).initializer || leadingDim(index, inputs[i]) != from) continue;
        ValueInfo& input = draft.graph(kMainScope).inputs[i];
        if (input.type.shape) input.type.shape->front() = to;
        names.push_back(input.name);
    }
    return names;
}

}  // namespace

void setBatch(Draft& draft, const Arguments& arguments) {
    const Dim wanted = parseBatch(arguments.word("size"));
    const SnapshotPtr before = draft.snapshot();
    const Dim old = findBatch(before->index());
    draft.title = "Set the batch to " + printable(arguments.word("size"));
    if (old == wanted) return draft.report.notes.push_back("The batch is that already.");

    // Even for a number the repairs are made with a symbol, which shows where the batch goes.
    const std::string symbol = "scalpel_batch";
    const Words inputs = setLeadingDims(draft, old, {.symbol = symbol});
    draft.commit();
    const int64_t oldSize = old.value.value_or(0);
    size_t repaired = 0;
    if (oldSize > 0) {
        repaired = repairBatch(draft, *before, symbol, oldSize);
        const Progress& progress = draft.progress();
        Draft trial(draft.snapshot(), progress);
        refreshStoredTypes(trial, *before);
        tryBatch(trial, *before, inputs, oldSize);
        draft.skipped = trial.skipped;
        draft.report = trial.report;
    }
    if (!old.symbol.empty()) replaceSymbol(draft, old.symbol, wanted);
    replaceSymbol(draft, symbol, wanted);
    requireFittingShapes(draft, *before, "");
    draft.report.notes.insert(
        draft.report.notes.begin(),
        formatted("The batch of {} is now {}.{}", quoteSome(inputs), printable(arguments.word("size")),
                  repaired > 0
                      ? formatted(" Repaired {} that had the old one built in.", counted(repaired, "node"))
                      : ""));
}

}  // namespace scalpel
