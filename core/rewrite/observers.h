#pragma once

#include "core/rewrite/draft.h"
#include "core/runtime/run.h"

// Puts the Observe nodes of core/runtime/run.h into a model.

namespace scalpel {

// A result of a node, and a tensor of a type that an observer takes. Constants are left out.
bool isObservable(const Shapes& shapes, ValueRef value);

// An observer's id is the value's number.
void addObservers(Draft& draft, const std::map<ValueRef, Look>& values);

}  // namespace scalpel
