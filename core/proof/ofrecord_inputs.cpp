#include "core/proof/ofrecord_inputs.h"

#include "core/base/text.h"

namespace scalpel {
namespace {

const ValueInfo& inputOf(const ModelIndex& index, const std::string& word) {
    std::vector<std::string_view> names;
    const ValueInfo* longest = nullptr;
    for (const ValueInfo& input : index.model()->graph->inputs) {
        names.push_back(input.name);
        if ((word == input.name || word.starts_with(input.name + '=')) &&
            (!longest || input.name.size() > longest->name.size()))
            longest = &input;
    }
    if (!longest)
        fail("{} names no input. Write it like image=pixels:[3,224,224]:float32.{}", quote(word),
             suggestNearest(word.substr(0, word.find('=')), names));
    return *longest;
}

// Names may hold colons, so the type and the shape are taken off the end.
OfFeature featureOf(const ValueInfo& input, std::string text) {
    OfFeature feature{.element = input.type.element};
    std::optional<Shape> shape;
    if (const size_t colon = text.rfind(':'); colon != std::string::npos && !text.ends_with(']')) {
        const auto element = attempt([&] { return parseElementType(text.substr(colon + 1)); });
        if (element || text.contains("]:")) {
            feature.element = orThrow(element);
            text.resize(colon);
        }
    }
    if (const size_t colon = text.rfind(":["); colon != std::string::npos) {
        shape = parseShape(text.substr(colon + 1));
        text.resize(colon);
    } else if (input.type.shape && !input.type.shape->empty()) {
        shape.emplace(input.type.shape->begin() + 1, input.type.shape->end());
    }
    feature.name = text.empty() ? input.name : text;
    for (const Dim& dim : shape.value_or(Shape(1))) {
        if (dim.value.value_or(-1) < 0)
            fail("Give the shape of one record for the input {}, which is {}: as in {}={}:[3,224,224].",
                 quote(input.name), toString(input.type), printable(input.name), printable(feature.name));
        feature.dims.push_back(*dim.value);
    }
    return feature;
}

}  // namespace

std::vector<Data> readOfRecordInputs(const ModelIndex& index, const OfRecordInputs& inputs) {
    std::vector<std::string> words = inputs.features;
    for (const ValueRef input : words.empty() ? index.requiredInputs() : std::vector<ValueRef>())
        words.emplace_back(index.value(input).name);
    std::vector<std::string> names;
    std::vector<OfFeature> features;
    std::optional<int64_t> batchSize = inputs.batchSize;
    for (const std::string& word : words) {
        const ValueInfo& input = inputOf(index, word);
        names.push_back(input.name);
        features.push_back(featureOf(input, word.substr(std::min(word.size(), input.name.size() + 1))));
        if (!batchSize && input.type.shape && !input.type.shape->empty() &&
            input.type.shape->front().value > 0)
            batchSize = input.type.shape->front().value;
    }
    std::vector<Data> sets;
    for (const auto& batch : readOfRecords(inputs.dataSet, features, batchSize.value_or(1), inputs.batches)) {
        Data& set = sets.emplace_back();
        for (size_t i = 0; i < names.size(); ++i) set.push_back({names[i], {batch[i]}});
    }
    return sets;
}

}  // namespace scalpel
