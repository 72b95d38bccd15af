// ONNX Runtime's Attention and MultiHeadAttention, as its CPU kernels compute them.

#include "core/base/text.h"
#include "core/edit/decompose/decompositions.h"
#include "core/edit/decompose/heads.h"
#include "core/edit/opset/operands.h"

namespace scalpel::opset {
namespace {

// The mask gives each sample's length, the ends and then the starts, or a 0 for each key that is padding.
std::string isPadding(Writer& w, const std::string& mask, const Heads& heads) {
    const std::string numbers = w.cast(mask, ElementType::Int64);
    if (w.rank(mask) == 2 || w.rank(mask) == 3) {
        const std::string spread = w.unsqueeze(numbers, w.rank(mask) == 2 ? Integers{1, 2} : Integers{1});
        return w.op("Less", {spread, w.number(1, spread)});
    }
    if (w.rank(mask) != 1) fail("its mask {} has more than three axes", quote(mask));
    const std::optional<Expr> batch = w.dim(heads.query, 0);
    const std::string columns = w.positions(w.size(heads.key, 2));
    const auto isBefore = [&](const std::string& limits) {
        return w.op("Less", {columns, w.unsqueeze(limits, {1, 2, 3})});
    };
    if (batch && w.dim(mask, 0) == batch) return w.op("Not", {isBefore(numbers)});
    // With zeros after it, the second row has the starts, whether the mask gives them or not.
    const std::string rows = w.concat({w.integers({-1}), w.size(heads.query, 0)}, 0);
    const std::string both = w.op("Reshape", {w.concat({numbers, w.times(numbers, 0)}, 0), rows});
    const auto row = [&](int which) {
        return w.gather(both, scalar(w.site, ElementType::Int64, which, "row"));
    };
    return w.op("Or", {w.op("Not", {isBefore(row(0))}), isBefore(row(1))});
}

// `heads` include the past.
std::string attend(Writer& w, const Heads& heads, const std::string& mask, const std::string& given,
                   const std::string& pastLength) {
    const std::string& query = heads.query;
    std::string bias;
    if (!mask.empty()) {
        const std::string filter = w.number(w.site.real("mask_filter_value", -10000), query);
        bias = w.op("Where", {isPadding(w, mask, heads), filter, w.number(0, query)});
    }
    if (w.site.integer("unidirectional", 0) != 0)
        bias = hiding(w, isFuture(w, query, heads.key, pastLength), bias, query);
    const std::string scores = w.plus(w.plus(scaledScores(w, query, heads.key), given), bias);
    return joinHeads(w, w.op("MatMul", {w.op("Softmax", {scores}), heads.values}));
}

Names packedAttention(Writer& w) {
    enum Input : uint8_t { Tokens, Weights, Bias, Mask, Past, ScoreBias, PastLength };
    Site& site = w.site;
    w.refuseInputs({{PastLength, "past_sequence_length"}});
    if (site.integer("do_rotary", 0) != 0) fail("do_rotary is not supported");
    Integers widths = site.integers("qkv_hidden_sizes");
    if (widths.size() != 3) widths.assign(3, w.requireSize(site.input(Weights), 1, "width") / 3);
    const std::string projected = w.op("MatMul", {site.input(Tokens), site.input(Weights)});
    Heads heads = splitInThree(w, w.plus(projected, site.input(Bias)), 2, widths[0], widths[1]);
    for (std::string* part : {&heads.query, &heads.key, &heads.values})
        *part = splitHeads(w, *part, w.requireCount("num_heads"));

    std::string pastLength;
    if (site.has(Past)) {
        const auto past = [&](int which) {
            return w.gather(site.input(Past), scalar(site, ElementType::Int64, which, "part"));
        };
        heads.key = afterPast(w, past(0), heads.key);
        heads.values = afterPast(w, past(1), heads.values);
        pastLength = w.size(site.input(Past), 3);
    }
    Names results = {attend(w, heads, site.input(Mask), site.input(ScoreBias), pastLength)};
    if (site.isRead(1))
        results.push_back(w.concat({w.unsqueeze(heads.key, {0}), w.unsqueeze(heads.values, {0})}, 0));
    return results;
}

Names multiHeadAttention(Writer& w) {
    enum Input : uint8_t {
        Query,
        Key,
        Values,
        Bias,
        Mask,
        ScoreBias,
        PastKey,
        PastValues,
        PastLength,
        Beams
    };
    const Site& site = w.site;
    w.refuseInputs({{PastLength, "past_sequence_length"}, {Beams, "cache_indirection"}});
    if (!site.has(Key) || !site.has(Values)) fail("packed queries, keys and values are not supported");
    Heads biases;
    if (site.has(Bias)) {
        const int64_t width = w.requireSize(site.input(Query), 2, "width");
        biases = splitInThree(w, site.input(Bias), 0, width, width);
    }
    // Keys and values that come as heads have their bias already.
    const auto asHeads = [&](Input slot, const std::string& bias) {
        const std::string given = site.input(slot);
        return w.rank(given) == 4 ? given : splitHeads(w, w.plus(given, bias), w.requireCount("num_heads"));
    };
    const Heads heads{asHeads(Query, biases.query),
                      afterPast(w, site.input(PastKey), asHeads(Key, biases.key)),
                      afterPast(w, site.input(PastValues), asHeads(Values, biases.values))};
    const std::string pastLength = site.has(PastKey) ? w.size(site.input(PastKey), 2) : "";
    return {attend(w, heads, site.input(Mask), site.input(ScoreBias), pastLength), heads.key, heads.values};
}

}  // namespace

std::vector<Decomposition> microsoftAttentionDecompositions() {
    return {
        {"com.microsoft.Attention", packedAttention},
        {"com.microsoft.MultiHeadAttention", multiHeadAttention},
    };
}

}  // namespace scalpel::opset
