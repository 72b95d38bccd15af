// ONNX's Attention.

#include "core/edit/decompose/decompositions.h"
#include "core/edit/decompose/heads.h"

namespace scalpel::opset {
namespace {

enum Input : uint8_t { Query, Key, Values, Mask, PastKey, PastValues, KeyLengths };
constexpr size_t kScoresOutput = 3;

std::string asHeads(Writer& w, Input slot, std::string_view headCount) {
    const std::string given = w.site.input(slot);
    return w.rank(given) == 3 ? splitHeads(w, given, w.requireCount(headCount)) : given;
}

// Empty if nothing is masked.
std::string biasFor(Writer& w, const std::string& query, const std::string& key) {
    const Site& site = w.site;
    std::string bias = site.input(Mask);
    const auto masked = site.has(Mask) && w.rank(bias) > 0 ? w.knownSize(bias, -1) : std::nullopt;
    const bool isPadded = site.opset > 23 && masked && masked < w.knownSize(key, 2);
    if (isPadded) fail("its mask is shorter than its keys");
    if (site.element(Mask) == ElementType::Bool)
        bias = w.op("Where", {bias, w.number(0, query), w.lowest(query)});
    if (!bias.empty()) bias = w.castLike(bias, query);

    const bool isCausal = site.integer("is_causal", 0) != 0;
    if (isCausal) {
        const std::string pastLength = site.has(PastKey) ? w.size(site.input(PastKey), 2) : "";
        bias = hiding(w, isFuture(w, query, key, pastLength), bias, query);
    }
    if (!site.has(KeyLengths)) return bias;
    if (isCausal) fail("runtimes differ on where a causal mask starts when nonpad_kv_seqlen is given");
    const std::string lengths = w.unsqueeze(site.input(KeyLengths), {1, 2, 3});
    return hiding(w, w.op("Not", {w.op("Less", {w.positions(w.size(key, 2)), lengths})}), bias, query);
}

std::string weightsOf(Writer& w, const std::string& scores) {
    const auto precision = static_cast<ElementType>(w.site.integer("softmax_precision", 0));
    if (precision == ElementType::Undefined) return w.op("Softmax", {scores});
    return w.castLike(w.op("Softmax", {w.cast(scores, precision)}), scores);
}

Names attention(Writer& w) {
    Site& site = w.site;
    const std::string query = asHeads(w, Query, "q_num_heads");
    const std::string key = afterPast(w, site.input(PastKey), asHeads(w, Key, "kv_num_heads"));
    const std::string values = afterPast(w, site.input(PastValues), asHeads(w, Values, "kv_num_heads"));
    const auto forEachQueryHead = [&](const std::string& heads) {
        if (w.dim(query, 1) && w.dim(query, 1) == w.dim(heads, 1)) return heads;
        // A model's declarations are trusted this far: other head counts would not broadcast.
        const auto declared = [&](const std::string& tensor) {
            const auto count = site.fact(tensor).dims.value_or(Exprs()).at(1).number();
            return count ? *count : w.requireSize(tensor, 1, "number of heads");
        };
        return repeatHeads(w, heads, declared(heads), declared(query));
    };
    if (w.rank(query) != 4 || w.rank(key) != 4 || w.rank(values) != 4)
        fail("its inputs must have 3 or 4 axes");

    const std::string scores = scaledScores(w, query, forEachQueryHead(key));
    const std::string masked = w.plus(scores, biasFor(w, query, key));
    const std::string capped = softCapped(w, masked);
    if (masked != scores && capped != masked) {
        site.warn(
            "In {} the mask is added before the softcap, as the bundled ONNX Runtime does. ONNX's definition "
            "adds it afterwards.");
    }
    const std::string weights = weightsOf(w, capped);
    const std::string mixed = w.op("MatMul", {w.castLike(weights, values), forEachQueryHead(values)});

    const Names stages = {scores, masked, capped, weights};
    const int64_t stage = site.integer("qk_matmul_output_mode", 0);
    if (stage < 0 || stage >= std::ssize(stages)) fail("there is no qk_matmul_output_mode {}", stage);
    if (stage == 1 && site.isRead(kScoresOutput) && capped != scores) {
        site.warn(
            "The fourth output of {} holds the masked scores, as in the bundled ONNX Runtime. By ONNX's "
            "definition they are capped, and not masked.");
    }
    return {w.rank(site.input(Query)) == 3 ? joinHeads(w, mixed) : mixed, key, values, stages[stage]};
}

}  // namespace

std::vector<Decomposition> attentionDecompositions() {
    return {{"Attention", attention}};
}

}  // namespace scalpel::opset
