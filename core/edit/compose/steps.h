#pragma once

#include "core/model/tensor_values.h"
#include "core/rewrite/builder.h"

// What the edits share that put steps before a model's inputs, or after its outputs.

namespace scalpel {

class StepBuilder : public Builder {
public:
    // The new nodes form a layer called `layer`, and their tensors are called after `end`.
    StepBuilder(Draft& draft, InsertionPoint point, const std::string& end, std::string_view layer);

    std::string floats(const Integers& dims, const std::vector<Number>& values);
    std::string scalar(Number value, ElementType element = ElementType::Float);
    std::string castUnlessEqual(const std::string& tensor, ElementType from, ElementType to);
    std::string transpose(const std::string& tensor, const Integers& order);
    std::string slice(const std::string& tensor, int64_t axis, int64_t start, int64_t end);
    std::string concat(StringList parts, int64_t axis);

    // For Squeeze, Unsqueeze and the reductions, which then keep the axis.
    std::string along(const std::string& op, const std::string& tensor, int64_t axis);
};

// A tensor that the model returns and a node makes.
struct ModelOutput {
    ValueRef value = kNone;
    std::string name;
    Type type;  // With a shape.

    int64_t rank() const { return std::ssize(shape()); }
    Shape shape() const { return type.shape.value_or(Shape()); }
};

// Each fails with the names that would do.
ModelOutput requireOutput(const Draft& draft, std::string_view name);
ValueRef requireFedInput(const ModelIndex& index, std::string_view name);

void requireFloats(const ModelOutput& output);

// Gives the output's name up for a new last node, and returns what the nodes now call the tensor.
std::string releaseName(Draft& draft, const ModelOutput& output);

// Commits, and has the model return these in the output's place.
void replaceOutput(Draft& draft, const std::string& output, std::vector<ValueInfo> results);

Number requireNumber(std::string_view word, std::string_view meaning);

// For a form: the selected output, or else the first.
std::string likelyOutput(const ModelIndex& index, std::span<const ValueRef> selected);
Arguments suggestOutput(const Snapshot& snapshot, std::span<const ValueRef> selected);

}  // namespace scalpel
