#include "core/runtime/sample_inputs.h"

#include <random>

#include "core/base/text.h"
#include "core/model/tensor_values.h"

namespace scalpel {
namespace {

constexpr int64_t kLength = 8;
constexpr int64_t kImageSide = 224;
constexpr uint64_t kMostElements = 1 << 26;

class Sampler {
public:
    explicit Sampler(const SampleOptions& options) : sizes_(options.dimensions), random_(options.seed) {}

    Datum sample(const ValueInfo& input) {
        const Type& type = input.type;
        if (!type.isTensor() && type.wrappers.front().kind == Wrapper::Kind::Optional) return {input.name};
        const bool isPlain =
            type.isTensor() || type.wrappers == std::vector{Wrapper{Wrapper::Kind::Sequence}};
        const int bits = traits(type.element).bits;
        if (!isPlain || bits < (isFloat(type.element) ? 16 : 8) || !type.shape)
            fail("Cannot make up values for the input {}, which is {}.", quote(input.name), toString(type));
        std::vector<int64_t> dims;
        for (size_t axis = 0; axis < type.shape->size(); ++axis) dims.push_back(sizeOf(*type.shape, axis));
        const uint64_t count = elementCount(dims).value_or(UINT64_MAX);
        if (count > kMostElements)
            fail("The input {} is too large to make up values for.", quote(input.name));

        const std::string name = lowercase(input.name);
        std::vector<Number> values(count);
        for (Number& value : values) {
            // The standard distributions differ between libraries, and a seed should mean the same
            // everywhere.
            value = isFloat(type.element) ? static_cast<Number>(random_() >> 11) * 0x1p-53L
                                          : static_cast<Number>(random_() >> 63);
            if (!isFloat(type.element) && name.contains("mask")) value = 1;
            if (isInteger(type.element) && name.contains("len")) value = kLength;
        }
        return {input.name, {makeTensor(type.element, dims, values)}, !type.isTensor()};
    }

private:
    int64_t sizeOf(const Shape& shape, size_t axis) {
        const auto isOpen = [&](size_t i) { return shape[i].value.value_or(-1) < 0; };
        if (!isOpen(axis)) return shape[axis].value.value_or(0);
        const bool isImage = shape.size() == 4 && isOpen(2) && (isOpen(1) || isOpen(3));
        const int64_t usual = axis == 0 && shape.size() > 1 ? 1 : isImage ? kImageSide : kLength;
        const std::string& symbol = shape[axis].symbol;
        if (sizes_.contains(symbol)) return sizes_[symbol];
        // The mask of a language model covers its cache and its new tokens: "past + sequence", or "total".
        if (symbol.starts_with("total")) return 2 * kLength;
        int64_t sum = 0;
        for (const std::string& term : split(symbol, '+')) {
            const std::string name(trim(term));
            if (!name.empty())
                sum += parseInteger(name) ? parseInteger(name).value_or(0)
                                          : sizes_.emplace(name, usual).first->second;
        }
        return sum > 0 ? sum : usual;
    }

    std::map<std::string, int64_t> sizes_;
    std::mt19937_64 random_;
};

}  // namespace

Data sampleInputs(const ModelIndex& index, const SampleOptions& options) {
    Sampler sampler(options);
    Data data;
    for (const ValueRef input : index.requiredInputs())
        data.push_back(sampler.sample(*index.value(input).input));
    return data;
}

}  // namespace scalpel
