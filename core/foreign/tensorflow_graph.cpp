#include "core/foreign/tensorflow_graph.h"

#include <unordered_set>

#include "core/base/text.h"
#include "core/foreign/tensorflow_ops.h"
#include "core/foreign/tensorflow_text.h"
#include "core/io/load.h"
#include "core/io/sniff.h"
#include "core/io/wire_reader.h"

namespace scalpel {
namespace {

class Walker {
public:
    Walker(const BlobPtr& source, TfModel& model) : in_(source), model_(model) {}

    void walk() {
        if (model_.format == ForeignFormat::GraphDef) return readGraph(in_.all());
        each(in_.all(), 2,
             [&](wire::Span metaGraph) { each(metaGraph, 2, [&](wire::Span graph) { readGraph(graph); }); });
    }

private:
    template <class Visit>
    void each(wire::Span message, uint64_t number, const Visit& visit) {
        in_.forEach(message, [&](const wire::Field& field) {
            if (field.tag == wire::bytes(number)) visit(field.payload);
        });
    }

    std::vector<TfNode> readNodes(wire::Span owner, uint64_t number) {
        std::vector<TfNode> nodes;
        each(owner, number, [&](wire::Span message) {
            TfNode& node = nodes.emplace_back();
            in_.forEach(message, [&](const wire::Field& field) {
                if (field.tag == wire::bytes(1)) node.name = in_.text(field.payload);
                if (field.tag == wire::bytes(2)) node.op = in_.text(field.payload);
                if (field.tag != wire::bytes(3)) return;
                const std::string input = in_.text(field.payload);
                node.inputs.push_back(
                    input.substr(0, input.find(':')).erase(0, input.starts_with('^') ? 1 : 0));
            });
            if (node.op.empty()) fail("its node {} has no operator", quote(node.name));
        });
        return nodes;
    }

    void readFunction(wire::Span function) {
        model_.functions.push_back(readNodes(function, 3));
        each(function, 1, [&](wire::Span signature) {
            each(signature, 1, [&](wire::Span name) { model_.functionNames.insert(in_.text(name)); });
        });
    }

    void readGraph(wire::Span graph) {
        model_.graphs.push_back(readNodes(graph, 1));
        each(graph, 2, [&](wire::Span library) {
            each(library, 1, [&](wire::Span function) { readFunction(function); });
        });
    }

    wire::Reader in_;
    TfModel& model_;
};

TfModel readFile(const Path& file) {
    if (file.extension() == ".cpb") fail("it is a chunked SavedModel, which only TensorFlow itself reads");
    const BlobPtr source = wholeFile(file);
    std::optional<ForeignFormat> format = recogniseForeignModel(file);
    if (format && !isTensorFlowGraph(*format))
        fail("it is a {}, and only SavedModels and frozen graphs can be checked. Try the import command",
             infoOf(*format).title);
    if (format) return decodeTfModel(source, *format);
    const auto other = recogniseForeignFile(source);
    // A truncated file may not get as far as the marks of its format.
    if (!other && file.stem() == "saved_model") return decodeTfModel(source, ForeignFormat::SavedModel);
    if (!other && source->bytes(0, 1) == "\n") return decodeTfModel(source, ForeignFormat::GraphDef);
    throw Failure(other.value_or("it is neither a SavedModel nor a frozen graph"));
}

}  // namespace

TfModel decodeTfModel(const BlobPtr& source, ForeignFormat format) {
    TfModel model{format};
    const bool isText = startsAsText(source->bytes(0, std::min<uint64_t>(source->size(), 16 << 10)));
    Walker(isText ? ownedBlob(tfTextToBinary(*source, format)) : source, model).walk();
    if (model.graphs.empty()) fail("it holds no graph");
    return model;
}

TfModel readTfModel(const Path& path) {
    const Path file = savedModelFile(path);
    if (std::filesystem::is_directory(file))
        fail("Cannot read {}: the folder holds no saved_model.pb or saved_model.pbtxt.",
             quote(path.string()));
    const InputFile readable(file);
    Result<TfModel> model = attempt([&] { return readFile(file); });
    if (!model) fail("Cannot read {}: {}.", quote(file.string()), model.error().message);
    return std::move(*model);
}

TfEnds findEnds(const TfModel& model) {
    const std::vector<TfNode>& nodes = model.graphs.front();
    const std::vector<bool> isBookkeeping = findBookkeeping(nodes);
    std::unordered_set<std::string_view> read;
    for (const TfNode& node : nodes) read.insert(node.inputs.begin(), node.inputs.end());
    TfEnds ends;
    for (size_t i = 0; i < nodes.size(); ++i) {
        const TfNode& node = nodes[i];
        if (isBookkeeping[i] || node.op == "Const") continue;
        if (node.op == "Placeholder" || node.op == "PlaceholderV2") {
            ends.inputs.push_back(node.name + ":0");
        } else if (!read.contains(node.name)) {
            ends.outputs.push_back(node.name + ":0");
        }
    }
    return ends;
}

}  // namespace scalpel
