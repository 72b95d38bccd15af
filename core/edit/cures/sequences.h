#pragma once

#include "core/rewrite/draft.h"

namespace scalpel {

// Each is one sweep, and returns how many nodes it has replaced. None commits.

// SequenceAt, SequenceLength and ConcatFromSequence, where the sequence is made by splitting or listing.
size_t replaceSequenceReaders(Draft& draft, const Shapes& shapes);

// A Loop that collects a sequence only for it to be joined.
size_t replaceCollectingLoops(Draft& draft, const Shapes& shapes);

// The node that makes the value, if it has this standard operator and a first input. The value may be kNone.
const IndexedNode* madeBy(const ModelIndex& index, ValueRef value, std::string_view op);

// What is certain of a value, which may be kNone.
const Fact& certainFact(const Shapes& shapes, ValueRef value);

}  // namespace scalpel
