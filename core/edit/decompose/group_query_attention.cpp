// ONNX Runtime's GroupQueryAttention, as its CPU kernel computes it.

#include "core/edit/decompose/decompositions.h"
#include "core/edit/decompose/heads.h"

namespace scalpel::opset {
namespace {

// Each sample has a past of its own length, and its new keys go right behind that. The cache may be longer.
class GroupQueryAttention {
public:
    explicit GroupQueryAttention(Writer& writer) : w_(writer), site_(writer.site) {}

    Names write() {
        w_.refuseInputs({{HeadSink, "head_sink"}});
        if (site_.integer("smooth_softmax", 0) > 0) fail("smooth_softmax is not supported");
        const int64_t queryHeads = w_.requireCount("num_heads");
        const int64_t keyHeads = w_.requireCount("kv_num_heads");
        Heads heads = splitInputs(queryHeads, keyHeads);
        findPositions();
        if (site_.integer("do_rotary", 0) != 0) {
            const Rotation rotation = rotationOfTokens();
            heads.query = rotated(w_, heads.query, rotation);
            heads.key = rotated(w_, heads.key, rotation);
        }
        const std::string key = withCache(site_.input(PastKey), heads.key);
        const std::string values = withCache(site_.input(PastValues), heads.values);
        const std::string scores = scaledScores(w_, heads.query, repeatHeads(w_, key, keyHeads, queryHeads));
        const std::string biased = w_.plus(softCapped(w_, scores), site_.input(ScoreBias));
        const std::string weights = w_.op("Softmax", {w_.plus(biased, hiding(w_, isHidden(), "", scores))});
        const std::string mixed = w_.op("MatMul", {weights, repeatHeads(w_, values, keyHeads, queryHeads)});
        return {joinHeads(w_, mixed), key, values};
    }

private:
    enum Input : uint8_t {
        Query,
        Key,
        Values,
        PastKey,
        PastValues,
        LastPositions,
        TotalLength,
        Cos,
        Sin,
        Positions,
        ScoreBias,
        HeadSink
    };

    Heads splitInputs(int64_t queryHeads, int64_t keyHeads) {
        if (site_.has(Key)) {
            return {splitHeads(w_, site_.input(Query), queryHeads),
                    splitHeads(w_, site_.input(Key), keyHeads),
                    splitHeads(w_, site_.input(Values), keyHeads)};
        }
        return splitInThree(w_, splitHeads(w_, site_.input(Query), queryHeads + 2 * keyHeads), 1, queryHeads,
                            keyHeads);
    }

    // A first prompt may be padded, and is then longer than the sample's whole length.
    void findPositions() {
        newLength_ = w_.size(site_.input(Query), 1);
        const std::string last = w_.reshape(w_.cast(site_.input(LastPositions), ElementType::Int64), {-1, 1});
        const std::string before = w_.op("Sub", {w_.op("Add", {last, w_.integers({1})}), newLength_});
        pastLengths_ = larger(before, w_.integers({0}));
        positions_ = w_.op("Add", {pastLengths_, w_.positions(newLength_)});
        slots_ = w_.positions(newLength_);
        if (!site_.has(PastKey)) return;
        // Cut from the most that there can be, which needs no Range where the sizes are known.
        const std::string room = w_.size(site_.input(PastKey), 2);
        const std::string total = w_.reshape(w_.cast(site_.input(TotalLength), ElementType::Int64), {1});
        const std::string most = w_.positions(w_.op("Add", {room, newLength_}));
        slots_ = w_.op("Slice", {most, w_.integers({0}), larger(total, room)});
    }

    // Max takes no integers below opset 12.
    std::string larger(const std::string& a, const std::string& b) {
        return w_.op("Where", {w_.op("Greater", {a, b}), a, b});
    }

    Rotation rotationOfTokens() {
        const std::string positions = site_.has(Positions) ? site_.input(Positions) : positions_;
        return {w_.unsqueeze(w_.gather(site_.input(Cos), positions), {1}),
                w_.unsqueeze(w_.gather(site_.input(Sin), positions), {1}),
                site_.integer("rotary_interleaved", 0) != 0,
                2 * w_.requireSize(site_.input(Cos), 1, "width")};
    }

    std::string withCache(const std::string& past, const std::string& heads) {
        if (past.empty()) return heads;
        const std::string joined = afterPast(w_, past, heads);
        const std::string room = w_.size(past, 2);
        const std::string ofNew = w_.op("Sub", {slots_, pastLengths_});
        const std::string isUsed = w_.op("Less", {ofNew, newLength_});
        const std::string isNew =
            w_.op("And", {isUsed, w_.op("Not", {w_.op("Less", {slots_, pastLengths_})})});
        const std::string sources = w_.op("Where", {isNew, w_.op("Add", {ofNew, room}), slots_});
        const std::string byPosition =
            w_.op("GatherND", {w_.transpose(joined, {0, 2, 1, 3}), w_.unsqueeze(sources, {2})},
                  {intAttribute("batch_dims", 1)});
        return w_.op("Where", {w_.unsqueeze(isUsed, {1, 3}), w_.transpose(byPosition, {0, 2, 1, 3}),
                               w_.number(0, heads)});
    }

    std::string isHidden() {
        const std::string distance = w_.op("Sub", {w_.unsqueeze(positions_, {1, 3}), slots_});
        std::string isAhead = w_.op("Less", {distance, w_.integers({0})});
        const int64_t window = site_.integer("local_window_size", -1);
        if (window < 0) return isAhead;
        return w_.op("Or", {isAhead, w_.op("Greater", {distance, w_.integers({window - 1})})});
    }

    Writer& w_;
    const Site& site_;
    std::string newLength_;
    std::string pastLengths_;  // [batch, 1]
    std::string positions_;    // Of the new tokens: [batch, token].
    std::string slots_;        // The positions in the new cache.
};

Names groupQueryAttention(Writer& w) {
    return GroupQueryAttention(w).write();
}

}  // namespace

std::vector<Decomposition> groupQueryDecompositions() {
    return {{"com.microsoft.GroupQueryAttention", groupQueryAttention}};
}

}  // namespace scalpel::opset
