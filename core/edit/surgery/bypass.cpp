#include <algorithm>

#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/node_address.h"
#include "core/rewrite/rewire.h"
#include "core/rewrite/splice.h"
#include "core/rewrite/unused.h"

namespace scalpel {
namespace {

struct Bypass {
    std::vector<NodeRef> nodes;
    std::optional<int64_t> input;
};

// The first input that is not stored, has the result's type, and best of all has its shape.
ValueRef chooseInput(const Draft& draft, const IndexedNode& entry) {
    const Fact& result = draft.shapes().fact(entry.output(0));
    const auto fit = [&](ValueRef input) {
        if (input == kNone) return std::tuple(false, false, false, false);
        const Fact& fact = draft.shapes().fact(input);
        return std::tuple(true, !draft.index().storedValue(input), fact.element == result.element,
                          fact.dims == result.dims);
    };
    return entry.inputs.empty() ? kNone : std::ranges::max(entry.inputs, {}, fit);
}

void bypass(Draft& draft, NodeRef ref, const Bypass& settings) {
    const ModelIndex& index = draft.index();
    const IndexedNode& entry = index.node(ref);
    const ValueRef result = entry.output(0);
    if (result == kNone) fail("{} has no first result to join.", describe(*entry.node));
    const ValueRef source = settings.input ? entry.input(*settings.input) : chooseInput(draft, entry);
    if (source == kNone) fail("{} has no such input to pass on.", describe(*entry.node));
    for (const ValueRef other : std::span(entry.outputs).subspan(1)) {
        if (other != kNone && (!index.value(other).uses.empty() || index.value(other).isOutput))
            fail("{} cannot be bypassed: its result {} is used too.", describe(*entry.node),
                 quote(index.value(other).name));
    }
    const Type from = draft.shapes().type(source);
    const Type to = draft.shapes().type(result);
    if (from != to && from.isKnown() && to.isKnown())
        draft.report.warnings.push_back(formatted("The readers of {} now get {} in place of {}.",
                                                  describe(*entry.node), toString(from), toString(to)));

    draft.remove(ref);
    const Value& value = index.value(result);
    // An Identity in the place of an Identity would be no bypass.
    if (entry.node->is("Identity") && value.isOutput && entry.scope == kMainScope) {
        if (!canMakeOutput(index, source, result))
            fail("{} is needed to give the output {} its name.", describe(*entry.node), quote(value.name));
        renameValue(draft, source, std::string(value.name));
    } else {
        rewireAll(draft, result, source);
    }
    // Last, because renaming goes by position.
    forgetResultTypes(draft, ref);
}

void bypassNodes(Draft& draft, const Bypass& settings) {
    const SnapshotPtr before = draft.snapshot();
    const std::vector<NodeRef>& nodes = settings.nodes;
    for (const NodeRef node : nodes) {
        const NodeId id = before->index().node(node).node->id;
        const auto now = std::ranges::find(draft.index().nodes(), id,
                                           [](const IndexedNode& entry) { return entry.node->id; });
        bypass(draft, static_cast<NodeRef>(now - draft.index().nodes().begin()), settings);
        draft.commit();
    }
    removeOrphans(draft, before->index());
    draft.title = "Bypass " + describeNodes(before->index(), nodes);
    draft.report.notes.push_back(formatted("Bypassed {}.", describeNodes(before->index(), nodes)));
}

}  // namespace

EditKind bypassEdit() {
    return Declaration<Bypass>({.id = "bypass",
                                .title = "Bypass",
                                .help = "Remove nodes, and join their readers to their input",
                                .changesTypes = true})
        .nodes(&Bypass::nodes,
               {.key = "nodes", .help = "The nodes, each by one of its results", .isRequired = true})
        .integer(&Bypass::input, {"input", "Which input to pass on, counted from 0"})
        .menu({Section::Removals, "&Bypass", Needs::Nodes, "nodes", "B"})
        .appliedBy(bypassNodes);
}

}  // namespace scalpel
