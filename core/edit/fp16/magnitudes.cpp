#include <algorithm>
#include <cmath>

#include "core/edit/fp16/plan.h"
#include "core/model/half.h"
#include "core/model/tensor_values.h"

// Nothing is known about activations, so they are taken to be about 1. A constant that FP16 cannot hold is
// then followed until something brings it back: a mask of -3.4e38 up to its Softmax, and an epsilon of 1e-12
// up to the division that it guards.

namespace scalpel {
namespace {

constexpr double kSmallestFactor = 1e-5;     // Below it, rounding is off by more than 0.3%.
constexpr double kSmallestEpsilon = 2.4e-7;  // Only its order of magnitude matters.
constexpr double kLargeSize = 1e5;           // What a dimension may well reach.
constexpr int kMostSweeps = 16;

struct Estimate {
    double size = 1;
    bool isGuard = false;  // It is ordinary, or else as small as an epsilon.
    bool isFromSize = false;
    bool isEpsilon = false;  // A guard that has not been added to anything yet.

    bool operator==(const Estimate&) const = default;
    bool isLarge() const { return size > kLargestHalf; }
    bool isAtRisk() const { return isLarge() || size < kSmallestFactor || isGuard; }
};

Estimate either(const Estimate& a, const Estimate& b) {
    Estimate result = a.size >= b.size ? a : b;
    result.isGuard = a.isGuard || b.isGuard;
    result.isEpsilon = a.isEpsilon && b.isEpsilon;
    return result;
}

std::string_view reasonFor(const Estimate& risk) {
    if (risk.isGuard) return "an epsilon would vanish in FP16";
    if (risk.isFromSize) return "it computes with a size, which may be too large for FP16";
    return risk.isLarge() ? "a constant, or what it gives, is too large for FP16"
                          : "a constant, or what it gives, is too small for FP16";
}

// Exporters write Python's numbers as doubles, and cast them.
Magnitudes magnitudesOfDoubles(const Tensor& tensor) {
    std::vector<Number> numbers = readNumbers(tensor, kMostFollowedElements).value_or(std::vector<Number>());
    return magnitudesOf(*makeTensor(ElementType::Float, {std::ssize(numbers)}, numbers));
}

// Whether a zero in the node's result would become infinite, or lose all its digits.
bool feedsDivisor(const ModelIndex& index, const IndexedNode& entry) {
    return std::ranges::any_of(index.value(entry.output(0)).uses, [&](const Use& use) {
        const Node& reader = *index.node(use.reader).node;
        return reader.isOneOf({"Sqrt", "Log", "Reciprocal"}) || (reader.is("Div") && use.slot == 1) ||
               (reader.is("Pow") && use.slot == 0);
    });
}

class Estimator {
public:
    Estimator(PrecisionPlan& plan, const Progress& progress)
        : plan_(plan), index_(plan.index()), progress_(progress), estimates_(index_.values().size()) {}

    void run() {
        for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
            for (const Scope& scope : index_.scopes()) {
                for (const NodeRef node : scope.order) visit(node);
            }
            if (!crossConnections()) break;
        }
        for (const Unit& unit : plan_.units()) {
            const auto isAtRisk = [&](const Read& read) { return estimate(read.value).isAtRisk(); };
            if (unit.node == kNone && std::ranges::any_of(unit.reads, isAtRisk)) plan_.keep(&unit, {});
        }
    }

private:
    std::optional<Magnitudes> magnitudes(ValueRef value) {
        const TensorPtr tensor = index_.storedValue(value);
        const bool isWide = tensor && (plan_.isFloat32(value) || tensor->element == ElementType::Double);
        if (!isWide || !tensor->isReadable()) return std::nullopt;
        const auto [entry, isNew] = scanned_.try_emplace(value);
        if (isNew)
            entry->second = plan_.isFloat32(value) ? magnitudesOf(*tensor) : magnitudesOfDoubles(*tensor);
        return entry->second.largest == 0 ? std::nullopt : std::optional(entry->second);
    }

    Estimate estimate(ValueRef value) {
        if (value == kNone) return {};
        const auto known = magnitudes(value);
        return known ? Estimate{known->largest} : estimates_[value];
    }

    // What a constant's range means depends on what it is used for.
    Estimate operand(const IndexedNode& entry, size_t slot) {
        const Node& node = *entry.node;
        const auto known = magnitudes(entry.input(slot));
        if (!known) return estimate(entry.input(slot));
        if (known->largest > kLargestHalf)
            return node.isOneOf({"Clip", "Min", "Max"}) ? Estimate() : Estimate{known->largest};
        if (node.is("Div") && slot == 1)
            return {known->smallest < kSmallestFactor ? known->smallest : known->largest};
        if (node.isOneOf({"Mul", "Div"}) || (isLayer(node) && slot < 2)) return {known->largest};
        const bool isEpsilon = actsAsEpsilon(entry, slot, *known);
        return {.isGuard = isEpsilon, .isEpsilon = isEpsilon};
    }

