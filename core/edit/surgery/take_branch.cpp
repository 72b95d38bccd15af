#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/rewrite/splice.h"
#include "core/rewrite/unused.h"

namespace scalpel {
namespace {

struct KeptBranch {
    NodeRef node = kNone;
    std::string branch;
};

void takeBranch(Draft& draft, const KeptBranch& settings) {
    const SnapshotPtr before = draft.snapshot();
    const ModelIndex& index = before->index();
    const NodeRef ref = settings.node;
    const Node& node = *index.node(ref).node;
    if (!node.is("If")) fail("{} is not an If.", describe(node));
    const ScopeRef branch = index.body(ref, settings.branch + "_branch");
    if (branch == kNone) fail("{} has no {} branch.", describe(node), settings.branch);
    if (!index.scope(branch).graph->sparseInitializers.empty())
        fail("A branch with sparse initializers cannot take its If's place.");
    inlineBranches(draft, std::array{branch});
    removeOrphans(draft, index);
    draft.title = formatted("Keep the {} of {}", index.scope(branch).attribute->name, describe(node));
    draft.report.notes.push_back(
        formatted("Replaced {} by its {}.", describe(node), index.scope(branch).attribute->name));
}

}  // namespace

EditKind takeBranchEdit() {
    return Declaration<KeptBranch>({.id = "take_branch",
                                    .title = "Keep one branch",
                                    .help = "Replace an If by one of its branches",
                                    .changesTypes = true})
        .node(&KeptBranch::node,
              {.key = "node", .help = "The node, by one of its results", .isRequired = true})
        .choice(&KeptBranch::branch, {.key = "branch",
                                      .help = "The branch to keep",
                                      .placeholder = "then|else",
                                      .flag = "--branch",
                                      .isRequired = true})
        .menu({Section::Removals, "Keep only the then branch", Needs::If, "node", "", {{"branch", {"then"}}}})
        .menu({Section::Removals, "Keep only the else branch", Needs::If, "node", "", {{"branch", {"else"}}}})
        .appliedBy(takeBranch);
}

}  // namespace scalpel
