#include "core/analysis/shapes/expr.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <stdexcept>
#include <vector>

#include "core/base/format.h"

// An expression is a polynomial with integer coefficients over atoms. An atom is a symbol, or a quotient,
// minimum or maximum that could not be resolved. Terms are kept in graded lexicographic order, which makes
// the text canonical and lets long division find exact quotients.

namespace scalpel {
namespace {

constexpr size_t kLongestFormula = 400;
constexpr int kProofDepth = 4;

struct Atom {
    enum class Kind : uint8_t { Symbol, Quotient, Minimum, Maximum };
    Kind kind = Kind::Symbol;
    std::string text;
    std::vector<Expr> operands;
    std::optional<int64_t> lowest;
    bool hasUnknowns = false;
    std::string name;  // Of a symbol, as the model spells it.
};

using AtomPtr = std::shared_ptr<const Atom>;

struct Term {
    int64_t coefficient = 1;
    std::vector<AtomPtr> factors;
};

using Terms = std::vector<Term>;

bool atomBefore(const AtomPtr& a, const AtomPtr& b) {
    return a->text < b->text;
}

bool termBefore(const Term& a, const Term& b) {
    if (a.factors.size() != b.factors.size()) return a.factors.size() > b.factors.size();
    return std::ranges::lexicographical_compare(a.factors, b.factors, atomBefore);
}

int64_t add(int64_t a, int64_t b) {
    if (__builtin_add_overflow(a, b, &a)) throw std::overflow_error("sum");
    return a;
}

int64_t multiply(int64_t a, int64_t b) {
    if (__builtin_mul_overflow(a, b, &a)) throw std::overflow_error("product");
    return a;
}

int64_t floorOf(int64_t a, int64_t positive) {
    return a / positive - (a % positive < 0 ? 1 : 0);
}

std::string termText(const Term& term, bool alone) {
    std::string text;
    const int64_t magnitude = multiply(term.coefficient, term.coefficient < 0 ? -1 : 1);
    if (magnitude != 1 || term.factors.empty()) text = std::to_string(magnitude);
    const bool bare = text.empty() && term.factors.size() == 1 && (alone || term.coefficient > 0);
    for (const AtomPtr& atom : term.factors) {
        if (!text.empty()) text += '*';
        text += atom->kind == Atom::Kind::Quotient && !bare ? "(" + atom->text + ")" : atom->text;
    }
    return text;
}

std::string termsText(Terms terms) {
    std::ranges::stable_partition(terms, [](const Term& term) { return term.coefficient > 0; });
    std::string text;
    for (const Term& term : terms) {
        if (term.coefficient < 0 || !text.empty()) text += term.coefficient < 0 ? '-' : '+';
        text += termText(term, !text.empty() && text != "-");
    }
    return text;
}

}  // namespace

struct Expr::Formula {
    Terms terms;  // With the constant, if any, last.
    std::string text;
    bool hasUnknowns = false;
};

struct Algebra {
    static Terms terms(const Expr& e) {
        if (e.formula_) return e.formula_->terms;
        return e.constant_ == 0 ? Terms() : Terms{{e.constant_}};
    }

    static Expr from(Terms terms) {
        std::ranges::sort(terms, termBefore);
        auto formula = std::make_shared<Expr::Formula>();
        for (Term& term : terms) {
            if (!formula->terms.empty() && !termBefore(formula->terms.back(), term)) {
                formula->terms.back().coefficient = add(formula->terms.back().coefficient, term.coefficient);
            } else {
                formula->terms.push_back(std::move(term));
            }
        }
        std::erase_if(formula->terms, [](const Term& term) { return term.coefficient == 0; });
        if (formula->terms.empty()) return 0;
        if (formula->terms.front().factors.empty()) return formula->terms.front().coefficient;
        for (const Term& term : formula->terms) {
            formula->hasUnknowns |= std::ranges::any_of(term.factors, &Atom::hasUnknowns);
        }
        formula->text = termsText(formula->terms);
        if (formula->text.size() > kLongestFormula && terms.size() + terms[0].factors.size() > 2) {
            throw std::overflow_error("formula");
        }
        Expr result;
        result.formula_ = std::move(formula);
        return result;
    }

