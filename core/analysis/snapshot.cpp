#include "core/analysis/snapshot.h"

#include "core/analysis/shapes/size_names.h"

namespace scalpel {

Snapshot::Snapshot(ModelPtr model, Workers& workers)
    : workers_(workers),
      inferrer_(std::make_shared<ShapeInferrer>(workers)),
      index_(std::make_shared<ModelIndex>(std::move(model))) {}

Snapshot::Snapshot(ModelPtr model, const Snapshot& relative)
    : workers_(relative.workers_),
      inferrer_(relative.inferrer_),
      index_(relative.index().withOtherOutputs(model)) {
    if (index_) adoptAnalyses(relative);
    if (!index_) index_ = std::make_shared<ModelIndex>(std::move(model));
}

// Marking an output is the commonest edit. It leaves every value its number, its shape and its range.
void Snapshot::adoptAnalyses(const Snapshot& relative) {
    const std::unique_lock lock(relative.mutex_, std::try_to_lock);
    if (!lock || !relative.shapes_) return;
    // A declaration counts only where inference has nothing to say.
    const auto declared = [](const Value& value) { return value.stored ? value.stored->type : Type(); };
    for (const ModelIndex* side : {index_.get(), relative.index_.get()}) {
        for (const ValueRef output : side->scope(kMainScope).outputs) {
            const Fact& fact = relative.shapes_->fact(output);
            if ((!fact.dims || fact.isAssumed) &&
                declared(index_->value(output)) != declared(relative.index().value(output)))
                return;
        }
    }
    shapes_ = std::make_shared<Shapes>(index_, relative.shapes_->facts, relative.shapes_->problems);
    sizes_ = relative.sizes_;
}

const Shapes& Snapshot::shapes(const Progress& progress) const {
    const std::scoped_lock lock(mutex_);
    if (!shapes_) shapes_ = inferrer_->infer(index_, progress);
    return *shapes_;
}

const Sizes& Snapshot::sizes(const Progress& progress) const {
    const std::scoped_lock lock(mutex_);
    if (!sizes_) sizes_ = std::make_shared<Sizes>(findSizes(shapes(progress), progress));
    return *sizes_;
}

const SizeNames& Snapshot::sizeNames(const Progress& progress) const {
    const std::scoped_lock lock(mutex_);
    if (!sizeNames_) sizeNames_ = std::make_shared<SizeNames>(shapes(progress));
    return *sizeNames_;
}

}  // namespace scalpel
