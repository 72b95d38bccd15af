#pragma once

#include "core/edit/decompose/writer.h"

// What the attention operators share. Heads are [batch, head, position, channel].

namespace scalpel::opset {

struct Heads {
    std::string query;
    std::string key;
    std::string values;
};

// An axis in three parts, of which the first two have these widths.
Heads splitInThree(Writer& w, const std::string& packed, int64_t axis, int64_t first, int64_t second);

// From [batch, position, head × channel], and back.
std::string splitHeads(Writer& w, const std::string& tokens, int64_t heads);
std::string joinHeads(Writer& w, const std::string& heads);

// The past first, if there is one.
std::string afterPast(Writer& w, const std::string& past, const std::string& heads);

// Each key head serves a run of query heads.
std::string repeatHeads(Writer& w, const std::string& heads, int64_t keyHeads, int64_t queryHeads);

// Query times key, times the attribute `scale`, or else divided by the root of the head size.
std::string scaledScores(Writer& w, const std::string& query, const std::string& key);

std::string softCapped(Writer& w, const std::string& scores);

// By query and key: whether the key comes after the query, which stands `pastLength` further on. To
// ONNX Runtime, no key comes after a single query.
std::string isFuture(Writer& w, const std::string& query, const std::string& key,
                     const std::string& pastLength);

// A bias for the scores, which is lowest where `isHidden`, and `bias` or 0 elsewhere.
std::string hiding(Writer& w, const std::string& isHidden, const std::string& bias, const std::string& like);

struct Rotation {
    std::string cos;  // These two broadcast to half of the rotated channels.
    std::string sin;
    bool isInterleaved = false;
    int64_t channels = 0;  // How many are rotated, from the first.
};

// The channels are on the last of four axes.
std::string rotated(Writer& w, const std::string& heads, const Rotation& rotation);

}  // namespace scalpel::opset
