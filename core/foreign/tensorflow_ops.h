#pragma once

#include <map>

#include "core/foreign/tensorflow_graph.h"

namespace scalpel {

inline constexpr int64_t kDefaultTfCheckOpset = 12;

// Which TensorFlow operators a converter knows, and from which opset on.
struct TfOpsTable {
    std::map<std::string, int64_t, std::less<>> firstOpset;
    int64_t newestOpset = 0;
};

TfOpsTable parseTfOpsTable(std::string_view json);
TfOpsTable readTfOpsTable(const Path& path);

struct TfOperator {
    std::string name;
    uint64_t count = 0;
    bool isIgnored = true;  // Each of its nodes is a call, or is there only for the variables or the saver.
    std::optional<int64_t> lowestOpset;

    bool blocks(int64_t opset) const { return !isIgnored && (!lowestOpset || *lowestOpset > opset); }
};

// By name.
std::vector<TfOperator> listTfOperators(const TfModel& model, const TfOpsTable& table);

// At which all convert. Nothing if one never does.
std::optional<int64_t> lowestSufficientOpset(std::span<const TfOperator> operators);

// "converts", "needs opset 13", "no converter", "ignored"
std::string describeStatus(const TfOperator& entry, int64_t opset);
std::string summariseConversion(std::span<const TfOperator> operators, int64_t opset);

// By position: the nodes that save, restore, hold or check state, and those that serve only them.
std::vector<bool> findBookkeeping(std::span<const TfNode> nodes);

}  // namespace scalpel
