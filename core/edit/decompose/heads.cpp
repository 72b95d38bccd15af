#include "core/edit/decompose/heads.h"

#include <cmath>

namespace scalpel::opset {

Heads splitInThree(Writer& w, const std::string& packed, int64_t axis, int64_t first, int64_t second) {
    return {w.slice(packed, axis, 0, first), w.slice(packed, axis, first, first + second),
            w.slice(packed, axis, first + second, INT64_MAX)};
}

std::string splitHeads(Writer& w, const std::string& tokens, int64_t heads) {
    const auto width = w.knownSize(tokens, 2);
    return w.transpose(w.reshape(tokens, {0, 0, heads, width ? *width / heads : -1}), {0, 2, 1, 3});
}

std::string joinHeads(Writer& w, const std::string& heads) {
    const auto count = w.knownSize(heads, 1);
    const auto size = w.knownSize(heads, 3);
    return w.reshape(w.transpose(heads, {0, 2, 1, 3}), {0, 0, count && size ? *count * *size : -1});
}

std::string afterPast(Writer& w, const std::string& past, const std::string& heads) {
    return past.empty() ? heads : w.concat({past, heads}, 2);
}

std::string repeatHeads(Writer& w, const std::string& heads, int64_t keyHeads, int64_t queryHeads) {
    if (keyHeads == queryHeads || keyHeads == 1) return heads;
    if (keyHeads < 1 || queryHeads % keyHeads != 0)
        fail("its {} query heads cannot share {} key heads", queryHeads, keyHeads);
    Integers sources;
    for (int64_t head = 0; head < queryHeads; ++head) sources.push_back(head / (queryHeads / keyHeads));
    return w.gather(heads, w.integers(sources), 1);
}

// The query is scaled first, so that the product of two FP16 tensors does not overflow.
std::string scaledScores(Writer& w, const std::string& query, const std::string& key) {
    const float scale = w.site.real("scale", 0);
    const auto headSize = w.knownSize(query, 3);
    std::string scaled;
    if (scale != 0) {
        scaled = w.times(query, scale);
    } else if (headSize) {
        scaled = w.times(query, 1 / std::sqrt(static_cast<Number>(*headSize)));
    } else {
        scaled = w.op("Div", {query, w.op("Sqrt", {w.castLike(w.size(query, 3), query)})});
    }
    return w.op("MatMul", {scaled, w.transpose(key, {0, 1, 3, 2})});
}

std::string softCapped(Writer& w, const std::string& scores) {
    const float cap = w.site.real("softcap", 0);
    return cap > 0 ? w.times(w.op("Tanh", {w.times(scores, 1.0L / cap)}), cap) : scores;
}

std::string isFuture(Writer& w, const std::string& query, const std::string& key,
                     const std::string& pastLength) {
    const std::string rows = w.unsqueeze(w.plus(w.positions(w.size(query, 2)), pastLength), {1});
    std::string isAhead = w.op("Greater", {w.positions(w.size(key, 2)), rows});
    const std::optional<Expr> queries = w.dim(query, 2);
    const Expr past = w.site.fact(pastLength).values.value_or(Exprs{0}).front();
    if (w.knownSize(query, 2) > 1 || (queries && w.dim(key, 2) == past + *queries)) return isAhead;
    if (w.site.node.isStandard()) {
        w.site.warn(
            "In {} a single query sees all keys, as in the bundled ONNX Runtime. By ONNX's definition of "
            "is_causal it sees only those up to its own position.");
    }
    return w.op("And", {isAhead, w.op("Greater", {w.size(query, 2), w.integers({1})})});
}

std::string hiding(Writer& w, const std::string& isHidden, const std::string& bias, const std::string& like) {
    return w.op("Where", {isHidden, w.lowest(like), bias.empty() ? w.number(0, like) : bias});
}

std::string rotated(Writer& w, const std::string& heads, const Rotation& rotation) {
    const int64_t channels = rotation.channels;
    if (channels < 2 || channels % 2 != 0) fail("it cannot rotate {} channels in pairs", channels);
    const int64_t half = channels / 2;
    const bool isInterleaved = rotation.isInterleaved;
    const std::string first = isInterleaved ? w.slice(heads, 3, 0, channels, 2) : w.slice(heads, 3, 0, half);
    const std::string second =
        isInterleaved ? w.slice(heads, 3, 1, channels, 2) : w.slice(heads, 3, half, channels);
    const std::string real =
        w.op("Sub", {w.op("Mul", {first, rotation.cos}), w.op("Mul", {second, rotation.sin})});
    const std::string imaginary =
        w.op("Add", {w.op("Mul", {first, rotation.sin}), w.op("Mul", {second, rotation.cos})});

    Names parts = {real, imaginary};
    if (isInterleaved) {
        const std::string pairs = w.concat({w.unsqueeze(real, {4}), w.unsqueeze(imaginary, {4})}, 4);
        parts = {w.reshape(pairs, {0, 0, 0, channels})};
    }
    if (w.knownSize(heads, 3) != channels) parts.push_back(w.slice(heads, 3, channels, INT64_MAX));
    return parts.size() == 1 ? parts.front() : w.concat(parts, 3);
}

}  // namespace scalpel::opset
