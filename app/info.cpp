#include <iostream>

#include "app/command.h"
#include "app/json.h"
#include "core/analysis/labels.h"
#include "core/analysis/overview.h"
#include "core/analysis/shapes/size_names.h"
#include "core/base/text.h"
#include "core/io/data_folder.h"
#include "core/model/address.h"
#include "core/model/tensor_walk.h"

namespace scalpel {
namespace {

std::vector<ValueInfo> requiredInputs(const ModelIndex& index) {
    std::vector<ValueInfo> inputs;
    for (const ValueRef input : index.requiredInputs()) inputs.push_back(*index.value(input).input);
    return inputs;
}

Json toJson(std::string_view name, const Type& type) {
    Json shape = type.shape ? Json::array() : Json();
    for (const Dim& dim : type.shape.value_or(Shape()))
        shape.push_back(dim.value ? Json(*dim.value) : dim.symbol.empty() ? Json() : Json(dim.symbol));
    return {{"name", name},
            {"dtype", type.isKnown() ? Json(toString(type.element)) : Json()},
            {"shape", shape},
            {"type", toString(type)}};
}

Json toJson(const std::vector<ValueInfo>& infos) {
    Json list = Json::array();
    for (const ValueInfo& info : infos) list.push_back(toJson(info.name, info.type));
    return list;
}

Json graphsAsJson(const Snapshot& snapshot) {
    const ModelIndex& index = snapshot.index();
    const SizeNames& names = snapshot.sizeNames();
    Json graphs = Json::array();
    for (ScopeRef scope = 0; scope < std::ssize(index.scopes()); ++scope) {
        Json nodes = Json::array();
        for (const NodeRef ref : index.scope(scope).nodes) {
            const Node& node = *index.node(ref).node;
            Json types = Json::array();
            for (const ValueRef output : index.node(ref).outputs) {
                types.push_back(output == kNone ? Json()
                                                : toJson(index.value(output).name, names.type(output)));
            }
            nodes.push_back({{"name", node.name},
                             {"op", node.op},
                             {"domain", node.domain},
                             {"inputs", node.inputs},
                             {"outputs", node.outputs},
                             {"output_types", types}});
        }
        graphs.push_back({{"graph", graphPath(index, scope)},
                          {"address", index.scope(scope).address},
                          {"nodes", std::move(nodes)}});
    }
    return graphs;
}

void printJson(const Snapshot& snapshot, bool withNodes) {
    const Model& model = *snapshot.model();
    Json json = {{"ir_version", model.irVersion},
                 {"opsets", Json::object()},
                 {"producer", model.producer},
                 {"producer_version", model.producerVersion},
                 {"metadata", Json::object()},
                 {"inputs", toJson(requiredInputs(snapshot.index()))},
                 {"outputs", toJson(model.graph->outputs)},
                 {"node_count", snapshot.index().nodes().size()},
                 {"operators", Json::object()},
                 {"weight_bytes", weightBytes(model)},
                 {"external_data", dataLocations(model)}};
    for (const Opset& opset : model.opsets) json["opsets"][opset.domain] = opset.version;
    for (const KeyValue& entry : model.metadata) json["metadata"][entry.key] = entry.value;
    for (const auto& [op, count] : countOperators(snapshot.index())) json["operators"][op] = count;
    if (withNodes) json["graphs"] = graphsAsJson(snapshot);
    std::cout << toText(json);
}

void printTable(const std::string& heading, const std::vector<std::pair<std::string, std::string>>& rows) {
    size_t width = 0;
    for (const auto& row : rows) width = std::max(width, std::min<size_t>(row.first.size(), 40));
    std::cout << heading << '\n';
    for (const auto& [name, value] : rows) std::cout << formatted("  {:<{}}  {}\n", name, width, value);
}

void printInterface(std::string_view heading, const std::vector<ValueInfo>& infos) {
    std::vector<std::pair<std::string, std::string>> rows;
    rows.reserve(infos.size());
    for (const ValueInfo& info : infos) rows.emplace_back(printable(info.name), toString(info.type));
    printTable(formatted("\n{} ({})", heading, formatCount(infos.size())), rows);
}

void printNodes(const Snapshot& snapshot) {
    const SizeNames& names = snapshot.sizeNames();
    const ModelIndex& index = snapshot.index();
    for (ScopeRef scope = 0; scope < std::ssize(index.scopes()); ++scope) {
        std::cout << formatted("\nGraph {} ({})\n", printable(index.scope(scope).address),
                               counted(index.scope(scope).nodes.size(), "node"));
        for (const NodeRef ref : index.scope(scope).nodes) {
            const Node& node = *index.node(ref).node;
            StringList outputs;
            for (const ValueRef output : index.node(ref).outputs) {
                outputs.push_back(output == kNone ? ""
                                                  : printable(index.value(output).name) + ": " +
                                                        toString(names.type(output)));
            }
            std::cout << formatted(
                "  {}{}({}) -> {}\n", node.name.empty() ? "" : "[" + printable(node.name) + "] ",
                qualifiedOp(node), printable(join(node.inputs, ", ")), join(outputs, ", "));
        }
    }
}

int printInfo(const Invocation& invocation) {
    const SnapshotPtr snapshot = invocation.load();
    if (invocation.has("--json")) {
        printJson(*snapshot, invocation.has("--nodes"));
        return 0;
    }
    const Model& model = *snapshot->model();
    const StringList files(std::from_range, dataLocations(model));
    std::vector<std::pair<std::string, std::string>> rows = {
        {"IR version", std::to_string(model.irVersion)},
        {"Imports", describeOpsets(model.opsets)},
        {"Weights",
         formatBytes(weightBytes(model)) + (files.empty() ? "" : ", external in " + quoteSome(files))}};
    if (!model.producer.empty())
        rows.emplace_back("Producer", printable(trim(model.producer + " " + model.producerVersion)));
    if (!model.functions.empty()) rows.emplace_back("Functions", formatCount(model.functions.size()));
    for (const KeyValue& entry : model.metadata)
        rows.emplace_back(printable(entry.key), elide(printable(entry.value), 100));
    printTable(printable(invocation.models.front().filename().string()), rows);
    printInterface("Inputs", requiredInputs(snapshot->index()));
    printInterface("Outputs", model.graph->outputs);
    rows.clear();
    for (const auto& [op, count] : countOperators(snapshot->index()))
        rows.emplace_back(op, formatCount(count));
    printTable(formatted("\nNodes ({})", formatCount(snapshot->index().nodes().size())), rows);
    if (invocation.has("--nodes")) printNodes(*snapshot);
    return 0;
}

}  // namespace

Command infoCommand() {
    using enum Parameter::Kind;
    return {.name = "info",
            .help = "Print a model's versions, inputs, outputs, operator counts and weight size",
            .options = {{"--nodes", Switch, "", "List every graph and its nodes, with inferred shapes"},
                        {"--json", Switch, "", "Print JSON"}},
            .run = printInfo};
}

}  // namespace scalpel
