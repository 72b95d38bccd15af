#include "core/rewrite/stored_types.h"

#include <algorithm>

#include "core/model/address.h"

namespace scalpel {
namespace {

class Refresher {
public:
    Refresher(Draft& draft, const Snapshot& before)
        : draft_(draft),
          edited_(draft.snapshot()),
          index_(edited_->index()),
          now_(draft.shapes()),
          then_(before.shapes(draft.progress())),
          earlier_(matchValues(index_, before.index())),
          isReached_(index_.values().size()) {}

    void run() {
        trace();
        // First the old dimensions go, because inference falls back on them after an unknown operator. Only
        // declarations change, so the values keep their numbers.
        rewrite([&](ValueRef value, Type type) {
            if (type.shape && now_.fact(value).isAssumed) std::ranges::fill(*type.shape, Dim());
            return type;
        });
        const SnapshotPtr cleared = draft_.snapshot();
        const Shapes& shapes = draft_.shapes();
        rewrite([&](ValueRef value, const Type& type) { return merged(value, type, shapes.type(value)); });
    }

private:
    bool isNew(ValueRef ref) const {
        if (earlier_[ref] == kNone) return true;
        const Value& value = index_.value(ref);
        const Value& old = then_.index->value(earlier_[ref]);
        if (value.producer == kNone || old.producer == kNone)
            return value.producer != old.producer || now_.fact(ref) != then_.fact(earlier_[ref]);
        return index_.node(value.producer).node != then_.index->node(old.producer).node;
    }

    // The change ends at a tensor that is known to be as it was.
    bool isSettled(ValueRef ref) const {
        const Fact& fact = now_.fact(ref);
        return earlier_[ref] != kNone && fact == then_.fact(earlier_[ref]) && !fact.isAssumed && fact.dims &&
               std::ranges::none_of(*fact.dims, &Expr::hasUnknowns) &&
               (!fact.values || std::ranges::none_of(*fact.values, &Expr::hasUnknowns));
    }

    void trace() {
        std::vector<ValueRef> open;
        for (ValueRef ref = 0; ref < std::ssize(isReached_); ++ref) {
            if (isNew(ref)) open.push_back(ref);
        }
        while (!open.empty()) {
            const ValueRef ref = open.back();
            open.pop_back();
            if (ref == kNone || isReached_[ref] || isSettled(ref)) continue;
            isReached_[ref] = true;
            const Value& value = index_.value(ref);
            for (const Use& use : value.uses) {
                const IndexedNode& reader = index_.node(use.reader);
                open.append_range(reader.outputs);
                for (const ScopeRef body : reader.bodies) open.append_range(index_.scope(body).inputs);
                if (reader.callee != kNone) open.append_range(index_.scope(reader.callee).inputs);
            }
            const NodeRef owner = index_.scope(value.scope).owner;
            if (value.isOutput && owner != kNone) open.append_range(index_.node(owner).outputs);
        }
    }

    // The author's name for a dimension stays for as long as the dimension is what it was.
    Type merged(ValueRef value, const Type& declared, Type inferred) const {
        if (!declared.isKnown()) return declared;
        if (!inferred.isKnown()) inferred = {declared.element, std::nullopt, declared.wrappers};
        if (!declared.shape) inferred.shape.reset();
        if (!declared.shape) return inferred;
        if (!inferred.shape) inferred.shape = Shape(declared.shape->size());
        const auto old = earlier_[value] == kNone ? std::nullopt : then_.type(earlier_[value]).shape;
        for (size_t axis = 0; old && axis < std::min(old->size(), declared.shape->size()); ++axis) {
            if (inferred.shape->size() != declared.shape->size()) break;
            Dim& dim = (*inferred.shape)[axis];
            const Dim& given = (*declared.shape)[axis];
            if (!given.value && (dim == (*old)[axis] || dim == Dim())) dim = given;
        }
        return inferred;
    }

    void rewrite(const std::function<Type(ValueRef, const Type&)>& update) {
        for (ScopeRef scope = 0; scope < std::ssize(index_.scopes()); ++scope) {
            for (const auto list : {&Graph::inputs, &Graph::outputs, &Graph::valueInfos}) {
                if (scope == kMainScope && list == &Graph::inputs) continue;
                const std::vector<ValueInfo>& infos = index_.scope(scope).graph->*list;
                const std::vector<ValueInfo>& present = draft_.index().scope(scope).graph->*list;
                for (size_t i = 0; i < infos.size(); ++i) {
                    const ValueRef value = index_.lookUp(scope, infos[i].name);
                    if (value == kNone || !isReached_[value]) continue;
                    const Type type = update(value, infos[i].type);
                    if (type != present[i].type) (draft_.graph(scope).*list)[i].type = type;
                }
            }
        }
        draft_.commit();
    }

    Draft& draft_;
    SnapshotPtr edited_;
    const ModelIndex& index_;
    const Shapes& now_;
    const Shapes& then_;
    std::vector<ValueRef> earlier_;
    std::vector<bool> isReached_;
};

}  // namespace

void refreshStoredTypes(Draft& draft, const Snapshot& before) {
    draft.commit();
    if (draft.snapshot()->model() != before.model()) Refresher(draft, before).run();
}

}  // namespace scalpel
