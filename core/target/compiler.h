#pragma once

#include "core/analysis/shapes/fact.h"
#include "core/os/program.h"
#include "core/target/target.h"

// Asks a target's own compiler, through its adapter, in the user's Python.

namespace scalpel {

// The sizes for which an input is compiled.
struct InputProfile {
    std::string name;
    Integers least;
    Integers usual;
    Integers most;
    std::optional<Integers> values;  // Of a small tensor of integers that the user gave.
};

// Only an explicit flag or choice makes one of these.
struct CompilerSetup {
    std::string python = "python3";
    std::map<std::string, std::string> builtInScripts;  // The text of each, by its file name.
    std::chrono::seconds timeout = std::chrono::hours(1);
    std::string modelName = "model.onnx";  // For the command that the adapter suggests.
    LineListener onStage;
};

struct Verdict {
    Judge judge;
    Problems problems;
    StringList notes;
    std::string command;  // That builds the model by hand.
};

// A crash or a hang of the compiler is a problem of the model. Fails if the compiler cannot be asked.
Verdict askCompiler(const SnapshotPtr& snapshot, const Target& target, std::span<const InputProfile> inputs,
                    const CompilerSetup& setup, const Progress& progress);

}  // namespace scalpel
