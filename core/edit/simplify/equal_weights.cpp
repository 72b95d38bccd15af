#include <algorithm>

#include "core/edit/simplify/rules.h"
#include "core/model/blob_compare.h"

namespace scalpel {
namespace {

constexpr uint64_t kLeadingBytes = 256;

struct Weight {
    ValueRef value = kNone;
    BlobPtr raw;
};

// A bound's limit is changed in place later, so nothing else may share it.
bool mayBeShared(const ModelIndex& index, const Value& value) {
    return !value.isOutput && std::ranges::none_of(value.uses, [&](const Use& use) {
        return index.node(use.reader).node->doc == kClampDoc;
    });
}

}  // namespace

// Most weights differ in their first bytes, so few are read to the end.
size_t mergeEqualWeights(Rewriter& rewriter, const IsCandidate& isCandidate) {
    const ModelIndex& index = rewriter.index();
    std::unordered_map<std::string, std::vector<Weight>> alike;
    size_t merged = 0;
    for (ValueRef ref = 0; ref < std::ssize(index.values()); ++ref) {
        if (isCandidate && !isCandidate(ref)) continue;
        const TensorPtr tensor = index.constant(ref);
        if (!tensor || !tensor->data || !tensor->isReadable() || !mayBeShared(index, index.value(ref)))
            continue;
        const BlobPtr raw = rawData(*tensor);
        // Initializers come first among a graph's values, so the one that stays is defined earlier.
        std::vector<Weight>& earlier =
            alike[formatted("{} {} {}", index.value(ref).scope, toString(tensor->type()),
                            raw->bytes(0, std::min(kLeadingBytes, raw->size())))];
        const auto same = std::ranges::find_if(
            earlier, [&](const Weight& other) { return haveSameBytes(*other.raw, *raw); });
        if (same == earlier.end()) {
            earlier.push_back({ref, raw});
        } else if (rewriter.redirect(ref, same->value)) {
            ++merged;
        }
    }
    return merged;
}

}  // namespace scalpel
