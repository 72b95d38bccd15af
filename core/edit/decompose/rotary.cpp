// The rotary embeddings of ONNX and of ONNX Runtime.

#include "core/edit/decompose/decompositions.h"
#include "core/edit/decompose/heads.h"

namespace scalpel::opset {
namespace {

// The angles are [batch, position, channel].
std::string rotateInput(Writer& w, const std::string& cos, const std::string& sin, int64_t channels) {
    const std::string x = w.site.input(0);
    const bool hasHeads = w.rank(x) == 4;
    const int64_t headAxis = hasHeads ? 1 : 2;
    const Rotation rotation{w.unsqueeze(cos, {headAxis}), w.unsqueeze(sin, {headAxis}),
                            w.site.integer("interleaved", 0) != 0, channels};
    if (hasHeads) return rotated(w, x, rotation);
    const int64_t heads = w.site.integer("num_heads", 0);
    const auto width = w.knownSize(x, 2);
    Integers split = {0, 0, -1, channels};
    if (heads > 0) split = {0, 0, heads, width ? *width / heads : -1};
    return w.reshape(rotated(w, w.reshape(x, split), rotation), {0, 0, width.value_or(-1)});
}

int64_t rotatedChannels(const Writer& w, const std::string& cos) {
    const int64_t given = w.site.integer("rotary_embedding_dim", 0);
    if (given > 0) return given;
    const auto headSize = w.rank(w.site.input(0)) == 4 ? w.knownSize(w.site.input(0), 3) : std::nullopt;
    return headSize ? *headSize : 2 * w.requireSize(cos, -1, "width");
}

// A cache may be wider than what is rotated.
std::string angles(Writer& w, const std::string& cache, const std::string& positions, int64_t channels) {
    const std::string rows = positions.empty() ? cache : w.gather(cache, positions);
    return w.knownSize(cache, -1) == channels / 2 ? rows : w.slice(rows, 2, 0, channels / 2);
}

Names rotateBy(Writer& w, const std::string& cos, const std::string& sin, const std::string& positions) {
    const int64_t channels = rotatedChannels(w, cos);
    const std::string cosines = angles(w, cos, positions, channels);
    return {rotateInput(w, cosines, angles(w, sin, positions, channels), channels)};
}

Names standardRotary(Writer& w) {
    return rotateBy(w, w.site.input(1), w.site.input(2), w.site.input(3));
}

Names microsoftRotary(Writer& w) {
    const Site& site = w.site;
    if (site.integer("is_packed_batching", 0) != 0) fail("packed batches are not supported");
    if (site.real("scale", 1) != 1) fail("runtimes differ on what its scale does");
    std::string positions = site.input(1);
    // A single number is the position of the first token.
    if (w.rank(positions) < 2) {
        const std::string steps = w.positions(w.size(site.input(0), -2));
        positions = w.op("Add", {w.unsqueeze(steps, {0}), positions});
    }
    return rotateBy(w, site.input(2), site.input(3), positions);
}

}  // namespace

std::vector<Decomposition> rotaryDecompositions() {
    return {{"RotaryEmbedding", standardRotary}, {"com.microsoft.RotaryEmbedding", microsoftRotary}};
}

}  // namespace scalpel::opset
