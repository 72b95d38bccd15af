#include "core/foreign/import.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/foreign/tensorflow_graph.h"
#include "core/io/load.h"
#include "core/io/save.h"
#include "core/io/user_json.h"

namespace scalpel {
namespace {

namespace fs = std::filesystem;

UserJson extraOpsetsOf(const ImportRequest& request) {
    UserJson opsets = UserJson::object();
    for (const std::string& word : request.extraOpsets) {
        const size_t colon = word.rfind(':');
        const int64_t version =
            colon == std::string::npos ? 0 : parseInteger(word.substr(colon + 1)).value_or(0);
        if (version < 1) fail("{} is not an extra opset. Write it like com.microsoft:1.", quote(word));
        opsets[word.substr(0, colon)] = version;
    }
    return opsets;
}

UserJson shapesOf(const ImportRequest& request) {
    UserJson shapes = UserJson::object();
    for (const std::string& word : request.shapes) {
        const size_t colon = word.rfind(":[");
        if (colon == std::string::npos)
            fail("{} gives no shape. Write it like image:[1,224,224,3].", quote(word));
        UserJson& dims = shapes[word.substr(0, colon)] = UserJson::array();
        for (const Dim& dim : parseShape(word.substr(colon + 1)))
            dims.push_back(dim.value            ? UserJson(*dim.value)
                           : dim.symbol.empty() ? UserJson()
                                                : UserJson(dim.symbol));
    }
    return shapes;
}

void requireEnds(const ImportRequest& request) {
    if (request.format != ForeignFormat::GraphDef || (!request.inputs.empty() && !request.outputs.empty()))
        return;
    const TfEnds ends = findEnds(readTfModel(request.source));
    const auto listed = [](const std::vector<std::string>& names) {
        return names.empty() ? "none" : quoteSome(names, 20);
    };
    fail(
        "A frozen graph does not say where it begins and ends, so name its inputs and outputs.\nLikely "
        "inputs: {}\nLikely outputs: {}",
        listed(ends.inputs), listed(ends.outputs));
}

std::string encode(const ImportRequest& request, const Path& folder) {
    const bool isOneFlow = request.format == ForeignFormat::OneFlow;
    const bool namesFile = request.format == ForeignFormat::SavedModel && !fs::is_directory(request.source);
    const UserJson json = {
        {"source", (namesFile ? folderOf(request.source) : fs::absolute(request.source)).string()},
        {"format", infoOf(request.format).id},
        {"folder", folder.string()},
        {"opset", request.opset.value_or(isOneFlow ? 0 : kDefaultImportOpset)},
        {"extra_opsets", extraOpsetsOf(request)},
        {"inputs", request.inputs},
        {"outputs", request.outputs},
        {"shapes", shapesOf(request)},
        {"optimize", request.optimises},
        {"external_data", request.savesExternalData},
        {"continue_on_error", request.continuesOnError},
        {"tag", request.tag},
        {"signature", request.signature},
        {"graph", request.graph},
        {"weights", request.weights.empty() ? "" : fs::absolute(request.weights).string()}};
    const auto text = attempt([&] { return json.dump(); });
    if (!text) fail("The converters take only paths and names that are valid UTF-8.");
    return *text;
}

Report readResult(const Path& file) {
    const UserJson result = parseUserJson(readUserText(file));
    const auto readable = [](const std::string& text) {
        std::vector<std::string> lines = split(text, '\n');
        std::ranges::transform(lines, lines.begin(), printable);
        return join(lines, "\n");
    };
    if (result.contains("error")) throw Failure(readable(result["error"].get<std::string>()));
    Report report;
    for (const UserJson& note : result.value("notes", UserJson::array()))
        report.notes.push_back(readable(note));
    for (const UserJson& warning : result.value("warnings", UserJson::array()))
        report.warnings.push_back(readable(warning));
    return report;
}

}  // namespace

Report importModel(const ImportRequest& request, const ImportScripts& scripts, const LineListener& onLog,
                   const Progress& progress) {
    const auto source = stampOf(request.source);
    if (!fs::exists(request.source)) fail("There is no {}.", quote(request.source.string()));
    if (const auto target = stampOf(request.target); target && source && target->sameFile(*source))
        fail("The ONNX model would replace its own source. Choose another name for it.");
    if (fs::is_directory(request.target))
        fail("{} is a folder. Name the model's file.", quote(request.target.string()));
    if (request.opset && *request.opset < 1) fail("An opset is a whole number from 1 up.");
    requireEnds(request);

    const TemporaryFolder work;
    const Path folder = work.path() / "result";
    fs::create_directory(folder);
    for (const auto& [name, text] : scripts) writeWholeFile(work.path() / name, text);
    writeWholeFile(work.path() / "request.json", encode(request, folder));
    const Path script =
        work.path() / (request.format == ForeignFormat::OneFlow ? "from_oneflow.py" : "from_tensorflow.py");
    const ProgramEnd end = runProgram(
        {request.python, "-u", "-B", script, work.path() / "request.json"},
        [&](const std::string& line) { onLog(printable(line)); }, progress);
    if (!stampOf(folder / "result.json"))
        fail("{} ended without a result ({}). It must be Python 3.10 or newer; the log may tell more.",
             quote(request.python), end.cause);
    Report report = readResult(folder / "result.json");

    const LoadedModel loaded = orThrow(loadModel(folder / "model.onnx"));
    const SaveOptions options{.storage = request.savesExternalData ? Storage::External : Storage::Keep,
                              .oneDataFile = true};
    report.add(orThrow(saveModel(*loaded.model, request.target, options, progress)).report);
    return report;
}

}  // namespace scalpel
