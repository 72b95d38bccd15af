#pragma once

#include "core/edit/opset/site.h"

// The rewrites that several rules share. Those that return a string make a tensor, and return its name.

namespace scalpel::opset {

// Counted from the front. Fails if it is out of range.
int64_t positiveAxis(int64_t axis, int64_t rank);

void renameAttribute(Node& node, std::string_view from, std::string_view to);

// An attribute that is a list of integers becomes an input, and the reverse.
void listToInput(Site& site, const std::string& name, size_t slot);
void inputToList(Site& site, size_t slot, const std::string& name);

// A float attribute becomes a scalar input of the type of the node's first input.
void realToInput(Site& site, const std::string& name, size_t slot);

// The value of a constant scalar input, if a float attribute holds it exactly.
std::optional<float> exactReal(const Site& site, size_t slot);

// Fails with `clause` if the attribute has one of these values, in any call.
void refuseValues(const Site& site, std::string_view name, std::initializer_list<std::string_view> values,
                  std::string_view clause);

std::string scalar(Site& site, ElementType element, Number value, std::string_view role);
std::string scalarOfInputType(Site& site, Number value, std::string_view role);
std::string filled(Site& site, ElementType element, const Integers& dims, Number value,
                   std::string_view role);

// One dimension of the first input, as a vector of one element.
std::string dimension(Site& site, int64_t axis);

// An input with `count` more dimensions of 1 at its end, or without the dimensions at `axes`.
std::string withTrailingOnes(Site& site, size_t slot, int64_t count);
std::string squeezed(Site& site, size_t slot, const Integers& axes);

// Reshapes the first output to the shape of another tensor.
void reshapeOutputLike(Site& site, const std::string& other);

// `values` has a number for each of `axes`, or two rows of them. The result has them for every axis of the
// first input, and takes those that are missing from `defaults`.
std::string spreadOverAxes(Site& site, const std::string& values, const std::string& defaults,
                           const Integers& axes, int64_t rows);

}  // namespace scalpel::opset
