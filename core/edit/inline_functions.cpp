#include <algorithm>

#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/opset/opset.h"
#include "core/edit/pass_report.h"
#include "core/rewrite/imports.h"
#include "core/rewrite/instantiate.h"
#include "core/rewrite/splice.h"

namespace scalpel {
namespace {

// A few functions that each call the next twice make more nodes than any memory holds.
constexpr size_t kMostNodes = 2'000'000;

void inlineCall(Draft& draft, NodeRef ref, const Function& function) {
    const IndexedNode& entry = draft.index().node(ref);
    const Node& call = *entry.node;
    const std::string stem = call.name.empty() ? std::string(nodeAddress(call)) : call.name;
    const auto freshName = [&](const std::string& name) {
        return draft.freshName(formatted("{}/{}", stem, name));
    };
    Fragment fragment;
    for (Node& node : instantiate(function, call, freshName)) {
        if (!node.name.empty()) node.name = freshName(node.name);
        fragment.parts.emplace_back(std::move(node));
    }
    for (const Opset& opset : function.opsets) importOpset(draft, kMainScope, opset);
    splice(draft, std::array{ref}, std::move(fragment));
}

// From the outside in, so that each call has its attributes' values when its turn comes. Returns how many
// there were.
size_t inlineOutermostCalls(Draft& draft, size_t depth) {
    const ModelIndex& index = draft.index();
    std::map<const Function*, Function> converted;
    size_t calls = 0;
    size_t nodes = index.nodes().size();
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        const IndexedNode& entry = index.node(ref);
        if (entry.callee == kNone || index.scope(entry.scope).function) continue;
        draft.progress().throwIfCancelled();
        const Function* function = index.scope(entry.callee).function;
        nodes += function->body->nodes.size();
        if (depth > index.model()->functions.size())
            fail("The function {} calls itself, so it cannot be inlined.", quote(function->name));
        if (nodes > kMostNodes) fail("Inlined, the model would have over {} nodes.", formatCount(kMostNodes));
        if (!converted.contains(function)) {
            converted[function] = convertedFunction(*function, standardOpsetFor(index, kMainScope),
                                                    draft.snapshot()->workers(), draft.progress());
        }
        inlineCall(draft, ref, converted[function]);
        ++calls;
    }
    draft.commit();
    return calls;
}

void inlineFunctions(Draft& draft) {
    const SnapshotPtr before = draft.snapshot();
    const size_t functions = before->model()->functions.size();
    if (functions == 0) {
        draft.report.notes.emplace_back("The model has no functions.");
        return;
    }
    if (!before->model()->training.empty())
        fail("The functions of a model with training information cannot be inlined.");
    size_t calls = 0;
    for (size_t depth = 1;; ++depth) {
        const size_t inlined = inlineOutermostCalls(draft, depth);
        if (inlined == 0) break;
        calls += inlined;
    }
    draft.model().functions.clear();
    dropOrphanedImports(draft, before->index());
    reportChange(draft, formatted("Inlined {} of {}", counted(calls, "call"), counted(functions, "function")),
                 before->index());
}

}  // namespace

EditKind inlineFunctionsEdit() {
    return Declaration<>({.id = "inline_functions",
                          .title = "Inline functions",
                          .help = "Put the body of each of the model's functions in the place of its calls",
                          .reach = Reach::Pass})
        .appliedBy(inlineFunctions);
}

}  // namespace scalpel
