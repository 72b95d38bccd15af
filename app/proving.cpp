#include "app/proving.h"

#include "core/base/text.h"
#include "core/proof/test_case.h"
#include "ui/kit/image_input.h"

namespace scalpel {

using enum Parameter::Kind;

namespace {

std::optional<OfRecordInputs> ofRecordInputs(const Invocation& invocation) {
    constexpr int64_t kUsualShuffleBuffer = 1024;
    if (!invocation.has("--ofrecord")) {
        for (const auto& [flag, words] : invocation.options.entries()) {
            if (flag.starts_with("--ofrecord"))
                fail("{} needs --ofrecord, with the data set's folder.", flag);
        }
        return std::nullopt;
    }
    OfRecordInputs inputs{.dataSet = {.folder = invocation.word("--ofrecord"),
                                      .parts = invocation.integer("--ofrecord-parts", 1, 1),
                                      .suffixLength = invocation.integer("--ofrecord-suffix-length", 0, -1)},
                          .features = invocation.options.words("--ofrecord-feature"),
                          .batches = invocation.integer("--ofrecord-batches", 1, 1)};
    if (invocation.has("--ofrecord-prefix")) inputs.dataSet.prefix = invocation.word("--ofrecord-prefix");
    if (invocation.has("--ofrecord-batch")) inputs.batchSize = invocation.integer("--ofrecord-batch", 1, 1);
    if (invocation.has("--ofrecord-shuffle"))
        inputs.dataSet.shuffleBuffer = invocation.word("--ofrecord-shuffle").empty()
                                           ? kUsualShuffleBuffer
                                           : invocation.integer("--ofrecord-shuffle", 0, 1);
    return inputs;
}

bool isTolerance(std::string_view word) {
    return parseNumber(word.substr(word.rfind(':') + 1)) && !stampOf(word);
}

void readTolerances(const StringList& words, std::optional<double>& common, Tolerance::ByOutput& own) {
    for (const std::string& word : words) {
        const size_t colon = word.rfind(':');
        const double value = parseTolerance(word.substr(colon + 1));
        if (colon == std::string::npos || colon == 0) {
            common = value;
        } else {
            own[word.substr(0, colon)] = value;
        }
    }
}

}  // namespace

std::pair<std::string, std::vector<int64_t>> parseInputShape(const std::string& word) {
    const size_t colon = word.rfind(":[");
    std::vector<int64_t> dims;
    for (const Dim& dim : colon == std::string::npos ? Shape(1) : parseShape(word.substr(colon + 1))) {
        if (!dim.value) fail("{} does not give a shape. Write it like image:[1,3,224,224].", quote(word));
        dims.push_back(*dim.value);
    }
    return {word.substr(0, colon), dims};
}

std::vector<Option> inputFlags() {
    return {
        {"--load-inputs", List, "[INPUT=]F",
         "Feed .npy, .npz, .pb, Polygraphy's .json, an image, a test case, a folder of such files, or "
         "INPUT=[1,2]",
         "Inputs"},
        {"--seed", Word, "N", "Of the random values for the other inputs (default 0)", "Inputs"},
        {"--distribution", Word, "uniform|normal", "Of random floats (default uniform)", "Inputs"},
        {"--val-range", List, "[INPUT:][LOW,HIGH]", "The range of the random values (default [0,1])",
         "Inputs"},
        {"--sample-dim", List, "SYMBOL=N", "The size of a symbolic dimension in the random values", "Inputs"},
        {"--input-shapes", List, "INPUT:[DIMS]", "The shape of an input's random values", "Inputs"},
        {"--iterations", Word, "N", "How many sets of inputs to run (default 1, or all that the files have)",
         "Inputs"},
        {"--image-size", Word, "HxW", "Scale an image to this size, if the input's is not fixed", "Inputs"},
        {"--image-layout", Word, "nchw|nhwc",
         "Where an image's channels go (default: as the input's shape suggests)", "Inputs"},
        {"--image-scale", Word, "0..1|-1..1|0..255|imagenet", "What an image's values become (default 0..1)",
         "Inputs"},
        {"--ofrecord", Word, "DIR", "Feed batches of this OneFlow data set", "OFRecord inputs"},
        {"--ofrecord-feature", List, "INPUT=FEATURE:[DIMS]:TYPE",
         "What each input reads (default: the feature of its name)", "OFRecord inputs"},
        {"--ofrecord-parts", Word, "N", "The number of part files (default 1)", "OFRecord inputs"},
        {"--ofrecord-prefix", Word, "TEXT", "What their names start with (default part-)", "OFRecord inputs"},
        {"--ofrecord-suffix-length", Word, "N", "The digits of their numbers (default: no padding)",
         "OFRecord inputs"},
        {"--ofrecord-batch", Word, "N", "Records in a batch (default: as in the model, or 1)",
         "OFRecord inputs"},
        {"--ofrecord-batches", Word, "N", "How many batches to run (default 1)", "OFRecord inputs"},
        {"--ofrecord-shuffle", Word, "[BUFFER]",
         "Shuffle by --seed, in a buffer of so many records (default 1024)", "OFRecord inputs"}};
}

InputSpec inputSpec(const Invocation& invocation) {
    InputSpec spec{
        .files = invocation.options.words("--load-inputs"),
        .readImage = imageReader({invocation.word("--image-size"), invocation.word("--image-layout"),
                                  invocation.word("--image-scale")}),
        .records = ofRecordInputs(invocation)};
    if (spec.files.empty() && !spec.records && !invocation.has("--seed") &&
        !dataSetsOf(invocation.models.front()).empty())
        spec.files = {invocation.models.front()};
    spec.sample.seed = invocation.integer("--seed", 0, 0);
    const std::string distribution = invocation.word("--distribution");
    spec.sample.isNormal = distribution == "normal";
    if (!distribution.empty() && !spec.sample.isNormal && distribution != "uniform")
        fail("--distribution is uniform or normal, not {}.", quote(distribution));
    for (const std::string& word : invocation.options.words("--val-range")) {
        const size_t colon = word.rfind(":[");
        spec.sample.ranges[colon == std::string::npos ? "" : word.substr(0, colon)] =
            parseRange(word.substr(colon + 1));
    }
    for (const std::string& word : invocation.options.words("--sample-dim")) {
        const size_t equals = word.rfind('=');
        const int64_t size =
            equals == std::string::npos ? -1 : parseInteger(word.substr(equals + 1)).value_or(-1);
        if (size < 0) fail("{} does not give a size. Write it like sequence=128.", quote(word));
        spec.sample.dimensions[word.substr(0, equals)] = size;
    }
    for (const std::string& word : invocation.options.words("--input-shapes"))
        spec.sample.shapes.push_back(parseInputShape(word));
    if (invocation.has("--iterations")) spec.setCount = invocation.integer("--iterations", 1, 1);
    return spec;
}

std::vector<Option> toleranceFlags() {
    std::vector<Option> options = {
        {"--rtol", List, "[OUTPUT:]X", "Relative tolerance (default 1e-4, or 1e-2 after FP16)", "Inputs"},
        {"--atol", List, "[OUTPUT:]X", "Absolute tolerance (the same default)", "Inputs"}};
    for (Option& option : options) option.continuesWith = isTolerance;
    return options;
}

Samples samplesFrom(const Invocation& invocation) {
    Samples samples{inputSpec(invocation)};
    readTolerances(invocation.options.words("--rtol"), samples.rtol, samples.ownRtols);
    readTolerances(invocation.options.words("--atol"), samples.atol, samples.ownAtols);
    return samples;
}

std::string formatComparison(const Comparison& comparison, const ModelIndex& later) {
    std::string text;
    for (const auto* list : {&comparison.outputs, &comparison.lastShared}) {
        for (const Comparison::Output& output : *list)
            text += formatted("{:<12}  {}: {}\n", toString(output.difference.verdict), quote(output.name),
                              describe(output));
    }
    return text + comparison.verdict(later) + '\n';
}

}  // namespace scalpel
