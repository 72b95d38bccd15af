#include <iostream>

#include "app/command.h"
#include "core/base/text.h"
#include "ui/kit/built_in.h"

namespace scalpel {
namespace {

// tf2onnx's users separate names with commas.
StringList commaSeparated(const StringList& words) {
    StringList names;
    for (const std::string& word : words) names.append_range(split(word, ','));
    std::erase(names, "");
    return names;
}

ForeignFormat formatOf(const Invocation& invocation) {
    const Path& source = invocation.models.front();
    if (invocation.has("--format")) return parseForeignFormat(invocation.word("--format"));
    if (const auto format = recogniseForeignModel(source)) return *format;
    if (!std::filesystem::exists(source)) fail("There is no {}.", quote(source.string()));
    fail(
        "{} does not look like a SavedModel, a frozen graph, a Keras or TFLite model, or a Python file for "
        "OneFlow. If it is one, say which with --format.",
        quote(source.string()));
}

void rejectForeignFlags(const Invocation& invocation, ForeignFormat format) {
    using enum ForeignFormat;
    for (const auto& [flag, owner] : {std::pair("--inputs", GraphDef),
                                      {"--outputs", GraphDef},
                                      {"--tag", SavedModel},
                                      {"--signature", SavedModel},
                                      {"--graph", OneFlow},
                                      {"--weights", OneFlow}}) {
        if (invocation.has(flag) && format != owner)
            fail("{} is for a {}, and this is a {}.", flag, infoOf(owner).title, infoOf(format).title);
    }
}

int import(const Invocation& invocation) {
    const Arguments& options = invocation.options;
    ImportRequest request{.source = invocation.models.front(),
                          .target = invocation.word("--output"),
                          .format = formatOf(invocation),
                          .extraOpsets = commaSeparated(options.words("--extra-opset")),
                          .inputs = commaSeparated(options.words("--inputs")),
                          .outputs = commaSeparated(options.words("--outputs")),
                          .shapes = options.words("--override-input-shapes"),
                          .optimises = !invocation.has("--no-optimize"),
                          .savesExternalData = invocation.has("--save-external-data"),
                          .continuesOnError = invocation.has("--continue-on-error"),
                          .tag = invocation.word("--tag"),
                          .signature = invocation.word("--signature"),
                          .graph = invocation.word("--graph"),
                          .weights = invocation.word("--weights")};
    if (invocation.has("--python")) request.python = invocation.word("--python");
    if (invocation.has("--opset")) request.opset = invocation.integer("--opset", 0, 1);
    rejectForeignFlags(invocation, request.format);
    if (request.format == ForeignFormat::OneFlow && !invocation.has("--trust-code"))
        fail("Importing {} runs the code in it, with all your rights. If you trust it, add --trust-code.",
             quote(request.source.string()));
    printReport(importModel(request, importScripts(),
                            [](const std::string& line) { std::cerr << line << '\n'; }, {}));
    return 0;
}

}  // namespace

Command importCommand() {
    using enum Parameter::Kind;
    return {
        .name = "import",
        .help = "Convert a TensorFlow or OneFlow model to ONNX",
        .options = {{"--python", Word, "EXE", "The interpreter that has the converter (default python3)"},
                    {"--format", Word, "FORMAT",
                     "saved-model, graphdef, keras, tflite or oneflow (default: by the content)"},
                    {"--opset", Word, "N", "The opset to convert to"},
                    {"--extra-opset", List, "DOMAIN:VERSION", "Allow operators of these domains too"},
                    {"--override-input-shapes", List, "NAME:[DIMS]", "Give inputs other shapes"},
                    {"--no-optimize", Switch, "", "Leave out the converter's optimiser"},
                    {"--save-external-data", Switch, "", "Put the weights in a data file beside the model"},
                    {"--continue-on-error", Switch, "",
                     "Keep the nodes that do not convert; check then lists them"},
                    {"--inputs", List, "NAME", "The inputs of a frozen graph", "TensorFlow"},
                    {"--outputs", List, "NAME", "The outputs of a frozen graph", "TensorFlow"},
                    {"--tag", Word, "TAG", "Which meta graph of a SavedModel", "TensorFlow"},
                    {"--signature", Word, "NAME", "Which signature of a SavedModel", "TensorFlow"},
                    {"--graph", Word, "NAME", "The nn.Graph in the Python file", "OneFlow"},
                    {"--weights", Word, "DIR", "The folder that flow.save wrote", "OneFlow"},
                    {"--trust-code", Switch, "", "Agree that the Python file is run", "OneFlow"}},
        .foreignModel = "A SavedModel, frozen graph, Keras or TFLite model, or OneFlow's Python file",
        .writesOutput = true,
        .run = import};
}

}  // namespace scalpel
