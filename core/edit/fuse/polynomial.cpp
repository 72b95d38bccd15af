#include "core/edit/fuse/polynomial.h"

#include <algorithm>
#include <cmath>

namespace scalpel {
namespace {

constexpr int kFirstPower = 2;
constexpr Number kHighestExponent = 3;

}  // namespace

Polynomial::Polynomial(Number constant) {
    add({}, constant);
}

Polynomial Polynomial::of(ValueRef tensor) {
    Polynomial result;
    result.add({{tensor, kFirstPower}}, 1);
    return result;
}

void Polynomial::add(const Product& product, Number factor) {
    terms_[product] += factor;
    if (terms_[product] == 0) terms_.erase(product);
}

Polynomial operator+(const Polynomial& a, const Polynomial& b) {
    Polynomial sum = a;
    for (const auto& [product, factor] : b.terms_) sum.add(product, factor);
    return sum;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
    Polynomial result;
    for (const auto& [left, leftFactor] : a.terms_) {
        for (const auto& [right, rightFactor] : b.terms_) {
            Polynomial::Product product = left;
            for (const auto& [tensor, exponent] : right) {
                product[tensor] += exponent;
                if (product[tensor] == 0) product.erase(tensor);
            }
            result.add(product, leftFactor * rightFactor);
        }
    }
    return result;
}

std::optional<Polynomial> Polynomial::power(Number exponent) const {
    if (std::abs(exponent) > kHighestExponent) return std::nullopt;
    const bool isWhole = exponent == std::trunc(exponent);
    if (isWhole && exponent >= 1) {
        Polynomial result = *this;
        for (int done = 1; done < exponent; ++done) result = result * *this;
        return result;
    }
    if (terms_.size() != 1 || exponent == 0) return std::nullopt;
    auto [product, factor] = std::pair<Product, Number>(*terms_.begin());
    // The root of a square is not the tensor, but its magnitude.
    const bool isPlain =
        product.empty() || (product.size() == 1 && std::abs(product.begin()->second) == kFirstPower);
    if (!isWhole && (!isPlain || factor < 0 || std::abs(exponent) != 0.5)) return std::nullopt;
    for (auto& [tensor, doubled] : product) doubled = static_cast<int>(doubled * exponent);
    Polynomial result;
    result.add(product, std::pow(factor, exponent));
    return result;
}

std::vector<Polynomial> Polynomial::terms() const {
    std::vector<Polynomial> all;
    for (const auto& [product, factor] : terms_) all.emplace_back().add(product, factor);
    return all;
}

Polynomial Polynomial::termsWith(ValueRef tensor) const {
    Polynomial some = *this;
    std::erase_if(some.terms_, [&](const auto& term) { return !term.first.contains(tensor); });
    return some;
}

Polynomial Polynomial::termsWithout(ValueRef tensor) const {
    return *this - termsWith(tensor);
}

std::optional<Number> Polynomial::asConstant() const {
    if (terms_.empty()) return 0;
    const auto& [product, factor] = *terms_.begin();
    return terms_.size() == 1 && product.empty() ? std::optional(factor) : std::nullopt;
}

std::optional<Polynomial::Multiple> Polynomial::asMultiple() const {
    if (terms_.size() != 1) return std::nullopt;
    const auto& [product, factor] = *terms_.begin();
    if (product.size() != 1 || product.begin()->second != kFirstPower) return std::nullopt;
    return Multiple{factor, product.begin()->first};
}

bool Polynomial::isNear(const Polynomial& other, Number tolerance) const {
    return std::ranges::equal(terms_, other.terms_, [&](const auto& a, const auto& b) {
        return a.first == b.first && std::abs(a.second - b.second) <= tolerance * std::abs(b.second);
    });
}

}  // namespace scalpel
