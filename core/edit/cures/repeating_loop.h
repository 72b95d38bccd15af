#pragma once

#include "core/edit/cures/axis_builder.h"

namespace scalpel {

// PyTorch exports repeat_interleave as a Loop, whose round i repeats slice i of a tensor counts[i] times.
struct Repetition {
    ValueRef tensor = kNone;
    ValueRef counts = kNone;
    int64_t axis = 0;
};

// `piece` is what each round of the Loop collects, and the pieces are joined along `axis`.
std::optional<Repetition> findRepetition(const Shapes& shapes, NodeRef loop, ValueRef piece, int64_t axis);

// The joined pieces, without a Loop.
std::string writeRepetition(AxisBuilder& builder, const Shapes& shapes, NodeRef loop,
                            const Repetition& repetition);

}  // namespace scalpel
