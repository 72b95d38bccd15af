#include "app/command.h"
#include "core/analysis/onnx_services.h"
#include "core/layout/layout.h"
#include "core/os/process.h"
#include "core/runtime/runtime_types.h"
#include "core/runtime/session.h"

int main(int argc, char** argv) {
    using namespace scalpel;
    prepareProcess();
    std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.size() == 1 && arguments.front() == kWorkerArgument) {
        return serve(std::array{kShapeInference, kNodeCheck, kFunctionBody, kFullCheck, kRuntimeTypes,
                                kSession, layout::kLayoutService});
    }
    Workers workers(ownProgram());
    return runCommandLine(std::move(arguments), workers);
}
