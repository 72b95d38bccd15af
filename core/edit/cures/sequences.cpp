#include "core/edit/cures/sequences.h"

#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/pass_report.h"
#include "core/rewrite/certain_shapes.h"
#include "core/rewrite/unused.h"

namespace scalpel {
namespace {

bool makesSequence(const Shapes& shapes, const IndexedNode& entry) {
    return std::ranges::any_of(entry.outputs, [&](ValueRef output) {
        if (output == kNone) return false;
        const std::vector<Wrapper>& wrappers = shapes.fact(output).wrappers;
        return !wrappers.empty() && wrappers.front().kind == Wrapper::Kind::Sequence;
    });
}

void replaceSequences(Draft& draft) {
    const SnapshotPtr before = draft.snapshot();
    CertainShapes shapes(draft);
    for (bool hasChanged = true; hasChanged;) {
        const SnapshotPtr start = draft.snapshot();
        // The readers go first, since a Loop is recognised by the Gathers that they become.
        hasChanged = replaceSequenceReaders(draft, *shapes.now()) > 0 ||
                     replaceCollectingLoops(draft, *shapes.now()) > 0;
        if (draft.commit()) removeOrphans(draft, start->index());
    }
    if (draft.snapshot() == before) {
        draft.report.notes.emplace_back("The model has no sequence that tensors can replace.");
    } else {
        reportChange(draft, "Replaced sequences by tensors", before->index());
    }
    LeftAlone left;
    for (const IndexedNode& entry : draft.index().nodes()) {
        if (makesSequence(*shapes.now(), entry))
            left["its sequence is used in a way that no tensor can stand for"].push_back(
                describe(*entry.node));
    }
    reportLeft(draft, left, "alone");
}

}  // namespace

const IndexedNode* madeBy(const ModelIndex& index, ValueRef value, std::string_view op) {
    const NodeRef producer = value == kNone ? kNone : index.value(value).producer;
    if (producer == kNone) return nullptr;
    const IndexedNode& entry = index.node(producer);
    const bool fits = entry.node->is(op) && !entry.node->refersToCaller() && entry.input(0) != kNone;
    return fits && !index.scope(entry.scope).hasCycle ? &entry : nullptr;
}

const Fact& certainFact(const Shapes& shapes, ValueRef value) {
    static const Fact kNothing;
    return value == kNone || shapes.fact(value).isAssumed ? kNothing : shapes.fact(value);
}

EditKind sequencesEdit() {
    return Declaration<>({.id = "replace_sequences",
                          .title = "Replace sequences",
                          .help = "Compute with tensors what the model computes with sequences",
                          .reach = Reach::Pass})
        .menu({.section = Section::Cures})
        .appliedBy(replaceSequences);
}

}  // namespace scalpel
