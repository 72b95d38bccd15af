#include "core/base/text.h"
#include "core/edit/node_address.h"
#include "core/rewrite/splice.h"
#include "core/rewrite/unused.h"

namespace scalpel {

void takeBranch(Draft& draft, const Arguments& arguments) {
    const SnapshotPtr before = draft.snapshot();
    const ModelIndex& index = before->index();
    const NodeRef ref = requireNode(index, arguments.required("node"));
    const Node& node = *index.node(ref).node;
    if (!node.is("If")) fail("{} is not an If.", describe(node));
    const std::string& which = arguments.required("branch");
    const ScopeRef branch = index.body(ref, which.ends_with("_branch") ? which : which + "_branch");
    if (branch == kNone) fail("The branch is 'then' or 'else', not {}.", quote(which));
    if (!index.scope(branch).graph->sparseInitializers.empty())
        fail("A branch with sparse initializers cannot take its If's place.");
    inlineBranches(draft, std::array{branch});
    removeOrphans(draft, index);
    draft.title = formatted("Keep the {} of {}", index.scope(branch).attribute->name, describe(node));
    draft.report.notes.push_back(
        formatted("Replaced {} by its {}.", describe(node), index.scope(branch).attribute->name));
}

}  // namespace scalpel
