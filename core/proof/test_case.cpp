#include "core/proof/test_case.h"

#include <algorithm>
#include <set>

#include "core/analysis/foldability.h"
#include "core/base/text.h"
#include "core/io/decode.h"
#include "core/io/encode.h"
#include "core/io/load.h"
#include "core/io/save.h"
#include "core/model/tensor_values.h"

namespace scalpel {
namespace {

namespace fs = std::filesystem;

// The fields of SequenceProto and OptionalProto, and the kinds that their elem_type tells apart.
enum : uint8_t { kName = 1, kKind = 2, kTensors = 3, kSequence = 5 };
enum : uint8_t { kOfTensors = 1, kOfSequences = 3 };

constexpr std::string_view kDataSet = "test_data_set_";

bool isSupported(const Type& type) {
    const std::vector<Wrapper> sequence = {{Wrapper::Kind::Sequence}};
    const bool isOptional = !type.isTensor() && type.wrappers.front().kind == Wrapper::Kind::Optional;
    const std::vector<Wrapper> inner(type.wrappers.begin() + (isOptional ? 1 : 0), type.wrappers.end());
    return inner.empty() || inner == sequence;
}

void readContainer(const BlobPtr& source, Datum& datum) {
    wire::Reader reader(source);
    reader.forEach(reader.all(), [&](const wire::Field& field) {
        if (field.tag == wire::bytes(kName) && datum.name.empty()) datum.name = reader.text(field.payload);
        if (field.tag == wire::bytes(kTensors))
            datum.tensors.push_back(decodeTensor(reader.blob(field.payload)));
        if (field.tag != wire::bytes(kSequence) || datum.isSequence) return;
        datum.isSequence = true;
        readContainer(reader.blob(field.payload), datum);
    });
}

wire::Rope encodeDatum(const Datum& datum, std::span<const Wrapper> wrappers) {
    if (wrappers.empty()) return encodeTensor(*withName(datum.tensors.at(0), datum.name));
    wire::Writer out;
    out.text(kName, datum.name);
    // ONNX's reader takes an optional for empty only if it has no kind.
    if (datum.isSequence || !datum.tensors.empty())
        out.integer(kKind, wrappers.size() > 1 ? kOfSequences : kOfTensors);
    if (wrappers.size() > 1 && datum.isSequence)
        out.message(kSequence, encodeDatum(datum, wrappers.subspan(1)));
    for (const TensorPtr& tensor : wrappers.size() > 1 ? std::span<const TensorPtr>() : datum.tensors)
        out.message(kTensors, encodeTensor(*tensor));
    return out.finish();
}

void writeData(const Data& data, std::span<const ValueInfo> declared, const Path& folder,
               std::string_view stem) {
    for (size_t i = 0; i < declared.size(); ++i) {
        const auto datum = std::ranges::find(data, declared[i].name, &Datum::name);
        const Path path = folder / formatted("{}_{}.pb", stem, i);
        prepareTarget(path);
        writeWholeFile(path, encodeDatum(*datum, declared[i].type.wrappers).flatten());
    }
}

// The runners take every folder in it for a data set, and every model for a case.
void requireFreeFolder(const Path& folder) {
    if (!fs::exists(folder)) return;
    if (!fs::is_directory(folder)) fail("{} is a file, and a test case is a folder.", quote(folder.string()));
    if (!fs::is_empty(folder) && (modelFileOf(folder) == folder || dataSetsOf(folder).empty()))
        fail("{} holds other files. A test case needs an empty folder, or that of an earlier one.",
             quote(folder.string()));
}

}  // namespace

Path modelFileOf(const Path& path) {
    std::error_code error;
    return fs::is_regular_file(path / "model.onnx", error) ? path / "model.onnx" : path;
}

std::vector<Path> dataSetsOf(const Path& folder) {
    std::error_code error;
    if (fs::exists(folder / "input_0.pb", error)) return {folder};
    std::map<int64_t, Path> numbered;
    for (const auto& entry : fs::directory_iterator(folder, error)) {
        const std::string name = entry.path().filename();
        const auto number =
            name.starts_with(kDataSet) ? parseInteger(name.substr(kDataSet.size())) : std::nullopt;
        if (number && entry.is_directory()) numbered[*number] = entry.path();
    }
    std::vector<Path> sets;
    sets.reserve(numbered.size());
    for (const auto& [number, path] : numbered) sets.push_back(path);
    return sets;
}

Datum readDatum(const Path& path, const Type& type) {
    if (!isSupported(type))
        fail("Cannot read {}: values of {} are not supported.", quote(path.string()), toString(type));
    const BlobPtr source = ownedBlob(wholeFile(path)->bytes());
    Datum datum;
    const auto read = attempt([&] {
        datum.isSequence = !type.isTensor() && type.wrappers.front().kind == Wrapper::Kind::Sequence;
        if (!type.isTensor()) return readContainer(source, datum);
        datum.tensors = {decodeTensor(source)};
        datum.name = datum.tensors[0]->name;
    });
    const auto isWhole = [](const TensorPtr& tensor) {
        return tensor->element == ElementType::String ? elementCount(tensor->dims) == tensor->strings.size()
                                                      : rawSize(*tensor) == rawData(*tensor)->size();
    };
    if (!read || !std::ranges::all_of(datum.tensors, isWhole))
        fail("Cannot read {}: it is truncated, or not the {} that is expected.", quote(path.string()),
             type.isTensor() ? "TensorProto" : toString(type));
    return datum;
}

Data readDataSet(const Path& folder, std::string_view stem, std::span<const ValueInfo> declared) {
    Data data;
    for (size_t i = 0;; ++i) {
        const Path path = folder / formatted("{}_{}.pb", stem, i);
        if (!stampOf(path)) return data;
        Datum& datum = data.emplace_back(readDatum(path, i < declared.size() ? declared[i].type : Type()));
        if (i < declared.size() && !std::ranges::contains(declared, datum.name, &ValueInfo::name))
            datum.name = declared[i].name;
    }
}

Report writeTestCase(const Snapshot& snapshot, std::span<const Data> feeds, std::span<const Data> gradients,
                     const Path& folder, const Progress& progress) {
    requireFreeFolder(folder);
    const ModelIndex& index = snapshot.index();
    // One runner counts the inputs that have a default, and the other does not. They agree if those come
    // last.
    auto graph = std::make_shared<Graph>(*snapshot.model()->graph);
    const auto defaulted = std::ranges::stable_partition(graph->inputs, [&](const ValueInfo& input) {
        return !index.value(index.lookUp(kMainScope, input.name)).initializer;
    });
    const std::span<const ValueInfo> inputs(graph->inputs.begin(), defaulted.begin());
    for (const std::span<const ValueInfo> declared : {inputs, std::span<const ValueInfo>(graph->outputs)}) {
        for (const ValueInfo& info : declared) {
            if (!isSupported(info.type))
                fail("A test case cannot hold {}, which is {}.", quote(info.name), toString(info.type));
        }
    }
    if (std::ranges::any_of(feeds, [&](const Data& feed) { return feed.size() > inputs.size(); }))
        fail(
            "A test case cannot hold values for inputs that have a default, since the test runners disagree "
            "on them.");
    Model model = *snapshot.model();
    model.graph = graph;
    const std::vector<Data> results = runModel(model, feeds, snapshot.workers(), progress);

    const std::vector<Path> earlier = dataSetsOf(folder);
    Report report = orThrow(saveModel(model, folder / "model.onnx", {}, progress)).report;
    for (const Path& set : earlier) {
        if (set != folder) fs::remove_all(set);
    }
    for (size_t i = 0; i < feeds.size(); ++i) {
        const Path set = folder / formatted("{}{}", kDataSet, i);
        writeData(feeds[i], inputs, set, "input");
        writeData(results[i], graph->outputs, set, "output");
        if (gradients.empty()) continue;
        std::vector<ValueInfo> weights;
        for (const Datum& gradient : gradients[i]) weights.push_back({gradient.name});
        writeData(gradients[i], weights, set, "gradient");
    }
    report.notes = {formatted("Wrote the test case {}, with {}.", quote(folder.string()),
                              counted(feeds.size(), "data set"))};
    if (std::ranges::any_of(index.nodes(), [&](const IndexedNode& entry) {
            return isRandom(snapshot.shapes(progress), entry);
        }))
        report.warnings.emplace_back(
            "The model has random operators, so another run may not give the stored outputs.");
    return report;
}

}  // namespace scalpel
