#pragma once

#include <unordered_set>

#include "core/model/index.h"

namespace scalpel {

// Gives out names that no tensor or node of a model has, in any graph, and each only once.
class FreshNames {
public:
    explicit FreshNames(std::shared_ptr<const ModelIndex> index) : index_(std::move(index)) {}

    // `wanted`, or with a number added.
    std::string claim(const std::string& wanted);

private:
    bool isInModel(std::string_view name);

    std::shared_ptr<const ModelIndex> index_;
    int searches_ = 0;
    std::vector<size_t> hashes_;  // Of the model's names, sorted.
    std::unordered_set<std::string> given_;
    std::unordered_map<std::string, int> lastNumbers_;  // By the name that was wanted.
};

}  // namespace scalpel