    bool actsAsEpsilon(const IndexedNode& entry, size_t slot, const Magnitudes& known) const {
        const Node& node = *entry.node;
        constexpr size_t kVarianceSlot = 4;
        if (node.is("BatchNormalization") && slot == kVarianceSlot)
            return known.smallest + node.real("epsilon", 1e-5F) < kSmallestFactor;
        if (isLayer(node) || node.op.ends_with("Normalization")) return false;
        if (known.largest < kSmallestEpsilon && known.smallest == known.largest) return true;
        // Trained weights have some tiny values too, so it takes more to make those an epsilon.
        const bool setsFloor =
            node.isOneOf({"Add", "Sum", "Max", "Clip", "Where"}) && feedsDivisor(index_, entry);
        const bool isDividedBy = node.isOneOf({"Sqrt", "Log", "Reciprocal"});
        return known.smallest < kSmallestFactor && (setsFloor || isDividedBy);
    }

    Estimate result(const IndexedNode& entry, std::span<const Estimate> in) const {
        const Node& node = *entry.node;
        if (isLayer(node) || node.op.ends_with("Normalization") ||
            node.isOneOf({"Softmax", "LogSoftmax", "Sigmoid", "HardSigmoid", "Tanh", "Sin", "Cos", "Log",
                          "Exp", "Erf", "Sign"}))
            return {};
        const bool isFromSize = std::ranges::any_of(in, &Estimate::isFromSize);
        if (node.is("Mul") && in.size() == 2) return {in[0].size * in[1].size, false, isFromSize};
        if (node.is("Div") && in.size() == 2) {
            if (in[1].isGuard) return {in[0].size, index_.constant(entry.input(0)) != nullptr};
            // What is divided by a large number is likely as large.
            return in[1].isLarge() ? Estimate() : Estimate{in[0].size / in[1].size, false, isFromSize};
        }
        if (node.is("Sqrt")) return {std::sqrt(in[0].size), in[0].isGuard, isFromSize};
        if (node.is("Reciprocal")) return {1 / in[0].size, in[0].isGuard, isFromSize};
        if (node.isOneOf({"Pow", "RoiAlign", "GridSample", "Resize"})) return in[0];
        Estimate common = *std::ranges::fold_left_first(in, either);
        if (node.isOneOf({"Add", "Sub", "Sum"}))
            common.isGuard = std::ranges::any_of(in, &Estimate::isEpsilon);
        if (node.is("Clip") && entry.input(1) != kNone && entry.input(2) != kNone)
            common.size = std::min(common.size, kLargestHalf);
        return common;
    }

    std::optional<Estimate> source(const IndexedNode& entry) const {
        const Node& node = *entry.node;
        const Attribute* fill = node.is("ConstantOfShape") ? node.attribute("value") : nullptr;
        if (fill && fill->tensor && fill->tensor->element == ElementType::Float &&
            fill->tensor->isReadable()) {
            const float size = magnitudesOf(*fill->tensor).largest;
            if (size > 0 && size < kSmallestEpsilon) return Estimate{size, true, false, true};
            return Estimate{size == 0 ? 1 : size};
        }
        if (!node.isOneOf({"Shape", "Size", "Range"}) || entry.output(0) == kNone) return std::nullopt;
        const Fact& fact = plan_.shapes().fact(entry.output(0));
        if (node.is("Range") ? fact.staticDims().has_value() : fact.staticValues().has_value())
            return Estimate();
        return Estimate{kLargeSize, false, true};
    }

    void visit(NodeRef ref) {
        progress_.report(ref, index_.nodes().size());
        const IndexedNode& entry = index_.node(ref);
        if (!(entry.node->isStandard() || lookUpRuntimeOperator(*entry.node)) || !entry.bodies.empty() ||
            entry.output(0) == kNone)
            return;
        const Fact& made = plan_.shapes().fact(entry.output(0));
        std::vector<Estimate> in;
        for (size_t slot = 0; slot < entry.inputs.size(); ++slot) {
            const ValueRef input = entry.inputs[slot];
            const bool isCast = entry.node->isOneOf({"Cast", "CastLike"});
            const bool carriesValues =
                input != kNone &&
                (isCast ? slot == 0
                        : plan_.isFloat32(input) || plan_.shapes().fact(input).element == made.element);
            if (carriesValues) in.push_back(operand(entry, slot));
        }
        const auto given = source(entry);
        if (given) in = {*given};
        const auto risk = std::ranges::find_if(in, &Estimate::isAtRisk);
        if (risk == in.end()) return;
        const bool isGuess = isLayer(*entry.node) && (!risk->isLarge() || risk->isFromSize) &&
                             !index_.storedValue(entry.input(risk - in.begin()));
        if (!isGuess) plan_.keep(plan_.unitOf(ref), reasonFor(*risk));
        if (made.element == ElementType::Bool || (made.staticValues() && !given)) return;
        for (const ValueRef output : entry.outputs) {
            if (output != kNone) estimates_[output] = given.value_or(result(entry, in));
        }
    }

    bool crossConnections() {
        bool changed = false;
        for (const SubgraphConnection& connection : plan_.connections()) {
            for (const Read& read : connection.reads) {
                const Estimate given = estimate(read.value);
                for (const ValueRef result : connection.results) {
                    if (!given.isAtRisk() || estimates_[result].isAtRisk()) continue;
                    estimates_[result] = given;
                    changed = true;
                }
            }
        }
        return changed;
    }

    PrecisionPlan& plan_;
    const ModelIndex& index_;
    const Progress& progress_;
    std::vector<Estimate> estimates_;
    std::unordered_map<ValueRef, Magnitudes> scanned_;
};

}  // namespace

void keepOutOfRange(PrecisionPlan& plan, const Progress& progress) {
    Estimator(plan, progress).run();
}

}  // namespace scalpel
