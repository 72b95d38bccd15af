#pragma once

#include "core/rewrite/draft.h"

namespace scalpel {

// A draft's shapes, without trust in the names of dimensions. They are safe to rewrite by, unless they are
// assumed. After a commit, only what has changed is inferred again.
class CertainShapes {
public:
    explicit CertainShapes(const Draft& draft)
        : draft_(draft), inferrer_(draft.snapshot()->workers(), NamedDimensions::Distrusted) {}

    // Of the draft as last committed.
    std::shared_ptr<const Shapes> now() {
        if (!shapes_ || shapes_->index != draft_.snapshot()->sharedIndex())
            shapes_ = inferrer_.infer(draft_.snapshot()->sharedIndex(), draft_.progress());
        return shapes_;
    }

private:
    const Draft& draft_;
    ShapeInferrer inferrer_;
    std::shared_ptr<const Shapes> shapes_;
};

}  // namespace scalpel
