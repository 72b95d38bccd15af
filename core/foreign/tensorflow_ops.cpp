#include "core/foreign/tensorflow_ops.h"

#include <algorithm>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/user_json.h"

namespace scalpel {
namespace {

using Names = std::initializer_list<std::string_view>;

// Freezing removes these together with all that only they read: file names, initial values and messages.
const Names kSinks = {"Assert",
                      "Assign",
                      "AssignVariableOp",
                      "DestroyResourceOp",
                      "IsVariableInitialized",
                      "MergeV2Checkpoints",
                      "Restore",
                      "RestoreSlice",
                      "RestoreV2",
                      "Save",
                      "SaveSlices",
                      "SaveV2",
                      "ShardedFilename",
                      "ShardedFilespec",
                      "StaticRegexFullMatch",
                      "VarIsInitializedOp"};

// These go too, but what they read may be part of the computation.
const Names kReplaced = {"DisableCopyOnRead", "EmptyTensorList",  "PartitionedCall",         "ReadVariableOp",
                         "ResourceGather",    "ResourceGatherNd", "StatefulPartitionedCall", "VarHandleOp",
                         "Variable",          "VariableV2"};

}  // namespace

TfOpsTable parseTfOpsTable(std::string_view json) {
    const UserJson root = parseUserJson(json);
    if (!root.is_object() || !root.contains("opsets"))
        fail(R"(it must be like {{"opsets": {{"1": ["Add", "Relu"]}}}})");
    requireObject(root["opsets"], "opsets");
    TfOpsTable table;
    for (const auto& [key, names] : root["opsets"].items()) {
        const int64_t opset = parseInteger(key).value_or(0);
        if (opset < 1) fail("the key {} of opsets is not the number of an opset", quote(key));
        table.newestOpset = std::max(table.newestOpset, opset);
        for (const std::string& name : requireTexts(names, "opsets." + key)) {
            int64_t& first = table.firstOpset.try_emplace(name, opset).first->second;
            first = std::min(first, opset);
        }
    }
    if (table.newestOpset == 0) fail("it lists no opset");
    return table;
}

TfOpsTable readTfOpsTable(const Path& path) {
    const std::string text = readUserText(path);
    Result<TfOpsTable> table = attempt([&] { return parseTfOpsTable(text); });
    if (!table)
        fail("Cannot use the operator table {}: {}", quote(path.string()),
             withFullStop(table.error().message));
    return std::move(*table);
}

std::vector<bool> findBookkeeping(std::span<const TfNode> nodes) {
    std::unordered_map<std::string_view, size_t> positions;
    for (size_t i = 0; i < nodes.size(); ++i) positions.emplace(nodes[i].name, i);
    std::vector<size_t> otherReaders(nodes.size());
    std::vector<bool> isBookkeeping(nodes.size());
    std::vector<size_t> open;
    for (size_t i = 0; i < nodes.size(); ++i) {
        for (const std::string& input : nodes[i].inputs) {
            if (const auto found = positions.find(input); found != positions.end())
                ++otherReaders[found->second];
        }
        isBookkeeping[i] = std::ranges::contains(kSinks, nodes[i].op);
        if (isBookkeeping[i]) open.push_back(i);
    }
    while (!open.empty()) {
        const TfNode& node = nodes[open.back()];
        open.pop_back();
        for (const std::string& input : node.inputs) {
            const auto found = positions.find(input);
            if (found == positions.end() || --otherReaders[found->second] > 0 || isBookkeeping[found->second])
                continue;
            isBookkeeping[found->second] = true;
            open.push_back(found->second);
        }
    }
    // A NoOp only gathers control edges, and what it waits for may well compute.
    for (size_t i = 0; i < nodes.size(); ++i) isBookkeeping[i] = isBookkeeping[i] || nodes[i].op == "NoOp";
    return isBookkeeping;
}

std::vector<TfOperator> listTfOperators(const TfModel& model, const TfOpsTable& table) {
    std::map<std::string_view, TfOperator> byName;
    for (const auto* bodies : {&model.graphs, &model.functions}) {
        for (const std::vector<TfNode>& nodes : *bodies) {
            const std::vector<bool> isBookkeeping = findBookkeeping(nodes);
            for (size_t i = 0; i < nodes.size(); ++i) {
                const std::string& op = nodes[i].op;
                TfOperator& entry = byName[op];
                ++entry.count;
                entry.isIgnored &= isBookkeeping[i] || model.functionNames.contains(op) ||
                                   std::ranges::contains(kReplaced, op);
            }
        }
    }
    std::vector<TfOperator> operators;
    for (auto& [name, entry] : byName) {
        entry.name = name;
        if (const auto known = table.firstOpset.find(name); known != table.firstOpset.end())
            entry.lowestOpset = known->second;
        operators.push_back(std::move(entry));
    }
    return operators;
}

std::optional<int64_t> lowestSufficientOpset(std::span<const TfOperator> operators) {
    int64_t lowest = 1;
    for (const TfOperator& entry : operators) {
        if (entry.isIgnored) continue;
        if (!entry.lowestOpset) return std::nullopt;
        lowest = std::max(lowest, *entry.lowestOpset);
    }
    return lowest;
}

std::string describeStatus(const TfOperator& entry, int64_t opset) {
    if (entry.isIgnored) return "ignored";
    if (!entry.blocks(opset)) return "converts";
    return entry.lowestOpset ? formatted("needs opset {}", *entry.lowestOpset) : "no converter at any opset";
}

std::string summariseConversion(std::span<const TfOperator> operators, int64_t opset) {
    const auto blocking =
        std::ranges::count_if(operators, [&](const TfOperator& entry) { return entry.blocks(opset); });
    const auto lowest = lowestSufficientOpset(operators);
    if (blocking == 0)
        return formatted("All operators convert at opset {}. The lowest that would do is {}.", opset,
                         *lowest);
    return formatted(
        "{} cannot convert at opset {}. {}", counted(blocking, "operator"), opset,
        lowest ? formatted("The lowest opset that would do is {}.", *lowest) : "No opset would do for all.");
}

}  // namespace scalpel
