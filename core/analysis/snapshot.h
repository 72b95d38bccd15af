#pragma once

#include "core/analysis/sizes/sizes.h"

namespace scalpel {

class SizeNames;
class Snapshot;
using SnapshotPtr = std::shared_ptr<const Snapshot>;

// A model with its analyses, each made when it is first asked for. Any thread may use it.
class Snapshot {
public:
    Snapshot(ModelPtr model, Workers& workers);

    // Another state of the same document. It starts from what is known about this one.
    Snapshot(ModelPtr model, const Snapshot& relative);

    const ModelPtr& model() const { return index_->model(); }
    const ModelIndex& index() const { return *index_; }
    const std::shared_ptr<const ModelIndex>& sharedIndex() const { return index_; }
    Workers& workers() const { return workers_; }
    const Shapes& shapes(const Progress& progress = {}) const;
    const Sizes& sizes(const Progress& progress = {}) const;
    const SizeNames& sizeNames(const Progress& progress = {}) const;

private:
    // Its own once they are made, and until then those of the nearest relative that has them.
    struct Latest {
        std::shared_ptr<const Shapes> shapes;
        EarlierSizes sizes;
    };

    Latest latest() const;

    Workers& workers_;
    std::shared_ptr<ShapeInferrer> inferrer_;
    std::shared_ptr<const ModelIndex> index_;
    mutable std::recursive_mutex mutex_;
    mutable std::shared_ptr<const Shapes> shapes_;
    mutable std::shared_ptr<const Sizes> sizes_;
    mutable std::shared_ptr<const SizeNames> sizeNames_;
    mutable std::mutex latestMutex_;  // Never held for long, as the other is.
    mutable Latest latest_;
};

}  // namespace scalpel
