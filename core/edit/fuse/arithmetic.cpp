#include "core/edit/fuse/arithmetic.h"

#include <algorithm>
#include <cmath>

namespace scalpel {
namespace {

// The longest spelling, Gelu's with tanh, has six operations in a row.
constexpr int kDeepest = 8;
constexpr size_t kMostTerms = 12;

bool isCopy(const Node& node) {
    return node.isOneOf({"Identity", "Cast", "CastLike"});
}

size_t operandCount(const Node& node) {
    return node.isOneOf({"Add", "Sub", "Mul", "Div", "Pow"}) ? 2 : 1;
}

Number toleranceFor(ElementType element) {
    switch (element) {
        case ElementType::Double: return 2e-7;  // Its constants have often been through FP32.
        case ElementType::Float16: return 1.5e-3;
        case ElementType::BFloat16: return 1.2e-2;
        default: return 2.5e-5;  // Five digits, as in 1.4142 or 0.16667.
    }
}

}  // namespace

// After an operator that ONNX does not know, only the other operand may tell the type.
Arithmetic::Arithmetic(const Rewriter& at) : at_(at), element_(element(root())) {
    for (const ValueRef operand : at.entry().inputs) {
        const bool mayTell = operand != kNone && operandCount(at.node()) == 2;
        if (element_ == ElementType::Undefined && mayTell) element_ = element(operand);
    }
}

std::optional<int64_t> Arithmetic::rank(ValueRef value) const {
    const std::optional<Exprs>& dims = at_.shapes().fact(value).dims;
    return dims ? std::optional(std::ssize(*dims)) : std::nullopt;
}

// Whether the value's type has every number of the root's. Only a Cast changes the type, so one that is not
// known is the same.
bool Arithmetic::holdsRoot(ValueRef value) const {
    const ElementType own = element(value);
    if (own == element_ || own == ElementType::Undefined || element_ == ElementType::Undefined) return true;
    return isFloat(own) && isFloat(element_) && traits(own).bits > traits(element_).bits;
}

const IndexedNode* Arithmetic::operation(ValueRef value) const {
    const IndexedNode* entry = at_.producer(value, {"Add", "Sub", "Mul", "Div", "Neg", "Pow", "Sqrt",
                                                    "Reciprocal", "Identity", "Cast", "CastLike"});
    const bool isReal = isFloat(element_) || element_ == ElementType::Undefined;
    if (!entry || !isReal || !holdsRoot(value) || entry->input(operandCount(*entry->node) - 1) == kNone)
        return nullptr;
    const bool isCast = entry->node->isOneOf({"Cast", "CastLike"});
    const bool losesNothing = isFloat(element(entry->input(0))) && holdsRoot(entry->input(0));
    return !isCast || (isFloat(element_) && isFloat(element(value)) && losesNothing) ? entry : nullptr;
}

ValueRef Arithmetic::origin(ValueRef value) const {
    for (const IndexedNode* entry = operation(value); entry && isCopy(*entry->node);
         entry = operation(value)) {
        if (traits(element(entry->input(0))).bits > traits(element(value)).bits) break;
        value = entry->input(0);
    }
    return value;
}

ValueRef Arithmetic::source(ValueRef value) const {
    for (const IndexedNode* entry = operation(value); entry && isCopy(*entry->node); entry = operation(value))
        value = entry->input(0);
    return value;
}

std::vector<ValueRef> Arithmetic::feeders(ValueRef value) const {
    std::vector<ValueRef> found = {origin(value)};
    size_t done = 0;
    for (int depth = 0; depth < kDeepest; ++depth) {
        for (const size_t end = found.size(); done < end; ++done) {
            const IndexedNode* entry = operation(found[done]);
            for (size_t slot = 0; entry && slot < operandCount(*entry->node); ++slot) {
                const ValueRef operand = origin(entry->input(slot));
                if (!at_.fact(operand).constant && !std::ranges::contains(found, operand))
                    found.push_back(operand);
            }
        }
    }
    return found;
}

const std::vector<ValueRef>& Arithmetic::rootFeeders() {
    if (rootFeeders_.empty()) rootFeeders_ = feeders(root());
    return rootFeeders_;
}

std::optional<Number> Arithmetic::scalar(ValueRef value) const {
    const Fact& fact = at_.fact(value);
    if (fact.followedCount() != 1) return std::nullopt;
    if (const auto stored = fact.constant ? readNumbers(*fact.constant, 1) : std::nullopt)
        return stored->front();
    if (const auto whole = fact.staticValues()) return whole->front();
    const IndexedNode* copy = at_.producer(value, {"Identity", "Cast", "CastLike"});
    return copy && isFloat(fact.element) && holdsRoot(value) ? scalar(copy->input(0)) : std::nullopt;
}

Polynomial Arithmetic::read(ValueRef value, std::initializer_list<ValueRef> variables) {
    Reading reading{variables};
    return read(value, reading, 0);
}

Polynomial Arithmetic::read(ValueRef value, Reading& reading, int depth) {
    const ValueRef tensor = origin(value);
    if (std::ranges::contains(reading.variables, tensor)) return Polynomial::of(tensor);
    if (const auto known = reading.known.find(tensor); known != reading.known.end()) return known->second;
    if (const auto number = scalar(tensor); number && std::isfinite(*number)) {
        highestConstantRank_ = std::max(highestConstantRank_, rank(tensor).value_or(0));
        return *number;
    }
    const IndexedNode* entry = depth < kDeepest ? operation(tensor) : nullptr;
    const std::optional<Polynomial> result = entry ? evaluate(*entry, reading, depth + 1) : std::nullopt;
    const auto isMentioned = [&](ValueRef variable) { return result->mentions(variable); };
    const bool isUseful = result && result->termCount() <= kMostTerms &&
                          ((result->asConstant() && at_.fact(tensor).followedCount() == 1) ||
                           std::ranges::any_of(reading.variables, isMentioned));
    return reading.known[tensor] = isUseful ? *result : Polynomial::of(tensor);
}

std::optional<Polynomial> Arithmetic::evaluate(const IndexedNode& entry, Reading& reading, int depth) {
    const Node& node = *entry.node;
    Polynomial a = read(entry.input(0), reading, depth);
    if (isCopy(node)) return a;
    if (node.is("Neg")) return a * -1;
    if (node.is("Sqrt")) return a.power(0.5);
    if (node.is("Reciprocal")) return a.power(-1);
    const Polynomial b = read(entry.input(1), reading, depth);
    if (node.is("Add")) return a + b;
    if (node.is("Sub")) return a - b;
    if (node.is("Mul")) return a * b;
    if (node.is("Div")) return b.power(-1).transform([&](const Polynomial& inverse) { return a * inverse; });
    return b.asConstant().and_then([&](Number exponent) { return a.power(exponent); });
}

bool Arithmetic::isNear(const Polynomial& a, const Polynomial& b) const {
    return a.isNear(b, toleranceFor(element_));
}

bool Arithmetic::resemblesRoot(ValueRef value, int64_t leastRank) const {
    const bool areBothKnown = element(value) != ElementType::Undefined && element_ != ElementType::Undefined;
    if (areBothKnown && element(value) != element_) return false;
    return rank(value) && rank(root()) ? rank(value) == rank(root()) : highestConstantRank_ <= leastRank;
}

}  // namespace scalpel
