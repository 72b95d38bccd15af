
#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/surgery/literals.h"

namespace scalpel {
namespace {

struct AttributeChanges {
    NodeRef node = kNone;
    StringList assignments;
    StringList removed;
};

void editAttributes(Draft& draft, const AttributeChanges& settings) {
    const NodeRef ref = settings.node;
    const IndexedNode& entry = draft.index().node(ref);
    if (settings.assignments.empty() && settings.removed.empty()) return;
    Node& node = draft.node(ref);
    for (const std::string& name : settings.removed) {
        if (!node.attribute(name)) fail("{} has no attribute {}.", describe(node), quote(name));
        node.erase(name);
    }
    setAttributes(node, draft.index().opsets(entry.scope), settings.assignments);
    draft.title = "Edit " + describe(node);
    draft.report.notes.push_back(formatted("Changed the attributes of {}.", describe(node)));
}

}  // namespace

EditKind attributesEdit() {
    return Declaration<AttributeChanges>({.id = "attributes",
                                          .title = "Edit attributes",
                                          .help = "Set and remove the attributes of a node",
                                          .changesTypes = true})
        .node(&AttributeChanges::node,
              {.key = "node", .help = "The node, by one of its results", .isRequired = true})
        .list(&AttributeChanges::assignments, {"set", "The new values", "NAME=VALUE"})
        .list(&AttributeChanges::removed, {"remove", "The attributes to remove", "NAME"})
        .menu({.section = Section::Changes,
               .text = "Edit &attributes…",
               .needs = Needs::OneNode,
               .keys = "A",
               .hasOwnForm = true})
        .appliedBy(editAttributes);
}

}  // namespace scalpel
