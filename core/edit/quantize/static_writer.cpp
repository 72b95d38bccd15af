#include <algorithm>

#include "core/edit/quantize/int8_weights.h"
#include "core/edit/quantize/rounding.h"
#include "core/edit/quantize/static_plan.h"
#include "core/model/floats.h"
#include "core/model/spread.h"
#include "core/model/tensor_values.h"
#include "core/rewrite/imports.h"
#include "core/rewrite/rewire.h"

namespace scalpel {
namespace {

using Kind = WeightedNode::Kind;
using Target = Scheme::Target;

constexpr int64_t kFirstOpsetWith16Bits = 21;
constexpr float kNarrowestRange = 1e-4F;      // That QNN takes.
constexpr double kLargestBiasCode = 1 << 30;  // The products must fit beside it.

struct Coding {
    ElementType element = ElementType::UInt8;
    float scale = 1;
    int64_t zeroPoint = 0;
};

// Zero gets a code of its own, since padding is made of it.
Coding codingFor(Range range, ElementType element, Target target) {
    const auto largest = static_cast<float>(traits(element).largest);
    const float low = std::min(range.low, 0.0F);
    const float high = std::max({range.high, 0.0F, target == Target::Qnn ? low + kNarrowestRange : 0});
    const bool isSigned = traits(element).kind == NumberKind::Signed;
    float step = (isSigned ? std::max(-low, high) : high - low) / largest;
    // The last code must not pass the bound of a ReLU6, or the runtime cannot drop that node.
    if (!isSigned && low == 0 && step * largest > high) step = std::nextafter(step, 0.0F);
    const float scale = step == 0 ? 1 : std::max(step, kSmallestScale);
    return {element, scale, isSigned ? 0 : roundToEven(-low / scale)};
}

// Of a weight, so that the bias still fits in its codes.
float leastScaleFor(float bias, float inputScale) {
    return static_cast<float>(std::abs(bias) / kLargestBiasCode / inputScale);
}

TensorPtr encode(const Tensor& source, const Coding& coding) {
    const size_t width = traits(coding.element).bits / 8;
    const auto largest = static_cast<int64_t>(traits(coding.element).largest);
    const auto lowest = static_cast<int64_t>(lowestValue(coding.element));
    std::string raw;
    for (const float value : readFloats(source)) {
        const int64_t code =
            std::clamp(roundToEven(value / coding.scale) + coding.zeroPoint, lowest, largest);
        raw.append(std::bit_cast<std::array<char, sizeof code>>(code).data(), width);
    }
    return withData(source, coding.element, source.dims, ownedBlob(std::move(raw)));
}

class StaticWriter {
public:
    StaticWriter(Draft& draft, const QuantisingJob& job, const StaticPlan& plan, const Ranges& ranges)
        : draft_(draft), index_(job.index()), job_(job), plan_(plan), ranges_(ranges), store_(draft) {}

    void write() {
        for (const NodeRef ref : plan_.nodes) {
            if (job_.weighted.contains(ref)) writeWeight(ref, job_.weighted.at(ref));
        }
        for (const Use& use : plan_.constants) writeConstant(use);
        for (const ValueRef value : plan_.tensors()) {
            if (plan_.results.contains(value)) {
                const Gap gap = openGapAfterProducer(draft_, value, nameOf(value) + "_float");
                writePair(afterDefinition(index_, value), value, gap);
            } else {
                writePairsForReaders(value);
            }
        }
    }

private:
    std::string nameOf(ValueRef value) const { return std::string(index_.value(value).name); }

    ElementType activationType() const {
        if (job_.scheme.isSymmetric()) return ElementType::Int8;
        return job_.scheme.activationBits == 8 ? ElementType::UInt8 : ElementType::UInt16;
    }

    ValueRef sourceOf(ValueRef value) const {
        while (plan_.sources.contains(value)) value = plan_.sources.at(value);
        return value;
    }

