#include "core/runtime/sample_inputs.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <ranges>

#include "core/base/text.h"
#include "core/model/dimension_names.h"
#include "core/model/selectors.h"
#include "core/model/tensor_coding.h"

namespace scalpel {
namespace {

constexpr int64_t kLength = 8;
constexpr int64_t kImageSide = 224;
constexpr uint64_t kMostElements = 1 << 26;

bool isOpen(const Dim& dim) {
    return dim.value.value_or(-1) < 0;
}

bool isMask(const ValueInfo& input) {
    return !isFloat(input.type.element) && lowercase(input.name).contains("mask");
}

int64_t withoutPadding(int64_t length) {
    return std::max<int64_t>(length * 3 / 4, 1);
}

void pad(std::vector<Number>& mask, int64_t rowLength) {
    for (int64_t i = 0; i < std::ssize(mask); ++i) {
        if (i % rowLength >= withoutPadding(rowLength)) mask[static_cast<size_t>(i)] = 0;
    }
}

class Sampler {
public:
    Sampler(const ModelIndex& index, const SampleOptions& options, const Data& given)
        : options_(options), sizes_(options.dimensions), random_(options.seed) {
        for (const auto& [word, dims] : options.shapes) {
            const auto isInput = [&](ValueRef value) {
                return std::ranges::contains(index.scope(kMainScope).inputs, value);
            };
            for (const ValueRef input : selectValues(index, word, isInput, "input")) {
                if (!isInput(input)) fail("There is a shape for {}, which is not an input.", quote(word));
                setShape(*index.value(input).input, dims);
            }
        }
        for (const Datum& datum : given) {
            const ValueInfo* input = index.value(index.lookUp(kMainScope, datum.name)).input;
            if (!datum.tensor() || !input->type.shape) continue;
            for (const auto [dim, size] : std::views::zip(*input->type.shape, datum.tensor()->dims)) {
                if (isNamed(dim)) sizes_[dim.symbol] = size;
            }
        }
    }

    Datum sample(const ValueInfo& input) {
        Type type = input.type;
        if (const auto own = shapes_.find(input.name); own != shapes_.end()) type.shape = own->second;
        if (!type.isTensor() && type.wrappers.front().kind == Wrapper::Kind::Optional) return {input.name};
        const bool isPlain =
            type.isTensor() || type.wrappers == std::vector{Wrapper{Wrapper::Kind::Sequence}};
        const bool isText = type.element == ElementType::String;
        if (!isPlain || (traits(type.element).bits == 0 && !isText) ||
            traits(type.element).kind == NumberKind::Complex || !type.shape)
            fail("Cannot make up values for the input {}, which is {}. Give them in a file.",
                 quote(input.name), toString(type));
        Tensor tensor{.element = type.element};
        for (size_t axis = 0; axis < type.shape->size(); ++axis)
            tensor.dims.push_back(sizeOf(*type.shape, axis));
        const uint64_t count = elementCount(tensor.dims).value_or(UINT64_MAX);
        if (count > kMostElements)
            fail("The input {} is too large to make up values for.", quote(input.name));

        const std::optional<ValueRange> range = rangeOf(input);
        std::vector<Number> values(count);
        for (Number& value : values)
            value = isFloat(type.element) ? drawReal(range) : drawWhole(range.value_or(ValueRange()));
        if (options_.isPadded && isMask(input) && !tensor.dims.empty()) pad(values, tensor.dims.back());
        for (size_t i = 0; isText && i < count; ++i) tensor.strings.push_back(formatted("word{}", values[i]));
        if (!isText) tensor.data = ownedBlob(encodeNumbers(type.element, values));
        return {input.name, {std::make_shared<Tensor>(std::move(tensor))}, !type.isTensor()};
    }

    int64_t sizeOf(const Shape& shape, size_t axis) {
        if (!isOpen(shape[axis])) return shape[axis].value.value_or(0);
        const int64_t usual = usualSize(shape, axis);
        const std::string& symbol = shape[axis].symbol;
        if (sizes_.contains(symbol)) return sizes_[symbol];
        if (isPlaceholder(symbol)) return usual;
        // The mask of a language model covers its cache and its new tokens: "past + sequence", or "total".
        if (symbol.starts_with("total")) {
            const std::string part = symbol.substr(symbol.find('_') + 1);
            const auto lengthOf = [&](const std::string& name) {
                return sizes_.contains(name) ? sizes_[name] : kLength;
            };
            return lengthOf("past_" + part) + lengthOf(part);
        }
        int64_t sum = 0;
        for (const std::string& term : split(symbol, '+')) {
            const std::string name(trim(term));
            if (!name.empty())
                sum += parseInteger(name) ? parseInteger(name).value_or(0)
                                          : sizes_.emplace(name, usual).first->second;
        }
        return sum > 0 ? sum : usual;
    }

private:
    void setShape(const ValueInfo& input, const std::vector<int64_t>& dims) {
        const Shape declared = input.type.shape.value_or(Shape(dims.size()));
        const auto fits = [](const Dim& dim, int64_t size) { return isOpen(dim) || dim.value == size; };
        if (!std::ranges::equal(declared, dims, fits))
            fail("The input {} is {}, so it cannot be {}.", quote(input.name), toString(input.type),
                 toString(toShape(dims)));
        for (const auto [dim, size] : std::views::zip(declared, dims)) {
            if (isNamed(dim)) sizes_[dim.symbol] = size;
        }
        shapes_[input.name] = toShape(dims);
    }

