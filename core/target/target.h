#pragma once

#include <map>
#include <set>

#include "core/analysis/problems/problems.h"

// What a runtime or a chip accepts, as a table. The format is in docs/targets.md.

namespace scalpel {

// Element types by their NumPy names, and "sequence", "optional", "map" and "sparse".
using TypeNames = std::set<std::string, std::less<>>;

struct Limits {
    double lowest = 0;
    double highest = 0;

    bool contain(double value) const { return value >= lowest && value <= highest; }
};

struct OperandRule {
    std::optional<TypeNames> types;
    std::optional<Limits> rank;
    std::optional<Limits> values;
    std::vector<int64_t> fixedAxes;
    StringList makers;            // The operators that may make it, if not all may.
    bool mustBeConstant = false;  // Known before the run, also by folding.
    bool mustBeStored = false;    // An initializer or a Constant.
    bool mustBeAbsent = false;
    bool mustBeGiven = false;
    bool needsSameBatch = false;  // As the first input.
};

// One form in which an operator is accepted. An operand goes by its number or its name in ONNX's schema.
struct OperatorRule {
    std::optional<Limits> opsets;
    std::vector<std::pair<std::string, OperandRule>> inputs;
    std::vector<std::pair<std::string, OperandRule>> outputs;
    std::map<std::string, std::vector<std::string>> attributes;  // The values that each may have, as text.
    bool needsEqualBranchRanks = false;
    bool needsFixedCarriedShapes = false;
    bool needsTripCountToStack = false;
};

// The script that asks the target's own compiler. The exchange is in docs/compilers.md.
struct Adapter {
    Path script;  // Only a file name, if it is one of resources/adapters.
    bool isBuiltIn = false;
    std::map<std::string, std::string> options;
};

struct Target {
    std::string name;
    std::string version;
    std::string source;
    std::optional<int64_t> newestIrVersion;
    std::map<std::string, Limits, std::less<>> opsets;  // By domain, which is empty for the standard one.
    std::optional<TypeNames> types;                     // Where no rule gives others.
    TypeNames boundaryTypes;                            // Only for the model's inputs and outputs.
    std::map<std::string, std::string, std::less<>> narrowedTypes;
    bool needsBounds = false;
    bool advisesBounds = false;
    bool needsStaticShapes = false;
    bool takesFunctions = true;
    bool takesEmptyTensors = true;
    bool tiesPlaceholders = false;             // It takes two dimensions that are called "?" to be equal.
    bool foldsConstants = false;               // So a node that reads only constants is never refused.
    std::optional<TypeNames> shapeInputTypes;  // Of a model's input whose values reach a shape.
    StringList fusions;                        // The operators whose spelled-out form it takes as a whole.
    // By qualifiedOperator(). Empty if only the adapter can judge.
    std::map<std::string, std::vector<OperatorRule>, std::less<>> operators;
    std::optional<Adapter> adapter;

    bool isOwnRuntime = false;  // Then the real one has the last word.

    const std::vector<OperatorRule>* formsOf(const Node& node) const;  // Null if it lacks the operator.
};

Target parseTarget(std::string_view json);
Target readTarget(const Path& path);

// Who gave a verdict.
struct Judge {
    enum class Kind : uint8_t { Table, Runtime, Compiler };

    Kind kind = Kind::Table;
    std::string name;
    std::string version;
};

Judge judgeWithoutCompiler(const Target& target);

// What the verdict rests on, as a sentence.
std::string describe(const Judge& judge);

// "Relu", or "com.microsoft::FastGelu".
std::string qualifiedOperator(const Node& node);

// The problems that matter on this target: what it refuses, and those of `general` that are not ONNX
// Runtime's own. The kinds that it adds start with "target_".
Problems problemsOnTarget(Problems general, const Snapshot& snapshot, const Target& target,
                          const Progress& progress);

// The nodes of `scope` that cannot run, or that hold or call one that cannot.
std::vector<NodeRef> unsupportedNodes(const Problems& problems, const ModelIndex& index, ScopeRef scope);

}  // namespace scalpel