    Range rangeOf(ValueRef value) const {
        if (const TensorPtr stored = index_.constant(value)) {
            const Spread spread = spreadOf(readFloats(*stored), false);
            return {spread.low, spread.high};
        }
        const Range seen = ranges_.at(value);
        if (index_.value(value).isOutput || index_.value(value).uses.empty()) return seen;
        Range matters{INFINITY, -INFINITY};
        for (const Use& use : index_.value(value).uses) {
            const Range own = rangeThatMatters(index_, value, use);
            matters = {std::min(matters.low, own.low), std::max(matters.high, own.high)};
        }
        return {std::clamp(seen.low, matters.low, matters.high),
                std::clamp(seen.high, matters.low, matters.high)};
    }

    // ONNX Runtime drops one Clip whose bounds the codes stay within, and keeps one whose bounds they pass by
    // a step. In between, it fuses the node before the Clip in a way that does not load.
    Range clearOfClip(ValueRef value, Range range) const {
        const NodeRef clip = findMaker(index_, value);
        if (clip == kNone || !index_.node(clip).is("Clip") || index_.node(clip).input(0) == kNone)
            return range;
        const ValueRef input = index_.node(clip).input(0);
        const Range bounds = rangeThatMatters(index_, input, {clip, 0});
        const NodeRef before = findMaker(index_, input);
        const bool isSecondClip = before != kNone && index_.node(before).is("Clip");
        const Coding coding = codingFor(range, ElementType::UInt8, job_.scheme.target);
        const auto decoded = [&](int64_t code) {
            return coding.scale * static_cast<float>(code - coding.zeroPoint);
        };
        if (decoded(0) < bounds.low || isSecondClip) range.low = decoded(-2);
        if (decoded(UINT8_MAX) > bounds.high) range.high = decoded(UINT8_MAX + 2);
        return range;
    }

    const Coding& codingOf(ValueRef tensor) {
        const ValueRef value = sourceOf(tensor);
        const auto [entry, isNew] = codings_.try_emplace(value);
        if (!isNew) return entry->second;
        const NodeRef producer = index_.value(value).producer;
        // QNN's 16-bit kernels for these two have their output built in.
        if (activationType() == ElementType::UInt16 && producer != kNone && plan_.nodes.contains(producer)) {
            if (index_.node(producer).node->is("Sigmoid"))
                return entry->second = {ElementType::UInt16, 0x1p-16F, 0};
            if (index_.node(producer).node->is("Tanh"))
                return entry->second = {ElementType::UInt16, 0x1p-15F, 1 << 15};
        }
        Range range = rangeOf(value);
        if (const NodeRef softmax = findSoftmaxBetweenCodes(index_, plan_, value); softmax != kNone)
            range.high = std::max(range.high, leastSoftmaxRange(job_, softmax));
        if (activationType() == ElementType::UInt8) range = clearOfClip(value, range);
        return entry->second = codingFor(range, activationType(), job_.scheme.target);
    }

    Node conversion(ScopeRef scope, const std::string& op, const std::string& input, ValueRef owner,
                    const Coding& coding) {
        Node node{op,
                  {input, scaleFor(scope, owner, coding.scale),
                   store_.zeroPoint(scope, coding.element, coding.zeroPoint)}};
        if (traits(coding.element).bits == 16 && index_.standardOpset(kMainScope) < kFirstOpsetWith16Bits) {
            node.domain = kMicrosoftDomain;
            importOpset(draft_, kMainScope, {kMicrosoftDomain, 1});
        }
        return node;
    }

    std::string scaleFor(ScopeRef scope, ValueRef owner, float scale) {
        std::string& name = scales_[{scope, owner, scale}];
        if (name.empty())
            name = Builder(draft_, startOf(scope), {nameOf(owner)})
                       .constant(makeFloats({}, {&scale, 1}), "scale");
        return name;
    }

    void writePair(InsertionPoint point, ValueRef value, const Gap& gap) {
        Builder builder(draft_, point);
        Node quantize =
            conversion(point.scope, "QuantizeLinear", gap.source, sourceOf(value), codingOf(value));
        quantize.outputs = {draft_.freshName(nameOf(value) + "_quantized")};
        Node dequantize = conversion(point.scope, "DequantizeLinear", quantize.outputs[0], sourceOf(value),
                                     codingOf(value));
        dequantize.outputs = {gap.result};
        builder.add(std::move(quantize));
        builder.add(std::move(dequantize));
    }

