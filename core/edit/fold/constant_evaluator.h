#pragma once

#include "core/rewrite/draft.h"

namespace scalpel {

// Computes nodes whose inputs are constant, in few sessions of limited size. A batch that fails is halved
// until the node at fault is found, and the rest is computed all the same.
class ConstantEvaluator {
public:
    // `constants` is by ValueRef, and gains the results that are read outside their batch.
    // `containers` are sequences and optionals of constants. A batch that reads one makes it again.
    ConstantEvaluator(const Draft& draft, std::vector<TensorPtr>& constants,
                      const std::unordered_set<ValueRef>& containers)
        : draft_(draft), constants_(constants), containers_(containers) {}

    struct Task {
        NodeRef node = kNone;
        uint64_t bytes = 0;  // Of its inputs and results together.
    };

    // Producers come first.
    void run(std::span<const Task> tasks);

    const std::vector<NodeRef>& computed() const { return computed_; }
    const std::map<NodeRef, std::string>& failures() const { return failures_; }

private:
    void runBatch(std::span<const Task> tasks);

    const Draft& draft_;
    std::vector<TensorPtr>& constants_;
    const std::unordered_set<ValueRef>& containers_;
    std::vector<NodeRef> computed_;
    std::map<NodeRef, std::string> failures_;
};

}  // namespace scalpel
