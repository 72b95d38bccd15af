#pragma once

#include "app/command.h"
#include "core/workflow/fitting.h"

// What the commands that have a target share.

namespace scalpel {

inline constexpr std::string_view kTargetPlaceholder =
    "onnxruntime|tensorrt|tensorrt-rtx|qnn|openvino|F.json";

std::vector<Option> compilerFlags();

// Nothing without --compile. `model` is the file that the user would hand to the compiler.
std::optional<CompileRequest> compileRequest(const Invocation& invocation, const Path& model);

ScopeRef scopeOf(const ModelIndex& index, const Problem& problem);
const char* severityOf(const Problem& problem);

// "error: Det 'a': … Fix: edit --decompose 'Det'"
std::string formatProblem(const ModelIndex& index, const Problem& problem);

// Who gave it, and what they add. On standard error.
void printBasis(const Verdict& verdict);

// The problems that remain, and the flags that answer its questions. On standard error.
void printWhatIsLeft(const Fitting& fitting);

}  // namespace scalpel