    // A runtime fuses only what stands in one graph.
    void writePairsForReaders(ValueRef value) {
        std::map<ScopeRef, std::vector<Use>> byScope;
        for (const Use& use : plan_.reads.at(value)) byScope[index_.node(use.reader).scope].push_back(use);
        for (const auto& [scope, readers] : byScope) {
            const Gap gap = openGapBefore(draft_, value, readers, nameOf(value) + "_dequantized");
            writePair(afterDefinitions(index_, scope, {&value, 1}), value, gap);
        }
    }

    void feed(const Use& use, Node dequantize) {
        const ValueRef original = index_.node(use.reader).inputs[use.slot];
        dequantize.outputs = {draft_.freshName(nameOf(original) + "_dequantized")};
        draft_.node(use.reader).inputs[use.slot] = dequantize.outputs[0];
        Builder(draft_, beforeNode(index_, use.reader)).add(std::move(dequantize));
    }

    // The constant with a finite value for each channel that is added to the node's sums, if there is one.
    std::optional<Use> findBias(NodeRef ref, size_t channels) const {
        const IndexedNode& entry = index_.node(ref);
        Use use{ref, 2};
        if (entry.node->is("MatMul")) {
            const Value& sums = index_.value(entry.output(0));
            if (sums.isOutput || sums.uses.size() != 1 || !index_.node(sums.uses[0].reader).node->is("Add"))
                return std::nullopt;
            use = {sums.uses[0].reader, 1 - sums.uses[0].slot};
        }
        const ValueRef value = index_.node(use.reader).input(use.slot);
        const TensorPtr bias = value == kNone ? nullptr : index_.constant(value);
        const bool fits = bias && bias->element == ElementType::Float && bias->isReadable() &&
                          bias->dims.size() == 1 && std::cmp_equal(bias->dims[0], channels) &&
                          spreadOf(readFloats(*bias), false).isFinite && entry.node->real("alpha", 1) == 1 &&
                          entry.node->real("beta", 1) == 1;
        return fits ? std::optional(use) : std::nullopt;
    }

    ValueRef valueAt(const Use& use) const { return index_.node(use.reader).inputs[use.slot]; }

    // It is added to the sums of the products, and so has their scales: one, or one for each channel.
    void writeBias(const Use& use, const std::vector<float>& scales, bool isByChannel) {
        const TensorPtr bias = index_.constant(valueAt(use));
        std::vector<Number> codes;
        for (const float value : readFloats(*bias))
            codes.push_back(std::clamp(std::nearbyint(double{value} / scales[isByChannel ? codes.size() : 0]),
                                       -kLargestBiasCode, kLargestBiasCode));
        const std::string form = formatted("of {}", use.reader);
        Node dequantize{"DequantizeLinear",
                        {store_.storeFor(valueAt(use), "quantized",
                                         makeTensor(ElementType::Int32, bias->dims, codes), form),
                         store_.storeFor(valueAt(use), "scale",
                                         makeFloats(isByChannel ? bias->dims : Integers(), scales), form)}};
        if (isByChannel) dequantize.attributes = {intAttribute("axis", 0)};
        feed(use, std::move(dequantize));
    }

    // ONNX Runtime makes a Gemm of a MatMul and the Add of a vector, and that has no integer kernel with a
    // float bias. It leaves them apart if the bias has the rank of the result. Returns whether that could be
    // done.
    bool keepFromGemm(NodeRef product, const Use& use) {
        const std::optional<Exprs>& result =
            job_.snapshot->shapes().fact(index_.node(product).output(0)).dims;
        if (!result) return true;
        if (result->size() <= 2) return false;
        const TensorPtr bias = index_.constant(valueAt(use));
        Integers dims(result->size(), 1);
        dims.back() = bias->dims[0];
        draft_.node(use.reader).inputs[use.slot] =
            store_.storeFor(valueAt(use), "row", withData(*bias, bias->element, dims, rawData(*bias)),
                            std::to_string(dims.size()));
        return true;
    }

