#include "core/workflow/profile_files.h"

#include <algorithm>
#include <regex>

#include "core/base/text.h"
#include "core/io/load.h"
#include "core/io/user_json.h"
#include "core/proof/run_record.h"

namespace scalpel {
namespace {

using Json = UserJson;
using Amounts = std::map<std::string, double>;

// The operators that take the time of a fused kernel.
bool isHeavy(const Node& node) {
    return node.op.contains("Conv") || node.op.contains("MatMul") || node.op.contains("Gemm");
}

class NodeFinder {
public:
    explicit NodeFinder(const ModelIndex& index) : index_(index) {
        for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref)
            nodes_.emplace(index.node(ref).node->name, ref);
        for (const Value& value : index.values()) {
            if (value.producer != kNone) nodes_.emplace(value.name, value.producer);
        }
        // ONNX Runtime numbers a node without a name, after it has made initializers of the Constants.
        size_t number = 0;
        for (const NodeRef ref : index.scope(kMainScope).nodes) {
            const Node& node = *index.node(ref).node;
            if (node.is("Constant")) continue;
            if (node.name.empty()) nodes_.emplace(formatted("{}_{}", node.op, number), ref);
            ++number;
        }
        nodes_.erase("");
    }

    NodeRef exactly(std::string_view name) const {
        const auto found = nodes_.find(name);
        return found == nodes_.end() ? kNone : found->second;
    }

    // A fusion adds to the name of a node or of its last result, as in "x_nchwc".
    NodeRef ofKernel(std::string_view name, std::string_view op) const {
        NodeRef found = exactly(name);
        for (size_t end = name.size(); found == kNone && end > 0 && end != std::string_view::npos;) {
            end = name.find_last_of("_/", end - 1);
            found = exactly(name.substr(0, end));
        }
        return found == kNone ? kNone : headOfFusion(found, op);
    }

    NodeRef headOfFusion(NodeRef last, std::string_view op) const {
        constexpr size_t kMostFused = 8;
        std::vector<NodeRef> near = {last};
        for (size_t next = 0; isHeavy({std::string(op)}) && next < std::min(near.size(), kMostFused);
             ++next) {
            const IndexedNode& entry = index_.node(near[next]);
            if (isHeavy(*entry.node)) return near[next];
            for (const ValueRef input : entry.inputs) {
                if (input != kNone && index_.value(input).producer != kNone)
                    near.push_back(index_.value(input).producer);
            }
        }
        return last;
    }

    // Of the nodes that a layer of TensorRT names, the heavy ones, or else the first. They share its time.
    std::vector<NodeRef> ofLayer(std::string_view name, std::string_view metadata) const {
        static const std::regex kSeparator(R"( \+ | \|\| |, |PWN\(|\)|\[ONNX Layer: |\]|[\x1e\x1f])");
        if (const NodeRef whole = exactly(name); whole != kNone) return {whole};
        const std::string_view text = metadata.empty() ? name : metadata;
        std::vector<NodeRef> named;
        for (std::cregex_token_iterator part(text.begin(), text.end(), kSeparator, -1), end;
             part != end && !name.starts_with("Reformatting"); ++part) {
            const NodeRef node = exactly(part->str());
            if (node != kNone && !index_.node(node).node->op.ends_with("uantizeLinear"))
                named.push_back(node);
        }
        std::vector<NodeRef> heavy = named;
        std::erase_if(heavy, [&](NodeRef node) { return !isHeavy(*index_.node(node).node); });
        named.resize(std::min<size_t>(named.size(), 1));
        return heavy.empty() ? named : heavy;
    }

private:
    const ModelIndex& index_;
    std::map<std::string, NodeRef, std::less<>> nodes_;
};

NodeValues distribute(const Amounts& amounts,
                      const std::function<std::vector<NodeRef>(const std::string&)>& find) {
    NodeValues values;
    double largest = -1;
    for (const auto& [name, amount] : amounts) {
        std::vector<NodeRef> nodes = find(name);
        std::erase(nodes, kNone);
        for (const NodeRef node : nodes) values.byNode[node] += amount / static_cast<double>(nodes.size());
        if (!nodes.empty()) continue;
        values.unplaced += amount;
        if (std::abs(amount) > largest) values.largestUnplaced = name;
        largest = std::max(largest, std::abs(amount));
    }
    return values;
}

// The first of several runs is left out, since it also allocates.
NodeValues readTrace(const ModelIndex& index, const Json& events, bool isOwn) {
    constexpr std::string_view kSuffix = "_kernel_time";
    std::vector<double> runEnds;
    for (const Json& event : events) {
        if (event.value("name", "") == "model_run")
            runEnds.push_back(event.value("ts", 0.0) + event.value("dur", 0.0));
    }
    const double start = runEnds.size() > 1 ? std::ranges::min(runEnds) : 0;
    const auto runs = static_cast<double>(std::max<size_t>(runEnds.size(), 2) - 1);
    Amounts amounts;
    std::map<std::string, std::string> ops;
    for (const Json& event : events) {
        std::string name = event.value("name", "");
        if (!name.ends_with(kSuffix) || event.value("ts", 0.0) < start) continue;
        name.resize(name.size() - kSuffix.size());
        amounts[name] += event.value("dur", 0.0) / runs;
        ops[name] = event.value("/args/op_name"_json_pointer, "");
    }
    const NodeFinder finder(index);
    NodeValues values = distribute(amounts, [&](const std::string& name) {
        const NodeRef numbered = isOwn ? findNumberedNode(name) : kNone;
        const bool isKnown = numbered != kNone && numbered < std::ssize(index.nodes());
        return std::vector{isKnown ? finder.headOfFusion(numbered, ops[name])
                                   : finder.ofKernel(name, ops[name])};
    });
    // The time of an If or a Loop includes that of its subgraphs.
    for (const auto& [node, time] : std::map(values.byNode)) {
        const auto owner = values.byNode.find(index.scope(index.node(node).scope).owner);
        if (owner != values.byNode.end()) owner->second = std::max(owner->second - time, 0.0);
    }
    return values;
}

// Model Explorer's form, which may be nested under the id of a graph, or else plain numbers by name.
Amounts readOwnValues(const Json& json) {
    const bool isNested = json.size() == 1 && json.front().is_object() && json.front().contains("results");
    const Json& graph = isNested ? json.front() : json;
    Amounts amounts;
    for (const auto& [name, entry] :
         (graph.contains("results") && graph["results"].is_object() ? graph["results"] : graph).items()) {
        const Json& value = entry.is_object() && entry.contains("value") ? entry["value"] : entry;
        if (value.is_null()) continue;
        if (!value.is_number()) failExpecting(value, name, "a number");
        amounts[name] = value.get<double>();
    }
    return amounts;
}

class ProfileReader {
public:
    explicit ProfileReader(const ModelIndex& index) : index_(index), finder_(index) {}

