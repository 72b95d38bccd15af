#include "core/edit/constants.h"

namespace scalpel {

bool takesInitializer(const ModelIndex& index, ScopeRef scope, bool isGraphOutput) {
    // Below IR version 4 an initializer must be an input too, and a subgraph's inputs count by position.
    return scope == kMainScope ||
           (index.scope(scope).owner != kNone && index.model()->irVersion >= 4 && !isGraphOutput);
}

void addInitializer(Draft& draft, ScopeRef scope, const TensorPtr& tensor) {
    draft.graph(scope).initializers.push_back(tensor);
    if (draft.index().model()->irVersion < 4)
        draft.graph(scope).inputs.push_back({tensor->name, tensor->type()});
}

Node constantNode(const TensorPtr& tensor) {
    return {.op = "Constant", .outputs = {tensor->name}, .attributes = {tensorAttribute("value", tensor)}};
}

std::string addOperand(Draft& draft, NodeRef reader, const TensorPtr& tensor, std::string_view role) {
    const IndexedNode& entry = draft.index().node(reader);
    const TensorPtr named =
        withName(tensor, draft.freshName(formatted("{}_{}", nodeAddress(*entry.node), role)));
    if (takesInitializer(draft.index(), entry.scope, false)) {
        addInitializer(draft, entry.scope, named);
    } else {
        draft.insertBefore(reader, constantNode(named));
    }
    return named->name;
}

std::string addConstantFirst(Draft& draft, ScopeRef scope, const TensorPtr& tensor,
                             const std::string& wanted) {
    const TensorPtr named = withName(tensor, draft.freshName(wanted));
    if (takesInitializer(draft.index(), scope, false)) {
        addInitializer(draft, scope, named);
    } else {
        draft.insertFirst(scope, constantNode(named));
    }
    return named->name;
}

void addConstant(Draft& draft, NodeRef after, const TensorPtr& tensor, bool isGraphOutput) {
    const ScopeRef scope = draft.index().node(after).scope;
    if (takesInitializer(draft.index(), scope, isGraphOutput)) return addInitializer(draft, scope, tensor);
    draft.insertAfter(after, constantNode(tensor));
}

}  // namespace scalpel
