#pragma once

#include <map>

#include "core/model/index.h"
#include "core/model/tensor_values.h"

namespace scalpel {

// A sum of products of tensors, multiplied out. Spellings that differ only in the order and the grouping of
// their operations are one polynomial.
class Polynomial {
public:
    // Each tensor with twice its exponent, so that a square root is a whole number.
    using Product = std::map<ValueRef, int>;

    Polynomial(Number constant = 0);  // Implicit, so that formulas read as formulas.
    static Polynomial of(ValueRef tensor);

    friend Polynomial operator+(const Polynomial& a, const Polynomial& b);
    friend Polynomial operator*(const Polynomial& a, const Polynomial& b);
    friend Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a + b * -1; }

    // Nothing if that is no polynomial, like the root of a sum.
    std::optional<Polynomial> power(Number exponent) const;

    size_t termCount() const { return terms_.size(); }
    std::vector<Polynomial> terms() const;
    Polynomial termsWith(ValueRef tensor) const;
    Polynomial termsWithout(ValueRef tensor) const;
    bool mentions(ValueRef tensor) const { return termsWith(tensor).termCount() > 0; }

    // These ask whether it is just a number, or a number times one tensor.
    struct Multiple {
        Number factor = 1;
        ValueRef tensor = kNone;
    };
    std::optional<Number> asConstant() const;
    std::optional<Multiple> asMultiple() const;

    // The same products, whose factors differ by at most that share.
    bool isNear(const Polynomial& other, Number tolerance) const;

private:
    void add(const Product& product, Number factor);

    std::map<Product, Number> terms_;  // No factor is 0.
};

}  // namespace scalpel
