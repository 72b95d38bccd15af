#include "core/analysis/snapshot.h"

namespace scalpel {

Snapshot::Snapshot(ModelPtr model, Workers& workers)
    : workers_(workers),
      inferrer_(std::make_shared<ShapeInferrer>(workers)),
      index_(std::make_shared<ModelIndex>(std::move(model))) {}

Snapshot::Snapshot(ModelPtr model, const Snapshot& relative)
    : workers_(relative.workers_),
      inferrer_(relative.inferrer_),
      index_(std::make_shared<ModelIndex>(std::move(model))) {}

const Shapes& Snapshot::shapes(const Progress& progress) const {
    const std::scoped_lock lock(mutex_);
    if (!shapes_) shapes_ = inferrer_->infer(index_, progress);
    return *shapes_;
}

const Sizes& Snapshot::sizes(const Progress& progress) const {
    const std::scoped_lock lock(mutex_);
    if (!sizes_) sizes_ = std::make_unique<Sizes>(findSizes(shapes(progress), progress));
    return *sizes_;
}

}  // namespace scalpel
