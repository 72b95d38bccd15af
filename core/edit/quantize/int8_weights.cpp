#include "core/edit/quantize/int8_weights.h"

#include <cstring>

#include "core/edit/quantize/rounding.h"
#include "core/model/floats.h"
#include "core/model/tensor_values.h"
#include "core/os/parallel.h"
#include "core/rewrite/rewire.h"

namespace scalpel {
namespace {

constexpr int32_t kLargestCode = 127;

// A stretch of a piece that lies in one channel, or that has one element of each channel from `channel` on.
struct Stretch {
    size_t start = 0;
    size_t count = 0;
    size_t channel = 0;
    bool crossesChannels = false;
};

template <class Visit>
void forEachStretch(std::span<const int64_t> dims, size_t axis, uint64_t first, size_t count,
                    const Visit& visit) {
    const uint64_t channels = dims[axis];
    const uint64_t inner = elementCount(dims.subspan(axis + 1)).value_or(1);
    for (Stretch stretch{.crossesChannels = inner == 1}; stretch.start < count;
         stretch.start += stretch.count) {
        const uint64_t at = first + stretch.start;
        stretch.channel = at / inner % channels;
        stretch.count =
            std::min(count - stretch.start, inner == 1 ? channels - stretch.channel : inner - at % inner);
        visit(stretch);
    }
}

SCALPEL_VECTORISED void widen(const uint32_t* words, Stretch stretch, uint32_t* __restrict largest) {
    if (stretch.crossesChannels) {
        for (size_t i = 0; i < stretch.count; ++i)
            largest[i] = std::max(largest[i], words[i] & kMagnitudeBits);
        return;
    }
    uint32_t found = *largest;
    for (size_t i = 0; i < stretch.count; ++i) found = std::max(found, words[i] & kMagnitudeBits);
    *largest = found;
}

SCALPEL_VECTORISED void encode(const float* values, Stretch stretch, const float* scales, int32_t zeroPoint,
                               char* __restrict codes) {
    const auto codeOf = [zeroPoint](float steps) {
        return static_cast<char>(std::clamp(roundToEven(steps), -kLargestCode, kLargestCode) + zeroPoint);
    };
    if (stretch.crossesChannels) {
        for (size_t i = 0; i < stretch.count; ++i) codes[i] = codeOf(values[i] / scales[i]);
    } else {
        for (size_t i = 0; i < stretch.count; ++i) codes[i] = codeOf(values[i] / *scales);
    }
}

std::string storeTiedCodes(ConstantStore& store, const WeightedNode& node) {
    return store.storeFor(node.tiedTable, "quantized", int8Codes(node, scalesOf(node)), "tied");
}

// No DQ can choose its scale by the row that was looked up.
void quantiseTiedEmbedding(Draft& draft, ConstantStore& store, NodeRef ref, const WeightedNode& table) {
    const IndexedNode& entry = draft.index().node(ref);
    const std::vector<float> scales = scalesOf(table);
    draft.node(ref).inputs[0] = storeTiedCodes(store, table);
    const std::string column =
        store.storeFor(table.tiedTable, "scale", makeFloats({std::ssize(scales), 1}, scales), "tied");
    const Gap gap = openGapAfterProducer(draft, entry.output(0), entry.node->outputs[0] + "_quantized");
    Builder builder(draft, afterNode(draft.index(), ref), {entry.node->outputs[0]});
    const std::string rowScales = builder.op("Gather", {column, entry.node->inputs[1]});
    builder.op("Mul", {builder.cast(gap.source, ElementType::Float), rowScales}, {}, gap.result);
}

}  // namespace

std::vector<float> largestByChannel(const Tensor& weight, size_t axis) {
    const BlobPtr source = wholeFloats(weight);
    std::vector<uint32_t> bits(weight.dims[axis]);
    uint64_t first = 0;
    forEachPiece<uint32_t>(*source, 0, source->size() / sizeof(float), [&](std::span<const uint32_t> piece) {
        forEachStretch(weight.dims, axis, first, piece.size(), [&](const Stretch& stretch) {
            widen(&piece[stretch.start], stretch, &bits[stretch.channel]);
        });
        first += piece.size();
    });
    std::vector<float> largest(bits.size());
    std::ranges::transform(bits, largest.begin(), [](uint32_t word) { return std::bit_cast<float>(word); });
    return largest;
}

std::vector<float> scalesOf(const WeightedNode& node) {
    std::vector<float> scales = node.largest;
    for (float& scale : scales) scale = std::max(scale / kLargestCode, kSmallestScale);
    return scales;
}

TensorPtr int8Codes(const WeightedNode& node, const std::vector<float>& scales, ElementType element) {
    const BlobPtr source = wholeFloats(*node.weight);
    const int32_t zeroPoint = element == ElementType::UInt8 ? kLargestCode + 1 : 0;
    const auto compute = [source, scales, zeroPoint, dims = node.weight->dims, axis = node.axis](
                             uint64_t offset, std::span<char> out) {
        constexpr size_t kTaskElements = 4 * kPieceElements;
        forEachInParallel((out.size() + kTaskElements - 1) / kTaskElements, [&](size_t task) {
            size_t done = task * kTaskElements;
            forEachPiece<float>(*source, offset + done, std::min(kTaskElements, out.size() - done),
                                [&](std::span<const float> piece) {
                                    forEachStretch(
                                        dims, axis, offset + done, piece.size(), [&](const Stretch& stretch) {
                                            encode(&piece[stretch.start], stretch, &scales[stretch.channel],
                                                   zeroPoint, &out[done + stretch.start]);
                                        });
                                    done += piece.size();
                                });
        });
    };
    return withData(*node.weight, element, node.weight->dims,
                    computedBlob(source->size() / sizeof(float), 1, compute));
}

std::string ConstantStore::storeFor(ValueRef weight, std::string_view role, const TensorPtr& tensor,
                                    std::string_view form) {
    std::string& name = names_[{weight, formatted("{} {}", role, form)}];
    if (name.empty()) {
        const ModelIndex& index = draft_.index();
        name = Builder(draft_, afterDefinition(index, weight), {std::string(index.value(weight).name)})
                   .constant(tensor, role);
    }
    return name;
}

std::string ConstantStore::zeroPoint(ScopeRef scope, ElementType element, int64_t value,
                                     std::optional<int64_t> count) {
    const std::string role =
        formatted("{}_{}{}", toString(element), value, count ? formatted("x{}", *count) : "");
    std::string& name = zeroPoints_[{scope, role}];
    if (name.empty()) {
        const TensorPtr tensor = makeTensor(element, count ? Integers{*count} : Integers(),
                                            std::vector<Number>(count.value_or(1), value));
        name = Builder(draft_, startOf(scope), {"zero_point"}).constant(tensor, role);
    }
    return name;
}

std::string transposeTiedCodes(Draft& draft, ConstantStore& store, NodeRef ref, const WeightedNode& head) {
    const std::string codes = storeTiedCodes(store, head);
    return Builder(draft, afterDefinition(draft.index(), draft.index().node(ref).input(1)), {codes})
        .op("Transpose", {codes});
}

void quantiseEmbedding(Draft& draft, ConstantStore& store, NodeRef ref, const WeightedNode& table) {
    if (table.tiedTable != kNone) return quantiseTiedEmbedding(draft, store, ref, table);
    const IndexedNode& entry = draft.index().node(ref);
    const std::vector<float> scales = scalesOf(table);
    draft.node(ref).inputs[0] = store.storeFor(entry.input(0), "quantized", int8Codes(table, scales), "1");
    const std::string scale =
        store.storeFor(entry.input(0), "scale", makeFloats({std::ssize(scales)}, scales), "1");
    const Gap gap = openGapAfterProducer(draft, entry.output(0), entry.node->outputs[0] + "_quantized");
    // ONNX Runtime moves a Transpose through the DQ, and then takes codes without a zero point for uint8.
    const std::string zeroPoint = store.zeroPoint(entry.scope, ElementType::Int8, 0, std::ssize(scales));
    Builder(draft, afterNode(draft.index(), ref))
        .op("DequantizeLinear", {gap.source, scale, zeroPoint}, {intAttribute("axis", -1)}, gap.result);
}

}  // namespace scalpel
