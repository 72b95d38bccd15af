#pragma once

#include "core/worker/workers.h"

// Code of the user's that ONNX Runtime loads. Only a flag or a choice in the window names it, and it is never
// stored: no model, recipe or journal can have code run.

namespace scalpel {

struct Provider {
    std::string name;  // As ONNX Runtime has it. Empty for the CPU.
    Path library;      // Unless it is built in.
    std::map<std::string, std::string> options;
};

struct Extensions {
    std::vector<Path> operatorLibraries;
    Provider provider;
};

// From the words "NAME[=LIBRARY]" and "KEY=VALUE".
Provider parseProvider(std::string_view word, std::span<const std::string> options);

// They hold for the whole program from now on. Fails, and changes nothing, if one cannot be loaded.
void chooseExtensions(Extensions extensions, Workers& workers, const Progress& progress);

Extensions chosenExtensions();

}  // namespace scalpel
