#include "app/proving.h"
#include "core/workflow/exporting.h"

namespace scalpel {
namespace {

int writeFolder(const Invocation& invocation) {
    const InputSpec spec = inputSpec(invocation);
    printReport(exportTestCase(invocation.load(), spec, invocation.word("--output"),
                               invocation.has("--gradients"), {}));
    return 0;
}

}  // namespace

Command testCaseCommand() {
    Command command{.name = "testcase",
                    .help = "Write a folder with the model, inputs and outputs, for ONNX's test runners",
                    .options = inputFlags(),
                    .writesOutput = true,
                    .run = writeFolder};
    command.options.push_back({"--gradients", Parameter::Kind::Switch, "",
                               "Also write each weight's gradient of the sum of all outputs"});
    return command;
}

}  // namespace scalpel
