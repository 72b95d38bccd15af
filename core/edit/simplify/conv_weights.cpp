#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/edit/simplify/rules.h"

// BatchNormalization, or a Mul or Add with one number for each channel, goes into the convolution before it.

namespace scalpel {
namespace {

using Numbers = std::vector<Number>;

// y = scale * x + shift, by channel.
struct Affine {
    Numbers scale;
    Numbers shift;
};

std::optional<Affine> normalisation(const Rewriter& at, size_t channels) {
    if (at.entry().outputs.size() != 1 || at.node().integer("training_mode", 0) != 0) return std::nullopt;
    std::array<Numbers, 4> operands;
    for (size_t i = 0; i < operands.size(); ++i) {
        operands[i] = at.numbers(at.entry().input(i + 1), channels).value_or(Numbers());
        if (operands[i].size() != channels) return std::nullopt;
    }
    auto& [scale, shift, mean, variance] = operands;
    for (size_t c = 0; c < channels; ++c) {
        scale[c] /= std::sqrt(variance[c] + at.node().real("epsilon", 1e-5F));
        shift[c] -= mean[c] * scale[c];
    }
    return Affine{scale, shift};
}

std::optional<Affine> arithmetic(const Rewriter& at, ValueRef operand, size_t channels, size_t rank) {
    auto values = at.numbers(operand, channels);
    if (!values || values->empty()) return std::nullopt;
    const std::vector<int64_t> dims = at.index().constant(operand)->dims;
    const bool isByChannel =
        dims.size() + 1 >= rank && std::cmp_equal(dims[dims.size() + 1 - rank], channels);
    if (dims.size() > rank || (values->size() != 1 && !isByChannel)) return std::nullopt;
    values->resize(channels, Number(values->front()));
    return at.node().is("Mul") ? Affine{*values, Numbers(channels, 0)}
                               : Affine{Numbers(channels, 1), *values};
}

// The product is computed when it is read, so a model's convolutions are never all in memory.
TensorPtr scaled(const Tensor& weights, const Numbers& scale, bool isTransposed, int64_t groups) {
    const uint64_t kernel = elementCount(std::span(weights.dims).subspan(2)).value_or(1);
    const uint64_t columns = weights.dims[1];
    const uint64_t rowsInGroup = weights.dims[0] / groups;
    const auto compute = [=, source = rawData(weights),
                          factors = std::vector<float>(scale.begin(), scale.end())](uint64_t offset,
                                                                                    std::span<char> out) {
        source->read(offset, out);
        uint64_t cell = offset / sizeof(float) / kernel;
        for (char* bytes = out.data(); bytes != out.data() + out.size(); ++cell) {
            const uint64_t row = cell / columns;
            const float factor = factors[isTransposed ? row / rowsInGroup * columns + cell % columns : row];
            for (uint64_t i = 0; i < kernel; ++i, bytes += sizeof(float)) {
                float value = 0;
                std::memcpy(&value, bytes, sizeof value);
                value *= factor;
                std::memcpy(bytes, &value, sizeof value);
            }
        }
    };
    return withData(weights, weights.element, weights.dims,
                    computedBlob(weights.data->size(), kernel * sizeof(float), compute));
}

bool fuse(Rewriter& at, size_t slot) {
    const IndexedNode* conv = at.soleProducer(at.entry().input(slot), {"Conv", "ConvTranspose"});
    const TensorPtr weights = conv ? at.index().constant(conv->input(1)) : nullptr;
    if (!weights || weights->element != ElementType::Float || weights->dims.size() < 3 ||
        !weights->isReadable() || weights->storedSize() == 0 || weights->storedSize() != rawSize(*weights))
        return false;
    const bool isTransposed = conv->node->is("ConvTranspose");
    const int64_t groups = conv->node->integer("group", 1);
    if (groups < 1 || weights->dims[0] % groups != 0) return false;
    const int64_t channels = isTransposed ? weights->dims[1] * groups : weights->dims[0];
    const auto affine = at.node().is("BatchNormalization")
                            ? normalisation(at, channels)
                            : arithmetic(at, at.entry().input(1 - slot), channels, weights->dims.size());
    auto bias = conv->input(2) == kNone ? Numbers(channels, 0)
                                        : at.numbers(conv->input(2), channels).value_or(Numbers());
    if (!affine || std::ssize(bias) != channels) return false;
    for (int64_t c = 0; c < channels; ++c) bias[c] = bias[c] * affine->scale[c] + affine->shift[c];
    if (!std::ranges::all_of(bias, [](Number value) { return std::isfinite(value); })) return false;

    Node fused = *conv->node;
    fused.inputs.resize(3);
    if (!at.node().is("Add"))
        fused.inputs[1] =
            at.builder().constant(scaled(*weights, affine->scale, isTransposed, groups), "weight");
    fused.inputs[2] = at.builder().constant(makeTensor(ElementType::Float, {channels}, bias), "bias");
    return at.replaceBy(fused);
}

}  // namespace

bool fuseIntoConvWeights(Rewriter& at) {
    if (at.node().is("BatchNormalization")) return fuse(at, 0);
    return at.node().isOneOf({"Add", "Mul"}) && (fuse(at, 0) || fuse(at, 1));
}

}  // namespace scalpel
