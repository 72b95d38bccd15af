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
      index_(std::make_shared<ModelIndex>(std::move(model), relative.index_.get())),
      latest_(relative.latest()) {}

Snapshot::Latest Snapshot::latest() const {
    const std::scoped_lock lock(latestMutex_);
    return latest_;
}

const Shapes& Snapshot::shapes(const Progress& progress) const {
    const std::scoped_lock lock(mutex_);
    if (shapes_) return *shapes_;
    const Latest earlier = latest();
    shapes_ = inferrer_->infer(index_, progress, earlier.shapes.get());
    const std::scoped_lock latestLock(latestMutex_);
    latest_.shapes = shapes_;
    return *shapes_;
}

const Sizes& Snapshot::sizes(const Progress& progress) const {
    const std::scoped_lock lock(mutex_);
    if (sizes_) return *sizes_;
    const Latest earlier = latest();
    const Shapes& own = shapes(progress);
    // Marking an output is the commonest edit. It leaves every value its number, and mostly its fact.
    const Shapes* then = earlier.sizes.shapes.get();
    const bool isSame =
        then && then->facts == own.facts && differOnlyInOutputs(*then->index->model(), *model());
    sizes_ = isSame ? earlier.sizes.sizes : std::make_shared<Sizes>(findSizes(own, progress, earlier.sizes));
    const std::scoped_lock latestLock(latestMutex_);
    latest_.sizes = {shapes_, sizes_};
    return *sizes_;
}

const SizeNames& Snapshot::sizeNames(const Progress& progress) const {
    const std::scoped_lock lock(mutex_);
    if (!sizeNames_) sizeNames_ = std::make_shared<SizeNames>(shapes(progress));
    return *sizeNames_;
}

}  // namespace scalpel
