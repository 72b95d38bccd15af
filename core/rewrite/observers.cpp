#include "core/rewrite/observers.h"

#include "core/rewrite/builder.h"
#include "core/rewrite/rewire.h"

namespace scalpel {
namespace {

void addObserver(Draft& draft, ValueRef ref, Look look) {
    const ModelIndex& index = draft.index();
    const std::string name(index.value(ref).name);
    // An observer passes the tensor on, which makes the runtime call it before the readers. But ONNX Runtime
    // cannot type a function whose results pass through an operator of ours, so there it stands aside.
    const bool standsAside = index.scope(index.value(ref).scope).function != nullptr;
    const Gap gap = standsAside ? openGapBefore(draft, ref, {}, name + " unseen")
                                : openGapAfterProducer(draft, ref, name + " unseen");
    Builder(draft, afterDefinition(index, ref))
        .add({.op = kObserverOp,
              .inputs = {gap.source},
              .outputs = {gap.result},
              .attributes = {intAttribute("id", ref), intAttribute("look", static_cast<int64_t>(look))},
              .domain = kObserverDomain});
}

}  // namespace

bool isObservable(const Shapes& shapes, ValueRef value) {
    const Fact& fact = shapes.fact(value);
    // ONNX Runtime's own operators take no complex numbers, and nothing narrower than a byte.
    const ElementTraits& element = traits(fact.element);
    const bool isPlain = fact.wrappers.empty() && element.kind != NumberKind::Complex &&
                         element.bits >= (element.kind == NumberKind::Float ? 16 : 8);
    return isPlain && shapes.index->value(value).producer != kNone && !shapes.index->constant(value);
}

void addObservers(Draft& draft, const std::map<ValueRef, Look>& values) {
    for (const auto& [value, look] : values) {
        if (isObservable(draft.shapes(), value)) addObserver(draft, value, look);
    }
    Model& model = draft.model();
    model.opsets.push_back({kObserverDomain, 1});
    for (Function& function : model.functions) function.opsets.push_back({kObserverDomain, 1});
}

}  // namespace scalpel
