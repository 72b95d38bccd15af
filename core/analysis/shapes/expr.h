#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/model/type.h"

namespace scalpel {

// An integer that may depend on the model's input dimensions, such as past_sequence+sequence or
// (height+1)//2. Equal polynomials have equal text. A named dimension is taken to be at least 1. Arithmetic
// throws std::overflow_error when a number or a formula grows too large.
class Expr {
public:
    Expr(int64_t number = 0) : constant_(number) {}  // Implicit, so that formulas read as formulas.

    static Expr symbol(const std::string& name);
    // Known only at run time, but equal to every other unknown with the same id.
    static Expr unknownSize(const std::string& id);
    static Expr unknownValue(const std::string& id);
    // The name that an unknown is shown by. A size may be 0, and a value anything.
    static Expr dataSymbol(const std::string& name, bool isSize);

    std::optional<int64_t> number() const { return formula_ ? std::nullopt : std::optional(constant_); }
    bool hasUnknowns() const;
    std::vector<std::string> unknowns() const;  // Their texts.
    std::string text() const;
    Dim toDim() const;

    // The function is asked for each symbol by its name, and for each unknown by its text.
    Expr substituted(const std::function<std::optional<Expr>(const std::string&)>& replacementOf) const;

    // The same number, which the caller knows not to be negative.
    Expr asSize() const;

    bool operator==(const Expr& other) const;

    friend Expr operator+(const Expr& a, const Expr& b);
    friend Expr operator*(const Expr& a, const Expr& b);
    friend Expr operator-(const Expr& a, const Expr& b) { return a + b * -1; }

    struct Formula;

private:
    friend struct Algebra;

    int64_t constant_ = 0;
    std::shared_ptr<const Formula> formula_;
    bool isSize_ = false;
};

// True only if it can be proved.
bool isAtLeast(const Expr& a, const Expr& b);

Expr minimum(const Expr& a, const Expr& b);
Expr maximum(const Expr& a, const Expr& b);

// The divisor must be positive.
Expr floorDivide(const Expr& a, const Expr& b);
Expr ceilDivide(const Expr& a, const Expr& b);
Expr modulo(const Expr& a, const Expr& b);

}  // namespace scalpel
