#include <algorithm>

#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/model/dimension_names.h"

namespace scalpel {
namespace {

// The outputs are the model's interface, so the names that their author gave to dimensions stay.
Type refine(const Type& declared, Type inferred) {
    if (!inferred.shape) inferred.shape = declared.shape;
    if (!declared.shape || !inferred.shape || declared.shape->size() != inferred.shape->size())
        return inferred;
    for (size_t axis = 0; axis < declared.shape->size(); ++axis) {
        const Dim& given = (*declared.shape)[axis];
        Dim& dim = (*inferred.shape)[axis];
        if (!dim.value && (isNamed(given) || dim.symbol.empty())) dim = given;
    }
    return inferred;
}

size_t storeIn(Draft& draft, ScopeRef ref) {
    const ModelIndex& index = draft.index();
    const Scope& scope = index.scope(ref);
    size_t changed = 0;
    for (const NodeRef node : scope.nodes) {
        for (const ValueRef tensor : index.node(node).outputs) {
            if (tensor == kNone) continue;
            const Value& value = index.value(tensor);
            const Type type = draft.shapes().type(tensor);
            const bool isListed = value.stored && !value.isOutput;
            if (!type.isKnown() || value.isOutput || (isListed && value.stored->type == type)) continue;
            std::vector<ValueInfo>& infos = draft.graph(ref).valueInfos;
            if (isListed) {
                infos[value.stored - scope.graph->valueInfos.data()].type = type;
            } else {
                infos.push_back({std::string(value.name), type});
            }
            ++changed;
        }
    }
    for (size_t i = 0; i < scope.outputs.size(); ++i) {
        const Type& declared = scope.graph->outputs[i].type;
        const Type type = refine(declared, draft.shapes().type(scope.outputs[i]));
        if (!type.isKnown() || type == declared || draft.shapes().fact(scope.outputs[i]).isAssumed) continue;
        draft.graph(ref).outputs[i].type = type;
        ++changed;
    }
    return changed;
}

void storeShapes(Draft& draft) {
    size_t changed = 0;
    for (ScopeRef scope = 0; scope < std::ssize(draft.index().scopes()); ++scope) {
        // A function may be called with other types later.
        if (!draft.index().scope(scope).function) changed += storeIn(draft, scope);
    }
    draft.report.notes.push_back(formatted("Stored the types of {}.", counted(changed, "tensor")));
}

}  // namespace

EditKind storeShapesEdit() {
    return Declaration<>({.id = "store_shapes",
                          .title = "Store shapes",
                          .help = "Write the inferred types and shapes into the model",
                          .reach = Reach::Pass,
                          .flag = "--shape-inference"})
        .appliedBy(storeShapes);
}

}  // namespace scalpel