    bool wantsIntegerBias(NodeRef ref, Kind kind, const Use& bias) {
        if (job_.scheme.target != Target::OnnxRuntime)
            return job_.scheme.target == Target::Qnn && kind != Kind::MatMul;
        if (kind != Kind::MatMul) return kind != Kind::ConvTranspose;
        return !job_.excluded.contains(bias.reader) && !keepFromGemm(ref, bias);
    }

    // A large bias may have widened the scales, and then a tied table's codes do not fit.
    std::string storeCodes(NodeRef ref, const WeightedNode& weighted, const std::vector<float>& scales,
                           const std::string& form) {
        const bool isTied = weighted.tiedTable != kNone;
        if (isTied && scales == scalesOf(weighted)) return transposeTiedCodes(draft_, store_, ref, weighted);
        const TensorPtr codes = int8Codes(weighted, scales);
        return store_.storeFor(index_.node(ref).input(1), "quantized", isTied ? transposed(codes) : codes,
                               form);
    }

    void writeWeight(NodeRef ref, const WeightedNode& weighted) {
        if (weighted.kind == Kind::Embedding) {
            if (job_.scheme.target != Target::Qnn) quantiseEmbedding(draft_, store_, ref, weighted);
            return;
        }
        const IndexedNode& entry = index_.node(ref);
        std::vector<float> scales = scalesOf(weighted);
        std::string form = std::to_string(weighted.axis);
        const std::optional<Use> bias = findBias(ref, scales.size());
        if (bias && wantsIntegerBias(ref, weighted.kind, *bias)) {
            const float inputScale = codingOf(entry.input(0)).scale;
            std::vector<float> products = readFloats(*index_.constant(valueAt(*bias)));
            for (size_t i = 0; i < scales.size(); ++i) {
                const float needed = leastScaleFor(products[i], inputScale);
                if (needed > scales[i]) form = formatted("of {}", ref);
                scales[i] = std::max(scales[i], needed);
                products[i] = inputScale * scales[i];
            }
            writeBias(*bias, products, true);
        }
        const size_t axis = weighted.tiedTable == kNone ? weighted.axis : 1;
        feed({ref, 1},
             {"DequantizeLinear",
              {storeCodes(ref, weighted, scales, form),
               store_.storeFor(entry.input(1), "scale", makeFloats({std::ssize(scales)}, scales), form),
               store_.zeroPoint(entry.scope, ElementType::Int8, 0, std::ssize(scales))},
              {},
              {intAttribute("axis", static_cast<int64_t>(axis))}});
    }

    void writeConstant(const Use& use) {
        const IndexedNode& entry = index_.node(use.reader);
        if (use.slot == 0 || !entry.node->op.ends_with("Normalization"))
            return writeCodes(use, codingOf(valueAt(use)), {});
        if (use.slot != 1) return;
        // QNN takes the scale of a normalisation in 8 bits only, and its bias like that of a layer.
        Coding gain = codingFor(rangeOf(entry.input(1)), ElementType::UInt8, job_.scheme.target);
        if (entry.input(2) != kNone) {
            const float inputScale = codingOf(entry.input(0)).scale;
            const Range bias = rangeOf(entry.input(2));
            gain.scale = std::max(gain.scale, leastScaleFor(std::max(-bias.low, bias.high), inputScale));
            writeBias({use.reader, 2}, {inputScale * gain.scale}, false);
        }
        writeCodes(use, gain, formatted("of {}", use.reader));
    }

    void writeCodes(const Use& use, const Coding& coding, const std::string& form) {
        const ValueRef value = valueAt(use);
        const std::string codes =
            store_.storeFor(value, "quantized", encode(*index_.constant(value), coding), form);
        feed(use, conversion(index_.node(use.reader).scope, "DequantizeLinear", codes, value, coding));
    }

    Draft& draft_;
    const ModelIndex& index_;
    const QuantisingJob& job_;
    const StaticPlan& plan_;
    const Ranges& ranges_;
    ConstantStore store_;
    std::map<ValueRef, Coding> codings_;
    std::map<std::tuple<ScopeRef, ValueRef, float>, std::string> scales_;
};

}  // namespace

void writeStatic(Draft& draft, const QuantisingJob& job, const StaticPlan& plan, const Ranges& ranges) {
    StaticWriter(draft, job, plan, ranges).write();
}

}  // namespace scalpel
