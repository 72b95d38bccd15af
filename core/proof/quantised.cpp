#include "core/proof/quantised.h"

#include <algorithm>
#include <cmath>

#include "core/model/tensor_coding.h"

namespace scalpel {
namespace {

// The domain is not asked for, since ONNX Runtime has operators of the same names and inputs in its own.
bool isQuantiser(const Node& node) {
    return node.op == "QuantizeLinear" || node.op == "DynamicQuantizeLinear";
}

bool isDequantiser(const Node& node) {
    return node.op == "DequantizeLinear";
}

// The input that holds the scale of an operator's result. The zero point follows it.
std::optional<size_t> resultScaleSlot(const Node& node) {
    static const std::map<std::string_view, size_t> kSlots = {
        {"QuantizeLinear", 1},    {"QLinearConcat", 0},
        {"QLinearSigmoid", 3},    {"QLinearLeakyRelu", 3},
        {"QLinearSoftmax", 3},    {"QLinearGlobalAveragePool", 3},
        {"QLinearReduceMean", 3}, {"QLinearAveragePool", 3},
        {"QLinearConv", 6},       {"QLinearMatMul", 6},
        {"QLinearAdd", 6},        {"QLinearMul", 6},
        {"QLinearWhere", 7},      {"QGemm", 7}};
    const auto found = kSlots.find(node.op);
    return found == kSlots.end() ? std::nullopt : std::optional(found->second);
}

bool passesCodesOn(const Node& node) {
    return node.isOneOf({"Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Slice",
                         "Split", "Gather", "Expand", "Tile", "Pad", "Resize", "MaxPool", "DepthToSpace",
                         "Relu", "Clip"});
}

Quantisation parametersAt(const IndexedNode& entry, size_t slot) {
    return {entry.input(slot), entry.input(slot + 1), entry.node->integer("axis", 1),
            entry.node->integer("block_size", 0)};
}

std::optional<Quantisation> fromNeighbours(const ModelIndex& index, ValueRef ref) {
    const Value& value = index.value(ref);
    if (value.producer != kNone && index.node(value.producer).output(0) == ref) {
        const IndexedNode& maker = index.node(value.producer);
        if (maker.node->op == "DynamicQuantizeLinear" && maker.output(1) != kNone)
            return Quantisation{maker.output(1), maker.output(2)};
        const std::optional<size_t> slot = resultScaleSlot(*maker.node);
        if (slot && maker.input(*slot) != kNone) return parametersAt(maker, *slot);
    }
    for (const Use& use : value.uses) {
        const IndexedNode& reader = index.node(use.reader);
        const bool readsCodesFirst = isDequantiser(*reader.node) || resultScaleSlot(*reader.node) >= 3U;
        if (use.slot == 0 && readsCodesFirst && reader.node->op != "QLinearWhere" && reader.input(1) != kNone)
            return parametersAt(reader, 1);
    }
    return std::nullopt;
}

// Tells which of the scales belongs to an element: there is one in all, for each channel, or for each block.
class ScaleLayout {
public:
    static std::optional<ScaleLayout> of(std::span<const int64_t> dims, const Quantisation& how,
                                         uint64_t scaleCount) {
        ScaleLayout layout;
        if (scaleCount == 1) return layout;
        const int64_t axis = how.axis < 0 ? how.axis + std::ssize(dims) : how.axis;
        if (axis < 0 || axis >= std::ssize(dims) || how.blockSize < 0) return std::nullopt;
        layout.length_ = dims[axis];
        layout.inner_ = elementCount(dims.subspan(axis + 1)).value_or(0);
        layout.block_ = how.blockSize;
        const uint64_t outer = elementCount(dims.first(axis)).value_or(0);
        const uint64_t wanted = layout.block_ == 0 ? layout.length_ : outer * layout.blocks() * layout.inner_;
        return scaleCount == wanted ? std::optional(layout) : std::nullopt;
    }

    uint64_t scaleOf(uint64_t element) const {
        const uint64_t channel = element / inner_ % length_;
        if (block_ == 0) return channel;
        const uint64_t outer = element / inner_ / length_;
        return (outer * blocks() + channel / block_) * inner_ + element % inner_;
    }

private:
    uint64_t blocks() const { return (length_ + block_ - 1) / block_; }

