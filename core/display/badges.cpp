#include "core/display/badges.h"

#include <algorithm>

#include "core/analysis/catalogue.h"
#include "core/analysis/labels.h"
#include "core/base/text.h"

namespace scalpel {
namespace {

class Collector {
public:
    Collector(const Shapes& shapes, const Sizes& sizes)
        : index_(*shapes.index), shapes_(shapes), sizes_(sizes) {}

    Badges collect() {
        for (const UnboundedSize& size : sizes_.unbounded) {
            for (const Use& use : size.readers) {
                const auto info = lookUpOperator(*index_.node(use.reader).node,
                                                 index_.opsets(index_.node(use.reader).scope));
                addBadge(use.reader,
                         {Row::Kind::Unbounded, "", "unbounded " + info->inputName(use.slot), size.tensor},
                         "unbounded inside");
            }
        }
        for (const Clamp& clamp : sizes_.bounded) {
            const std::string number = formatBound(shapes_, clamp);
            addBadge(clamp.node, {Row::Kind::Bound, "", "at most " + number, clamp.tensor}, "");
        }
        addPrecisionBadges();
        for (const auto& [node, problem] : shapes_.problems)
            addBadge(node, {Row::Kind::Problem, "", "inputs do not fit"}, "");
        return std::move(badges_);
    }

private:
    void addBadge(NodeRef node, const Row& row, std::string_view textOnOwner) {
        // A badge inside a subgraph also shows on the node that holds it.
        Row shown = row;
        for (; node != kNone; node = index_.scope(index_.node(node).scope).owner) {
            std::vector<Row>& rows = badges_[node];
            if (!std::ranges::contains(rows, shown.text, &Row::text)) rows.push_back(shown);
            if (textOnOwner.empty()) return;
            shown.text = textOnOwner;
        }
    }

    // In a model that mostly computes in 16 bits, or was just converted, the nodes that do not are marked.
    void addPrecisionBadges() {
        std::vector<NodeRef> inFloat32;
        size_t halves = 0;

        for (NodeRef ref = 0; ref < std::ssize(index_.nodes()); ++ref) {
            const IndexedNode& entry = index_.node(ref);
            const ElementType element =
                entry.output(0) == kNone ? ElementType::Undefined : shapes_.digests[entry.output(0)].element;
            if (element == ElementType::Float16 || element == ElementType::BFloat16) ++halves;
            if (element == ElementType::Float) inFloat32.push_back(ref);
        }
        // In a quantised model most tensors are float32, so only the nodes that were passed over are marked.
        if (halves == 0)
            std::erase_if(inFloat32, [&](NodeRef ref) { return index_.node(ref).node->remark.empty(); });
        std::erase_if(inFloat32,
                      [&](NodeRef ref) { return index_.node(ref).node->isOneOf({"Cast", "Constant"}); });
        const bool hasRemarks = std::ranges::any_of(
            inFloat32, [&](NodeRef ref) { return !index_.node(ref).node->remark.empty(); });
        if (halves <= inFloat32.size() && !hasRemarks) return;
        for (const NodeRef ref : inFloat32) addBadge(ref, {Row::Kind::Float32, "", "FP32"}, "");
    }

    const ModelIndex& index_;
    const Shapes& shapes_;
    const Sizes& sizes_;
    Badges badges_;
};

}  // namespace

Badges findBadges(const Shapes& shapes, const Sizes& sizes) {
    return Collector(shapes, sizes).collect();
}

std::vector<Row> summariseBadges(const Badges& badges, std::span<const NodeRef> nodes) {
    std::map<Row::Kind, size_t> counts;
    for (const NodeRef node : badges.empty() ? std::span<const NodeRef>() : nodes) {
        const auto found = badges.find(node);
        for (const Row& row : found == badges.end() ? std::span<const Row>() : found->second)
            ++counts[row.kind];
    }
    std::vector<Row> rows;
    for (const auto& [kind, count] : counts) {
        const char* what = "with unfit inputs";
        if (kind == Row::Kind::Float32) what = "in FP32";
        if (kind == Row::Kind::Unbounded) what = "unbounded";
        if (kind == Row::Kind::Bound) what = "bounded";
        rows.push_back({kind, "", formatted("{} {}", formatCount(count), what)});
    }
    return rows;
}

}  // namespace scalpel
