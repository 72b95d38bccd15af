#pragma once

#include "core/edit/fuse/fuser.h"

namespace scalpel {

// Softmax(query × keyᵀ × scale + biases) × values, as it stands in a model.
struct AttentionForm {
    // A Where that puts a hugely negative number in the place of some scores.
    struct Filling {
        const IndexedNode* where = nullptr;
        size_t scoresSlot = 0;
    };

    ValueRef query = kNone;
    ValueRef transposedKey = kNone;
    ValueRef values = kNone;
    Number scale = 1;
    std::vector<Polynomial::Multiple> biases;
    std::vector<Filling> fillings;
    const IndexedNode* softmax = nullptr;
    ValueRef product = kNone;  // Of the query and the key.
    bool zeroesNaN = false;    // Which a row gives that is all masked.
};

// The one that ends in the root.
std::optional<AttentionForm> findAttention(Fuser& f);

}  // namespace scalpel
