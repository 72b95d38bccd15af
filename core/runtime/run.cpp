#include "core/runtime/run.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/io/decode.h"
#include "core/io/encode.h"
#include "core/io/storage_plan.h"
#include "core/runtime/observer.h"
#include "core/runtime/sent_model.h"
#include "core/runtime/values.h"

// Requests and replies are models, for the sake of their encoding: each node is one run, and each of its
// attributes one datum. The request's doc string is the model to run. Its producer version is
// the file for observed values, if there are observers.

namespace scalpel {
namespace {

constexpr size_t kLargestReplyInMemory = 4 << 20;

Model pack(std::span<const Data> runs) {
    auto graph = std::make_shared<Graph>();
    for (const Data& data : runs) {
        Node node;
        for (const Datum& datum : data)
            node.attributes.push_back(
                {.name = datum.name, .integer = datum.isSequence ? 1 : 0, .tensors = datum.tensors});
        graph->nodes.push_back(std::make_shared<Node>(std::move(node)));
    }
    return {.graph = graph};
}

std::vector<Data> unpack(const Model& packed) {
    std::vector<Data> runs;
    for (const NodePtr& node : packed.graph->nodes) {
        Data& data = runs.emplace_back();
        for (const Attribute& entry : node->attributes)
            data.push_back({entry.name, entry.tensors, entry.integer == 1});
    }
    return runs;
}

Data runOnce(Ort::Session& session, const Data& feed) {
    std::vector<const char*> given;
    std::vector<Ort::Value> values;
    for (const Datum& datum : feed) {
        if (datum.tensors.empty() && !datum.isSequence) continue;
        given.push_back(datum.name.c_str());
        values.push_back(toRuntimeValue(datum));
    }
    const std::vector<std::string> names = session.GetOutputNames();
    std::vector<const char*> wanted(names.size());
    std::ranges::transform(names, wanted.begin(), &std::string::c_str);
    Data results;
    for (Ort::Value& value :
         session.Run({}, given.data(), values.data(), given.size(), wanted.data(), wanted.size())) {
        const Ort::Value taken = std::move(value);
        results.push_back(toDatum(names[results.size()], taken));
    }
    return results;
}

std::string answer(const std::string& bytes) {
    const Model request = decodeModel(ownedBlob(bytes));
    const bool observes = !request.producerVersion.empty();
    Observer observer(request.producerVersion);
    Ort::SessionOptions options = plainSessionOptions();
    if (observes) {
        observer.addTo(options);
        options.SetIntraOpNumThreads(0);  // All cores.
    }
    options.AddConfigEntry("session.disable_prepacking", "1");  // It would copy the weights.
    Ort::Session session = openSession(request.doc, options);
    if (observes) {
        const Result<Data> outputs = attempt([&] { return runOnce(session, unpack(request).at(0)); });
        Model reply = pack(std::array{outputs.value_or(Data()), observer.finish()});
        if (!outputs) reply.doc = outputs.error().message;
        return encodeModel(reply).flatten();
    }
    std::vector<Data> results;
    for (const Data& feed : unpack(request)) results.push_back(runOnce(session, feed));
    return encodeModel(pack(results)).flatten();
}

Model ask(const Model& model, Model request, Workers& workers, const Progress& progress) {
    SentModel sent = prepareToSend(model, progress);
    request.doc = std::move(sent.message);
    std::string reply = workers.call(kRun, encodeModel(withInlineData(request)).flatten(), progress);
    if (reply.size() > kLargestReplyInMemory) return decodeModel(fileBlob({spill(reply)}, reply.size()));
    return decodeModel(ownedBlob(std::move(reply)));
}

}  // namespace

const Service kRun{"ONNX Runtime", answer};

std::vector<Data> runModel(const Model& model, std::span<const Data> feeds, Workers& workers,
                           const Progress& progress) {
    return unpack(ask(model, pack(feeds), workers, progress));
}

ObservedRun observeModel(const Model& model, const Data& feed, Workers& workers, const Progress& progress) {
    const TemporaryFolder folder;
    const Path dump = folder.path() / "values";
    Model request = pack({&feed, 1});
    request.producerVersion = dump;
    const Model reply = ask(model, request, workers, progress);
    const std::vector<Data> parts = unpack(reply);
    return {parts.at(0), readObservations(parts.at(1), dump), reply.doc};
}

}  // namespace scalpel
