#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/inputs/batch_axis.h"
#include "core/edit/inputs/batch_check.h"
#include "core/edit/inputs/batch_inputs.h"
#include "core/edit/inputs/batch_repair.h"
#include "core/edit/inputs/dimensions.h"
#include "core/model/dimension_names.h"
#include "core/rewrite/stored_types.h"

namespace scalpel {
namespace {

struct NewBatch {
    std::string size;
};

Dim parseBatch(const std::string& word) {
    const auto size = parseInteger(word);
    if (size.value_or(1) < 1 || trim(word).empty() || (!size && parseNumber(word)))
        fail("The batch is a number from 1 up, or a name such as 'batch', not {}.", quote(word));
    return size ? Dim{.value = size} : dimensionNamed(word);
}

struct Candidate {
    ModelPtr model;
    BatchRepairs repairs;
    Result<BatchVerdict> verdict;

    bool isProven() const { return verdict && verdict->kind == BatchVerdict::Kind::Same; }
};

// Leaves the draft as it is, since another repair may have to be tried.
Candidate tryRepair(const Draft& draft, const Snapshot& before, const BatchCheck& check, BatchOrder order) {
    Draft repaired(draft.snapshot(), draft.progress());
    Candidate candidate{.repairs = repairBatch(repaired, before, check.oldSize(), order)};
    repaired.commit();
    candidate.model = repaired.index().model();
    refreshStoredTypes(repaired, before);
    candidate.verdict = attempt([&] { return check.judge(repaired.snapshot()); });
    draft.progress().throwIfCancelled();
    return candidate;
}

// At a batch of 1 a Reshape can be read in two ways, and only the results tell which is meant.
Candidate chooseRepair(const Draft& draft, const Snapshot& before, const BatchCheck& check) {
    Candidate kept = tryRepair(draft, before, check, BatchOrder::Kept);
    if (kept.isProven() || check.oldSize() != 1) return kept;
    Candidate moved = tryRepair(draft, before, check, BatchOrder::Moved);
    if (moved.isProven()) return moved;
    if (kept.verdict && !moved.repairs.firstMove.empty()) {
        fail("{} may stand for a Transpose of the batch, and no trial can tell whether it does. {}",
             moved.repairs.firstMove, kept.verdict->message);
    }
    return kept;
}

// Returns how many nodes had the old size built in.
size_t repairFixedBatch(Draft& draft, const SnapshotPtr& before, const StringList& inputs, int64_t oldSize) {
    const BatchCheck check(before, inputs, oldSize, draft.progress());
    const Candidate chosen = chooseRepair(draft, *before, check);
    const BatchVerdict verdict = orThrow(chosen.verdict);
    draft.model() = *chosen.model;
    draft.commit();
    if (verdict.kind == BatchVerdict::Kind::Untried) {
        draft.skip(verdict.message);
    } else {
        draft.report.notes.push_back(verdict.message);
    }
    return chosen.repairs.nodeCount;
}

void setBatch(Draft& draft, const NewBatch& settings) {
    const Dim wanted = parseBatch(settings.size);
    const SnapshotPtr before = draft.snapshot();
    const Dim old = findBatch(before->index());
    draft.title = "Set the batch to " + printable(settings.size);
    if (old == wanted) return draft.report.notes.push_back("The batch is that already.");

    const StringList inputs = markBatchInInputs(draft);
    const int64_t oldSize = old.value.value_or(0);
    const size_t repaired = oldSize > 0 ? repairFixedBatch(draft, before, inputs, oldSize) : 0;
    if (isNamed(old)) replaceSymbol(draft, old.symbol, wanted);
    replaceSymbol(draft, kBatchSymbol, wanted);
    requireFittingShapes(draft, *before, "");
    draft.report.notes.insert(
        draft.report.notes.begin(),
        formatted("The batch of {} is now {}.{}", quoteSome(inputs), printable(settings.size),
                  repaired > 0
                      ? formatted(" Repaired {} that had the old one built in.", counted(repaired, "node"))
                      : ""));
}

}  // namespace

EditKind batchEdit() {
    return Declaration<NewBatch>({.id = "batch",
                                  .title = "Set the batch",
                                  .help = "Make the batch dynamic or another number, repair what had the old "
                                          "one built in, and try it",
                                  .reach = Reach::Pass,
                                  .changesTypes = true})
        .text(&NewBatch::size, {.key = "size",
                                .help = "The new batch: a number, or a name to make it dynamic",
                                .placeholder = "N|SYMBOL",
                                .isRequired = true})
        .menu({.arguments = {{"size", {"batch"}}}})
        .appliedBy(setBatch);
}

}  // namespace scalpel