    uint64_t length_ = 1;
    uint64_t inner_ = 1;
    uint64_t block_ = 0;
};

std::vector<Number> allNumbers(const Tensor& tensor) {
    const NumberReader reader(tensor);
    return reader.read(0, reader.count());
}

// The tensor of `plain` that these codes of `coded` stand for, or kNone.
ValueRef findNumbers(const ModelIndex& plain, const ModelIndex& coded, std::span<const ValueRef> same,
                     ValueRef codes) {
    const Value& value = coded.value(codes);
    // ONNX Runtime's quantiser leaves no tensor of the old name between two quantised operators.
    constexpr std::string_view kSuffix = "_quantized";
    if (value.scope == kMainScope && value.name.ends_with(kSuffix)) {
        const ValueRef named =
            plain.lookUp(kMainScope, value.name.substr(0, value.name.size() - kSuffix.size()));
        if (named != kNone) return named;
    }
    for (const Use& use : value.uses) {
        const IndexedNode& reader = coded.node(use.reader);
        if (isDequantiser(*reader.node) && reader.output(0) != kNone && same[reader.output(0)] != kNone)
            return same[reader.output(0)];
    }
    if (value.producer == kNone) return kNone;
    const IndexedNode& maker = coded.node(value.producer);
    return isQuantiser(*maker.node) && maker.input(0) != kNone ? same[maker.input(0)] : kNone;
}

// A quantiser drops a Relu or a Clip that the range of the codes repeats, and gives its name to what it read.
void unfuseActivation(const ModelIndex& plain, const ModelIndex& coded, std::span<ValueRef> same,
                      const IndexedNode& quantiser) {
    const auto activationOf = [](const ModelIndex& index, ValueRef value) -> const IndexedNode* {
        const NodeRef maker = index.value(value).producer;
        return maker != kNone && index.node(maker).node->isOneOf({"Relu", "Clip"}) ? &index.node(maker)
                                                                                   : nullptr;
    };
    const ValueRef read = quantiser.input(0);
    if (read == kNone || same[read] == kNone || coded.value(read).isOutput) return;
    const NodeRef maker = coded.value(read).producer;
    if (maker == kNone || isDequantiser(*coded.node(maker).node) || activationOf(coded, read)) return;
    if (const IndexedNode* dropped = activationOf(plain, same[read])) same[read] = dropped->input(0);
}

// `same` has the value of `plain` for each of `coded`.
void pairCodesWithNumbers(const ModelIndex& plain, const ModelIndex& coded, std::span<ValueRef> same) {
    const auto holdsCodes = [&](ValueRef value) { return value != kNone && findQuantisation(plain, value); };
    for (ValueRef value = 0; value < std::ssize(same); ++value) {
        if (coded.value(value).producer == kNone || holdsCodes(same[value]) ||
            !findQuantisation(coded, value))
            continue;
        if (const ValueRef numbers = findNumbers(plain, coded, same, value); numbers != kNone)
            same[value] = numbers;
    }
    for (const IndexedNode& entry : coded.nodes()) {
        if (entry.node->op == "QuantizeLinear" && entry.output(0) != kNone &&
            !holdsCodes(same[entry.output(0)]))
            unfuseActivation(plain, coded, same, entry);
    }
}

}  // namespace

std::optional<Quantisation> findQuantisation(const ModelIndex& index, ValueRef value) {
    constexpr int kMostSteps = 32;
    for (int step = 0; step < kMostSteps && value != kNone; ++step) {
        if (const auto found = fromNeighbours(index, value)) {
            // A scale for each channel does not follow the elements when they move.
            const TensorPtr scale = index.storedValue(found->scale);
            const bool isPerChannel = scale && elementCount(scale->dims) != 1U;
            return step > 0 && isPerChannel ? std::nullopt : found;
        }
        const NodeRef maker = index.value(value).producer;
        if (maker == kNone || !passesCodesOn(*index.node(maker).node)) break;
        const bool isIndices = index.node(maker).node->is("MaxPool") && index.node(maker).output(0) != value;
        value = isIndices ? kNone : index.node(maker).input(0);
    }
    return std::nullopt;
}

bool isQuantised(const ModelIndex& index) {
    return std::ranges::any_of(index.nodes(), [](const IndexedNode& entry) {
        return isQuantiser(*entry.node) || isDequantiser(*entry.node) || resultScaleSlot(*entry.node);
    });
}

TensorPtr dequantise(const TensorPtr& codes, const Quantisation& how, const Tensor& scale,
                     const TensorPtr& zeroPoint) {
    const std::vector<Number> scales = allNumbers(scale);
    const std::vector<Number> zeros = zeroPoint ? allNumbers(*zeroPoint) : std::vector<Number>(scales.size());
    const std::optional<ScaleLayout> layout = ScaleLayout::of(codes->dims, how, scales.size());
    if (!layout || zeros.size() != scales.size()) return nullptr;
    const NumberReader reader(*codes);
    const auto compute = [=](uint64_t offset, std::span<char> out) {
        const uint64_t first = offset / sizeof(float);
        std::vector<Number> numbers = reader.read(first, out.size() / sizeof(float));
        for (size_t i = 0; i < numbers.size(); ++i) {
            const uint64_t which = layout->scaleOf(first + i);
            numbers[i] = (numbers[i] - zeros[which]) * scales[which];
        }
        encodeNumbers(ElementType::Float, numbers).copy(out.data(), out.size());
    };
    return withData(*codes, ElementType::Float, codes->dims,
                    computedBlob(reader.count() * sizeof(float), sizeof(float), compute));
}

TensorPtr quantise(const Tensor& numbers, ElementType element, Number scale, Number zeroPoint) {
    std::vector<Number> codes = allNumbers(numbers);
    for (Number& code : codes) {
        const Number nearest = std::nearbyint(code / scale) + zeroPoint;
        code = std::isnan(nearest) ? zeroPoint
                                   : std::clamp(nearest, lowestValue(element), traits(element).largest);
    }
    return withData(numbers, element, numbers.dims, ownedBlob(encodeNumbers(element, codes)));
}

void pairQuantised(const ModelIndex& reference, const ModelIndex& later, std::vector<ValueRef>& same) {
    if (isQuantised(later)) return pairCodesWithNumbers(reference, later, same);
    if (!isQuantised(reference)) return;
    std::vector<ValueRef> back(reference.values().size(), kNone);
    for (ValueRef value = 0; value < std::ssize(same); ++value) {
        if (same[value] != kNone) back[same[value]] = value;
    }
    pairCodesWithNumbers(later, reference, back);
    // Where the reference has the numbers too, those are the better counterpart.
    for (ValueRef old = 0; old < std::ssize(back); ++old) {
        const ValueRef value = back[old];
        if (value != kNone && (same[value] == kNone || back[same[value]] != value)) same[value] = old;
    }
}

}  // namespace scalpel