    void read(const Path& file) {
        const Json json = parseUserJson(wholeFile(file)->bytes());
        const auto has = [&](const char* key) {
            return json.is_array() && std::ranges::all_of(json, &Json::is_object) &&
                   std::ranges::any_of(json, [&](const Json& entry) { return entry.contains(key); });
        };
        if (has("dur")) {
            profile_.times = readTrace(index_, json, false);
        } else if (has("averageMs")) {
            for (const Json& layer : json) {
                if (layer.contains("averageMs"))
                    layerTimes_[layer.value("name", "")] += layer.value("averageMs", 0.0) * 1000;
            }
        } else if (json.is_object() && json.contains("Layers")) {
            for (const Json& layer : json["Layers"]) {
                if (layer.is_object()) metadata_[layer.value("Name", "")] = layer.value("Metadata", "");
            }
        } else if (json.is_object()) {
            profile_.ownValues = distribute(readOwnValues(json), [&](const std::string& name) {
                return std::vector{finder_.exactly(name)};
            });
        } else {
            fail(R"(it is no profile of ONNX Runtime or trtexec, and no values like {{"NODE": 1.5}})");
        }
    }

    LoadedProfile finish() {
        if (!layerTimes_.empty())
            profile_.times = distribute(
                layerTimes_, [&](const std::string& name) { return finder_.ofLayer(name, metadata_[name]); });
        if (!profile_.times && !profile_.ownValues)
            fail("The layer information of trtexec has no times. Give the file of --exportProfile with it.");
        for (const auto* values : {&profile_.times, &profile_.ownValues}) {
            if (*values && (*values)->byNode.empty())
                fail("Nothing in the profile is about a node of this model{}.",
                     (*values)->largestUnplaced.empty() ? ""
                                                        : ". It has " + quote((*values)->largestUnplaced));
        }
        return profile_;
    }

private:
    const ModelIndex& index_;
    NodeFinder finder_;
    Amounts layerTimes_;
    std::map<std::string, std::string> metadata_;
    LoadedProfile profile_;
};

}  // namespace

LoadedProfile readProfileFiles(const ModelIndex& index, std::span<const Path> files) {
    ProfileReader reader(index);
    for (const Path& file : files) {
        const Result<void> read = attempt([&] { reader.read(file); });
        if (!read)
            fail("Cannot read the profile {}: {}", quote(file.string()), withFullStop(read.error().message));
    }
    return reader.finish();
}

NodeValues readOwnTrace(const ModelIndex& index, std::string_view trace) {
    return readTrace(index, Json::parse(trace), true);
}

}  // namespace scalpel
