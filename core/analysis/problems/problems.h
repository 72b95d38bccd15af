#pragma once

#include "core/analysis/snapshot.h"
#include "core/base/arguments.h"
#include "core/runtime/loading.h"

namespace scalpel {

// An edit that mends a problem.
struct Cure {
    Edit edit;
    std::string caption;     // If there is a better one than the edit's title.
    bool needsUser = false;  // An argument is only a guess.
};

struct Problem {
    enum class Severity : uint8_t { Error, Warning };

    std::string_view kind;  // Scripts see it, so it never changes: "undefined", "unsorted" and so on.
    std::string message;
    NodeRef node = kNone;
    ValueRef value = kNone;
    std::optional<Cure> cure;
    Severity severity = Severity::Error;
    ValueRef operand = kNone;  // Of the node, if a target refuses it for that one.
};

using Problems = std::vector<Problem>;

// Finds all that ONNX's full check or ONNX Runtime would refuse. Both stop at their first complaint, so they
// are asked about one node at a time; their answers are kept for the later snapshots of a document.
class ProblemFinder {
public:
    // Errors come first. In the end ONNX Runtime loads the whole model with its default optimisations and
    // these weights. Leave them out if the model is meant for another runtime.
    Problems find(const Snapshot& snapshot, std::optional<LoadedWeights> loaded, const Progress& progress);

private:
    struct Verdict {
        std::string_view kind;
        std::string complaint;
    };

    void checkNodes(const Snapshot& snapshot, Problems& problems, const Progress& progress);

    std::mutex mutex_;
    std::unordered_map<std::string, Verdict> verdicts_;
};

size_t countErrors(const Problems& problems);

// "Conv 'stem': …"
std::string aboutNode(const Node& node, std::string_view complaint);

// Where an import puts the nodes that its converter left as they were.
inline constexpr std::string_view kUnconvertedDomain = "scalpel.unconverted";

// The nodes whose inputs have shapes that do not fit them, with the reason.
std::map<NodeRef, std::string> findMisfits(const Shapes& shapes);

// Whether what the file declares for a value cannot be true.
bool isStale(const Shapes& shapes, ValueRef value, const Type& declared);

// Those that need no library to see: of names, order, declarations and versions.
Problems findStructuralProblems(const Shapes& shapes);

}  // namespace scalpel
