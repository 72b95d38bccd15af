// libFuzzer's entry. SCALPEL_FUZZ names what is fuzzed; fuzz.py makes the seeds and runs it.

#include <cstring>
#include <iostream>

#include "core/display/picture.h"
#include "core/edit/recipe.h"
#include "core/foreign/ofrecord.h"
#include "core/foreign/tensorflow_ops.h"
#include "core/io/decode.h"
#include "core/io/encode.h"
#include "core/io/load.h"
#include "core/io/npy.h"
#include "core/io/save.h"
#include "core/model/statistics.h"
#include "core/model/tensor_values.h"
#include "core/model/tensor_walk.h"
#include "core/target/target.h"
#include "tests/fuzz/model_mutator.h"

using namespace scalpel;

namespace {

void require(bool holds, std::string_view claim) {
    if (holds) return;
    std::cerr << "It is not so that " << claim << '\n';
    std::abort();
}

// A refusal is a Failure. Any other exception is a finding, since its text would mean nothing to a user.
template <class Work>
void mayRefuse(const Work& work) {
    try {
        work();
    } catch (const Failure&) {
        return;
    }
}

void look(const Tensor& tensor) {
    mayRefuse([&] { formatValues(tensor, 8); });
    mayRefuse([&] { statisticsOf(tensor); });
}

void fuzzWire(const std::string& bytes) {
    const auto loaded = loadModelFromBytes(bytes);
    if (!loaded) return;
    const ModelIndex index(loaded->model);
    for (const TensorPtr& tensor : allTensors(*loaded->model)) look(*tensor);
    const std::string once = encodeModel(*loaded->model).flatten();
    const auto again = attempt([&] { return encodeModel(decodeModel(ownedBlob(once))).flatten(); });
    require(again && again->size() == once.size(), "what is written reads back");
}

void fuzzRecipe(const std::string& bytes) {
    const std::string once = formatRecipe(parseRecipe(bytes));
    require(attempt([&] { return formatRecipe(parseRecipe(once)); }).value_or("") == once,
            "a recipe reads back");
}

void fuzzNpy(const std::string& bytes) {
    const TensorPtr tensor = decodeNpy(ownedBlob(bytes));
    look(*tensor);
    require(decodeNpy(encodeNpy(*tensor))->dims == tensor->dims, "an array reads back");
    convertElements(tensor, ElementType::Int32);
}

const Path& scratchFile(const std::string& bytes) {
    static const TemporaryFolder folder;
    static const Path file = folder.path() / "part-0";
    std::FILE* stream = std::fopen(file.c_str(), "wb");
    require(stream && std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size() &&
                std::fclose(stream) == 0,
            "the scratch file is written");
    return file;
}

void fuzzTensorFlow(const std::string& bytes) {
    const TfModel model = readTfModel(scratchFile(bytes));
    listTfOperators(model, {});
    findEnds(model);
}

void fuzzOfRecord(const std::string& bytes) {
    const OfRecordOptions options{.folder = scratchFile(bytes).parent_path(), .shuffleBuffer = 2};
    for (const char* name : {"pixels", "label", "small", "wide", "raw"}) {
        const auto element = static_cast<ElementType>(1 + bytes.size() % 16);
        for (const int64_t size : {1, 2})
            mayRefuse([&] { readOfRecords(options, std::array{OfFeature{name, {size}, element}}, 2, 1); });
    }
}

void fuzzTables(const std::string& bytes) {
    mayRefuse([&] { parseTarget(bytes); });
    parseTfOpsTable(bytes);
}

void fuzzPipeline(const std::string& bytes) {
    static Workers workers(SCALPEL_PROGRAM);
    static layout::Engine engine(workers);
    static const Target kTarget =
        parseTarget(R"({"needs_bounds": true, "needs_static_shapes": true, "operators": ["Add"]})");
    const auto snapshot = std::make_shared<Snapshot>(orThrow(loadModelFromBytes(bytes)).model, workers);
    const auto measure = [](std::string_view text, TextRole) {
        return 6.0 * static_cast<double>(text.size());
    };
    for (ScopeRef scope = 0; scope < std::min<ptrdiff_t>(std::ssize(snapshot->index().scopes()), 4); ++scope)
        makePicture(snapshot, scope, {.attributes = true}, measure, engine, {});
    problemsOnTarget(findStructuralProblems(snapshot->shapes()), *snapshot, kTarget, {});

    static const std::vector<Edit> kEdits = parseRecipe(R"({"steps": [
        {"edit": "bound", "bounds": ["9"]}, {"edit": "fold"}, {"edit": "simplify"}, {"edit": "fp16"}, {"edit": "quantize", "to": "int4"},
        {"edit": "quantize", "to": "int8-dynamic"}, {"edit": "cleanup"},
        {"edit": "toposort"}, {"edit": "outputs", "replace": ["mark", "all"]}, {"edit": "store_shapes"}]})")
                                                .steps;
    const auto edited = applyEdit(snapshot, kEdits[bytes.size() % kEdits.size()]);
    const auto saved = saveModelToBytes(*(edited ? edited->snapshot : snapshot)->model());
    require(!saved || loadModelFromBytes(*saved), "a saved model opens");
}

using Fuzz = void (*)(const std::string&);

Fuzz chosen() {
    static const std::map<std::string_view, Fuzz> kAll = {
        {"wire", fuzzWire},         {"recipe", fuzzRecipe},
        {"npy", fuzzNpy},           {"tensorflow", fuzzTensorFlow},
        {"ofrecord", fuzzOfRecord}, {"tables", fuzzTables},
        {"pipeline", fuzzPipeline}};
    const char* name = std::getenv("SCALPEL_FUZZ");
    require(name && kAll.contains(name), "SCALPEL_FUZZ names a target");
    return kAll.at(name);
}

}  // namespace

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

// Changed bytes seldom still parse, so most changes for the pipeline are made to the model.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned seed) {
    if (chosen() != fuzzPipeline || seed % 8 == 0) return LLVMFuzzerMutate(data, size, capacity);
    const auto changed = attempt([&] {
        return encodeModel(test::mutated(*orThrow(loadModelFromBytes({data, data + size})).model, seed))
            .flatten();
    });
    if (!changed || changed->size() > capacity) return LLVMFuzzerMutate(data, size, capacity);
    std::ranges::copy(*changed, data);
    return changed->size();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    mayRefuse([&] { chosen()({data, data + size}); });
    return 0;
}