    static Expr from(Atom atom) {
        if (atom.text.size() > kLongestFormula && !atom.operands.empty())
            throw std::overflow_error("formula");
        atom.hasUnknowns |= std::ranges::any_of(atom.operands, &Expr::hasUnknowns);
        return from(Terms{{1, {std::make_shared<Atom>(std::move(atom))}}});
    }

    static const Atom* soleAtom(const Expr& e) {
        if (!e.formula_ || e.formula_->terms.size() != 1) return nullptr;
        const Term& term = e.formula_->terms.front();
        return term.coefficient == 1 && term.factors.size() == 1 ? term.factors.front().get() : nullptr;
    }

    static std::string operandText(const Expr& e) {
        const Atom* atom = soleAtom(e);
        return !e.formula_ || (atom && atom->kind != Atom::Kind::Quotient) ? e.text() : "(" + e.text() + ")";
    }

    static std::optional<int64_t> lowest(const Expr& e) {
        if (!e.formula_) return e.constant_;
        const std::optional<int64_t> fallback = e.isSize_ ? std::optional<int64_t>(0) : std::nullopt;
        int64_t sum = 0;
        for (const Term& term : e.formula_->terms) {
            int64_t product = term.coefficient;
            for (const AtomPtr& atom : term.factors) {
                if (term.coefficient < 0 || atom->lowest.value_or(-1) < 0) return fallback;
                product = multiply(product, atom->lowest.value_or(0));
            }
            sum = add(sum, product);
        }
        return e.isSize_ ? std::max<int64_t>(sum, 0) : sum;
    }

    // Splits into cases at a minimum or maximum, and bounds a quotient by its dividend.
    static bool isNonNegative(const Expr& e, int depth) {
        if (lowest(e).value_or(-1) >= 0) return true;
        if (!e.formula_ || depth == 0) return false;
        for (const Term& term : e.formula_->terms) {
            if (term.factors.size() != 1 || term.factors[0]->kind == Atom::Kind::Symbol) continue;
            const Atom& atom = *term.factors[0];
            const Expr rest = e - from(Terms{term});
            const Expr& first = atom.operands[0];
            const Expr& second = atom.operands[1];
            if (atom.kind == Atom::Kind::Quotient) {
                if (!second.number()) continue;
                // With q = a // d, d*q lies in [a-d+1, a]. The scaled sum is a multiple of d.
                const Expr scaled = term.coefficient > 0 ? first - second + 1 : first;
                if (isNonNegative(rest * second + scaled * term.coefficient + second - 1, depth - 1))
                    return true;
                continue;
            }
            const auto holdsAt = [&](const Expr& x) {
                return isNonNegative(rest + x * term.coefficient, depth - 1);
            };
            const bool needsBoth = (atom.kind == Atom::Kind::Minimum) == (term.coefficient > 0);
            if (needsBoth ? holdsAt(first) && holdsAt(second) : holdsAt(first) || holdsAt(second))
                return true;
        }
        return false;
    }

    static Expr extreme(Atom::Kind kind, Expr a, Expr b) {
        const bool isMinimum = kind == Atom::Kind::Minimum;
        if (isAtLeast(a, b)) return isMinimum ? b : a;
        if (isAtLeast(b, a)) return isMinimum ? a : b;
        if (a.number() || (!b.number() && b.text() < a.text())) std::swap(a, b);
        const auto [low, high] = std::minmax({lowest(a), lowest(b)});
        return from(Atom{kind,
                         formatted("{}({},{})", isMinimum ? "min" : "max", a.text(), b.text()),
                         {a, b},
                         isMinimum ? low : high});
    }

    static Expr quotient(const Expr& a, const Expr& b) {
        std::optional<int64_t> low = lowest(a);
        if (low && b.number()) low = floorOf(*low, b.constant_);
        if (low && !b.number()) low = std::min<int64_t>(*low, 0);
        return from(Atom{Atom::Kind::Quotient, operandText(a) + "//" + operandText(b), {a, b}, low});
    }