    int64_t usualSize(const Shape& shape, size_t axis) const {
        if (options_.windowLength) return axis + 1 == shape.size() ? *options_.windowLength : 1;
        if (axis == 0 && shape.size() > 1) return 1;
        const bool isImage = shape.size() == 4 && isOpen(shape[2]) && (isOpen(shape[1]) || isOpen(shape[3]));
        return isImage ? kImageSide : kLength;
    }

    std::optional<ValueRange> rangeOf(const ValueInfo& input) const {
        const ElementType element = input.type.element;
        if (const auto own = options_.ranges.find(input.name); own != options_.ranges.end()) {
            if (own->second.high > traits(element).largest || own->second.low < lowestValue(element))
                fail("The range for {} does not fit {}.", quote(input.name), toString(element));
            return own->second;
        }
        if (isMask(input)) return ValueRange{1, 1};
        if (isInteger(element) && lowercase(input.name).contains("len")) {
            const int64_t length = options_.isPadded ? withoutPadding(kLength) : kLength;
            return ValueRange{static_cast<double>(length), static_cast<double>(length)};
        }
        const auto common = options_.ranges.find("");
        if (common == options_.ranges.end()) return std::nullopt;
        const auto fitted = [&](Number value) {
            return static_cast<double>(std::clamp(value, lowestValue(element), traits(element).largest));
        };
        return ValueRange{fitted(common->second.low), fitted(common->second.high)};
    }

    // The standard distributions differ between libraries, and a seed should mean the same everywhere.
    double drawUnit() { return static_cast<double>(random_() >> 11) * 0x1p-53; }

    double drawWhole(ValueRange range) {
        return std::floor(std::lerp(std::ceil(range.low), std::floor(range.high) + 1, drawUnit()));
    }

    double drawReal(const std::optional<ValueRange>& range) {
        double unit = drawUnit();
        if (options_.isNormal) {
            const double normal =
                std::sqrt(-2 * std::log1p(-unit)) * std::cos(2 * std::numbers::pi * drawUnit());
            unit = range ? std::clamp(0.5 + normal / 6, 0.0, 1.0) : normal;
        }
        return range ? std::lerp(range->low, range->high, unit) : unit;
    }

    const SampleOptions& options_;
    std::map<std::string, int64_t> sizes_;
    std::map<std::string, Shape> shapes_;
    std::mt19937_64 random_;
};

}  // namespace

ValueRange parseRange(std::string_view text) {
    std::string_view inner = trim(text);
    if (inner.starts_with('[') && inner.ends_with(']')) inner = inner.substr(1, inner.size() - 2);
    const std::vector<std::string> ends = split(inner, ',');
    const auto end = [&](size_t i) {
        return static_cast<double>(ends.size() == 2 ? parseNumber(trim(ends[i])).value_or(NAN) : NAN);
    };
    if (!std::isfinite(end(0)) || !std::isfinite(end(1)) || end(0) > end(1))
        fail("A range is like [0, 255], not {}.", quote(text));
    return {end(0), end(1)};
}

Data sampleInputs(const ModelIndex& index, const SampleOptions& options, const Data& given) {
    const std::map<std::string, int64_t> symbols = sampleDimensions(index, {});
    for (const auto& [symbol, size] : options.dimensions) {
        if (symbols.contains(symbol)) continue;
        fail("No input has a dimension named {}.{}", quote(symbol),
             isPlaceholder(symbol) ? " That is a placeholder, which can only stand for one dimension." : "");
    }
    for (const auto& [name, range] : options.ranges) {
        if (!name.empty() && index.lookUp(kMainScope, name) == kNone)
            fail("There is a range for {}, which is not an input.", quote(name));
    }
    Sampler sampler(index, options, given);
    Data data;
    for (const ValueRef input : index.requiredInputs()) {
        const ValueInfo& info = *index.value(input).input;
        const auto known = std::ranges::find(given, info.name, &Datum::name);
        if (known != given.end() || !options.omitted.contains(info.name))
            data.push_back(known == given.end() ? sampler.sample(info) : *known);
    }
    return data;
}

std::map<std::string, int64_t> sampleDimensions(const ModelIndex& index, const SampleOptions& options) {
    Sampler sampler(index, options, {});
    const std::set<std::string> symbols = inputSymbols(index);
    std::map<std::string, int64_t> sizes;
    for (const ValueRef input : index.requiredInputs()) {
        const Shape shape = index.value(input).input->type.shape.value_or(Shape());
        for (size_t axis = 0; axis < shape.size(); ++axis) {
            if (symbols.contains(shape[axis].symbol)) sizes[shape[axis].symbol] = sampler.sizeOf(shape, axis);
        }
    }
    return sizes;
}

}  // namespace scalpel
