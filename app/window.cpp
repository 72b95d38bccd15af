#include <iostream>

#include "app/command.h"
#include "app/describe.h"
#include "core/base/text.h"
#include "core/os/process.h"
#include "ui/shell/entry.h"

namespace scalpel {
namespace {

int showWindow(const Invocation& invocation) {
    if (invocation.has("--describe")) {
        std::cout << describeCommandLine(invocation.word("--describe"));
        return 0;
    }
    WindowRequest request{invocation.models, invocation.externalData(), invocation.wantsDarkTheme()};
    if (invocation.has("--screenshot")) request.screenshot = invocation.word("--screenshot");
    request.expandsAll = invocation.has("--expand-all");
    request.noDisplayMessage = formatted(
        "The window needs a display, and there is none to connect to. These commands need none: {}. See "
        "onnx-scalpel --help.",
        join(commandNames(), ", "));
    if (!hasDisplay()) throw Failure(request.noDisplayMessage);
    runWindow(request, invocation.workers);
    return 0;
}

}  // namespace

Command windowCommand() {
    using enum Parameter::Kind;
    return {.help = "Scalpel: surgery on ONNX graphs. Without a command, it opens the models in a window.",
            .options = {{"--screenshot", Word, "F.png",
                         "Save a picture of the window once the graph is drawn, and exit"},
                        {"--theme", Word, "light|dark", "Use this theme for this run"},
                        {"--expand-all", Switch, "", "Draw every node, also of a large model with layers"},
                        {"--describe", Word, "man|bash|zsh|fish|edits",
                         "Print the manual page, a shell's completions, or the edits as JSON"}},
            .run = showWindow};
}

}  // namespace scalpel