    static std::optional<Expr> divideExactly(Expr rest, const Expr& divisor) {
        const Term lead = terms(divisor).front();
        Expr result;
        for (int step = 0; step < 16 && rest != 0; ++step) {
            const Term top = terms(rest).front();
            if (top.coefficient == INT64_MIN || top.coefficient % lead.coefficient != 0 ||
                !std::ranges::includes(top.factors, lead.factors, atomBefore)) {
                return std::nullopt;
            }
            Term part{top.coefficient / lead.coefficient};
            std::ranges::set_difference(top.factors, lead.factors, std::back_inserter(part.factors),
                                        atomBefore);
            result = result + from(Terms{part});
            rest = rest - from(Terms{part}) * divisor;
        }
        return rest == 0 ? std::optional(result) : std::nullopt;
    }

    static Expr divideByNumber(const Expr& a, int64_t divisor) {
        Terms whole;
        Terms rest;
        int64_t constant = 0;
        int64_t common = divisor;
        for (const Term& term : terms(a)) {
            if (term.factors.empty()) {
                constant = term.coefficient;
            } else if (term.coefficient % divisor == 0) {
                whole.push_back({term.coefficient / divisor, term.factors});
            } else {
                rest.push_back(term);
                common = std::gcd(common, term.coefficient % divisor);
            }
        }
        if (rest.empty()) return from(whole) + floorOf(constant, divisor);
        for (Term& term : rest) term.coefficient /= common;
        constant = floorOf(constant, common);
        divisor /= common;
        const Expr dividend = from(rest);
        if (std::ranges::all_of(rest, [](const Term& term) { return term.coefficient < 0; })) {
            return from(whole) - divideByNumber(Expr(divisor) - 1 - constant - dividend, divisor);
        }
        // (x//m + c)//n is (x + c*m)//(m*n), which keeps a stack of strided layers short.
        const Atom* inner = soleAtom(dividend);
        if (inner && inner->kind == Atom::Kind::Quotient && inner->operands[1].number()) {
            const int64_t first = inner->operands[1].constant_;
            return from(whole) +
                   divideByNumber(inner->operands[0] + multiply(constant, first), multiply(first, divisor));
        }
        const int64_t carried = floorOf(constant, divisor);
        return from(whole) + carried + quotient(dividend + (constant - multiply(carried, divisor)), divisor);
    }
};

Expr Expr::symbol(const std::string& name) {
    const auto isWordLetter = [](uint8_t letter) {
        return std::isalnum(letter) != 0 || letter == '_' || letter > 127;
    };
    const bool isWord =
        std::ranges::all_of(name, isWordLetter) && std::isdigit(static_cast<uint8_t>(name[0])) == 0;
    return Algebra::from(Atom{.text = isWord ? name : "(" + name + ")", .lowest = 1, .name = name});
}

Expr Expr::unknownSize(const std::string& id) {
    return Algebra::from(Atom{.text = "?" + id, .lowest = 0, .hasUnknowns = true});
}

Expr Expr::unknownValue(const std::string& id) {
    return Algebra::from(Atom{.text = "!" + id, .hasUnknowns = true});
}

Expr Expr::dataSymbol(const std::string& name, bool isSize) {
    return Algebra::from(
        Atom{.text = name, .lowest = isSize ? std::optional<int64_t>(0) : std::nullopt, .name = name});
}

std::vector<std::string> Expr::unknowns() const {
    std::vector<std::string> texts;
    for (const Term& term : hasUnknowns() ? std::span(formula_->terms) : std::span<const Term>()) {
        for (const AtomPtr& atom : term.factors) {
            if (atom->kind == Atom::Kind::Symbol && atom->hasUnknowns) texts.push_back(atom->text);
            for (const Expr& operand : atom->operands) texts.append_range(operand.unknowns());
        }
    }
    return texts;
}

Expr Expr::substituted(const std::function<std::optional<Expr>(const std::string&)>& replacementOf) const {
    if (!formula_) return *this;
    const auto replaced = [&](const AtomPtr& atom) {
        if (atom->kind == Atom::Kind::Symbol) {
            const std::optional<Expr> given = replacementOf(atom->hasUnknowns ? atom->text : atom->name);
            return given ? *given : Algebra::from(Terms{{1, {atom}}});
        }
        const Expr a = atom->operands[0].substituted(replacementOf);
        const Expr b = atom->operands[1].substituted(replacementOf);
        return atom->kind == Atom::Kind::Quotient ? floorDivide(a, b) : Algebra::extreme(atom->kind, a, b);
    };
    Expr sum;
    for (const Term& term : formula_->terms)
        sum = sum + std::ranges::fold_left(term.factors | std::views::transform(replaced),
                                           Expr(term.coefficient), std::multiplies());
    return sum;
}

bool Expr::hasUnknowns() const {
    return formula_ && formula_->hasUnknowns;
}

std::string Expr::text() const {
    return formula_ ? formula_->text : std::to_string(constant_);
}

Dim Expr::toDim() const {
    if (!formula_) return constant_ < 0 ? Dim() : Dim{.value = constant_};
    if (formula_->hasUnknowns) return {};
    const Atom* atom = Algebra::soleAtom(*this);
    return {.symbol = atom && !atom->name.empty() ? atom->name : formula_->text};
}

Expr Expr::asSize() const {
    Expr size = *this;
    size.isSize_ = true;
    return size;
}

bool Expr::operator==(const Expr& other) const {
    if (!formula_ || !other.formula_) return formula_ == other.formula_ && constant_ == other.constant_;
    return formula_ == other.formula_ || formula_->text == other.formula_->text;
}

Expr operator+(const Expr& a, const Expr& b) {
    if (!a.formula_ && !b.formula_) return add(a.constant_, b.constant_);
    if (a == 0 || b == 0) return a == 0 ? b : a;
    Terms terms = Algebra::terms(a);
    terms.append_range(Algebra::terms(b));
    return Algebra::from(std::move(terms));
}

Expr operator*(const Expr& a, const Expr& b) {
    if (!a.formula_ && !b.formula_) return multiply(a.constant_, b.constant_);
    if (a == 1 || b == 1) return a == 1 ? b : a;
    Terms terms;
    for (const Term& left : Algebra::terms(a)) {
        for (const Term& right : Algebra::terms(b)) {
            Term& product = terms.emplace_back(multiply(left.coefficient, right.coefficient));
            std::ranges::merge(left.factors, right.factors, std::back_inserter(product.factors), atomBefore);
        }
    }
    return Algebra::from(std::move(terms));
}

bool isAtLeast(const Expr& a, const Expr& b) {
    if (const auto number = b.number()) {
        const auto lowest = Algebra::lowest(a);
        if (lowest && *lowest >= *number) return true;
        if (a.number()) return false;
    }
    try {
        return a == b || Algebra::isNonNegative(a - b, kProofDepth);
    } catch (const std::overflow_error&) {
        return false;
    }
}

Expr minimum(const Expr& a, const Expr& b) {
    return Algebra::extreme(Atom::Kind::Minimum, a, b);
}

Expr maximum(const Expr& a, const Expr& b) {
    return Algebra::extreme(Atom::Kind::Maximum, a, b);
}

Expr floorDivide(const Expr& a, const Expr& b) {
    if (const auto divisor = b.number()) {
        if (*divisor <= 0) throw std::overflow_error("divisor");
        if (*divisor == 1) return a;
        return Algebra::divideByNumber(a, *divisor);
    }
    const std::optional<Expr> exact = Algebra::divideExactly(a, b);
    return exact ? *exact : Algebra::quotient(a, b);
}

Expr ceilDivide(const Expr& a, const Expr& b) {
    return floorDivide(a + b - 1, b);
}

Expr modulo(const Expr& a, const Expr& b) {
    return (a - b * floorDivide(a, b)).asSize();
}

}  // namespace scalpel
