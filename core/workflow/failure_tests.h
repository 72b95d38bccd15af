#pragma once

#include "core/proof/samples.h"
#include "core/workflow/checking.h"
#include "core/workflow/model_part.h"

namespace scalpel {

// One way in which a model fails.
struct Symptom {
    std::string signature;  // Equal for two models that fail in the same way.
    std::string text;
    NodeRef suspect = kNone;
};

// Returns none for a model that passes.
using FailureTest = std::function<std::vector<Symptom>(const FedModel&, const Progress&)>;

// The errors that the target's table finds, or with a request its compiler.
FailureTest refusalTest(const Target& target, const std::optional<CompileRequest>& compiler);

// The results differ after these edits.
FailureTest comparisonTest(const std::vector<Edit>& edits, const Samples& samples);

// In the command, {} is the model's path and {inputs} that of its inputs. Without {}, the model is
// polygraphy_debug.onnx in the current folder. It fails by its exit status, or else if it prints `pattern`.
FailureTest commandTest(const StringList& command, const std::optional<std::string>& pattern);

void writeInputs(const Data& inputs, const Path& npz);

}  // namespace scalpel
