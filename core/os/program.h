#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/base/progress.h"

namespace scalpel {

using LineListener = std::function<void(const std::string& line)>;

struct ProgramEnd {
    enum class Kind : uint8_t { Succeeded, Failed, Crashed, TimedOut };

    Kind kind = Kind::Failed;
    std::string cause;  // "exit status 1", "segmentation fault"
};

// Runs another program, found on PATH, and passes on what it prints. A cancel or the timeout kills it with
// its children, and it does not outlive this process.
ProgramEnd runProgram(std::vector<std::string> command, const LineListener& onLine, const Progress& progress);

}  // namespace scalpel
