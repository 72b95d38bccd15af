#pragma once

#include "core/edit/fuse/fuser.h"

namespace scalpel {

// What a Slice with constant limits, or a Split, takes along one axis.
struct AxisRange {
    int64_t start = 0;
    std::optional<int64_t> end;  // Nothing if it runs to the end.
    int64_t step = 1;
};

struct Slicing {
    ValueRef whole = kNone;
    std::map<int64_t, AxisRange> ranges;  // By axis, counted from the front. Others are taken whole.
};

// Follows a run of Slices on different axes. For any other tensor, `whole` is that tensor.
Slicing slicingOf(const Fuser& f, ValueRef part);

}  // namespace scalpel
