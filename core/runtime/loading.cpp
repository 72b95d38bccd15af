#include "core/runtime/loading.h"

#include <algorithm>
#include <regex>
#include <unordered_set>

#include "core/base/text.h"
#include "core/model/tensor_walk.h"
#include "core/runtime/session.h"

namespace scalpel {
namespace {

using Optimisation = SessionOptions::Optimisation;

constexpr std::string_view kRefusedAlways = "ONNX Runtime cannot load the model: ";
constexpr std::string_view kRefusedOptimised =
    "ONNX Runtime cannot load the model with its default optimisations, though it can without them: ";

std::string_view adviceOn(std::string_view complaint) {
    if (complaint.contains("Op (If) [TypeInferenceError]"))
        return "\nA branch must fit the shapes even if it is never taken. Replace the If by the branch that "
               "you need, or make a weight of the input that chooses it and fold.";
    if (complaint.contains("HasExternalDataInMemory"))
        return "\nIts optimiser can fail so on an If whose condition is constant. Fold the constants to take "
               "that If out.";
    return {};
}

// Nothing if all weights stay.
std::optional<Model> withSomeWeights(const Model& model) {
    constexpr uint64_t kSmallTensor = 32 << 10;
    uint64_t room = 12 << 20;
    const auto stays = [&](const Tensor& tensor) {
        const uint64_t size = tensor.storedSize();
        if (size <= kSmallTensor) return true;
        if (size > room) return false;
        room -= size;
        return true;
    };

    auto graph = std::make_shared<Graph>(*model.graph);
    std::unordered_set<std::string> inputs;
    for (const ValueInfo& input : graph->inputs) inputs.insert(input.name);
    const auto becomesInput = [&](const std::string& name, const TensorPtr& tensor) {
        if (stays(*tensor)) return false;
        if (inputs.insert(name).second) graph->inputs.push_back({name, tensor->type()});
        return true;
    };
    size_t replaced = std::erase_if(
        graph->initializers, [&](const TensorPtr& tensor) { return becomesInput(tensor->name, tensor); });
    replaced += std::erase_if(graph->nodes, [&](const NodePtr& node) {
        const TensorPtr tensor = constantValue(*node);
        return tensor && node->outputs.size() == 1 && becomesInput(node->outputs.front(), tensor);
    });
    if (replaced == 0) return std::nullopt;
    Model lighter = model;
    lighter.graph = graph;
    return lighter;
}

// The runtime's time grows with the square of the nodes, and doubles with each level of nesting.
std::chrono::seconds timeLimit(const Model& model) {
    constexpr uint64_t kBytesInASecond = 20 << 20;
    constexpr size_t kNodesInASecond = 250;
    const size_t forNodes = std::min<size_t>(model.graph->nodes.size() / kNodesInASecond, 50);
    return std::chrono::seconds(10 + forNodes + weightBytes(model) / kBytesInASecond);
}

// The runtime's complaint, if it has one. Throws if it gives no verdict.
std::optional<std::string> tryToLoad(const Model& model, Optimisation optimisation, Workers& workers,
                                     const Progress& progress) {
    const std::chrono::seconds limit = timeLimit(model);
    const auto loaded =
        attempt([&] { const Session session(model, {optimisation}, workers, progress.within(limit)); });
    progress.throwIfCancelled();
    if (loaded) return std::nullopt;
    if (loaded.error().kind == ErrorKind::NotSent) throw Failure(loaded.error().message);
    if (loaded.error().kind == ErrorKind::TimedOut)
        fail("ONNX Runtime did not load the whole model within {} s.", limit.count());
    return plainRuntimeMessage(loaded.error().message);
}

}  // namespace

bool blamesOptimiser(std::string_view failure) {
    return failure.starts_with(kRefusedOptimised);
}

bool lacksKernel(std::string_view failure) {
    return failure.contains("Could not find an implementation") ||
           failure.contains("Failed to find kernel") || failure.contains("Provider type for");
}

std::string runtimeMessageLine(std::string_view message) {
    std::string line(trim(message));
    std::ranges::replace(line, '\n', ' ');
    // The library's patterns recurse, so the text must be short.
    return elide(printable(line), 4000);
}

std::string plainRuntimeMessage(std::string_view message) {
    static const std::regex kSourcePlace(
        R"(/\S+\.(cc|h):\d+ (.*? was false\. |[^(]*::\w+\(.*?\) (const )?)?)");
    const std::string line = runtimeMessageLine(message);
    return elide(std::regex_replace(line, kSourcePlace, ""), 700);
}

Result<std::optional<std::string>> findLoadFailure(const Model& model, Workers& workers,
                                                   const Progress& progress, LoadedWeights weights) {
    auto verdict = attempt([&]() -> std::optional<std::string> {
        const auto lighter = weights == LoadedWeights::Some ? withSomeWeights(model) : std::nullopt;
        const Model& quickest = lighter ? *lighter : model;
        std::optional<std::string> complaint = tryToLoad(quickest, Optimisation::All, workers, progress);
        if (!complaint) return std::nullopt;
        // An unknown operator is refused whatever the weights, so those need not be copied to be sure.
        const bool isCertain = !lighter || complaint->contains("is not a registered function/op");
        if (!isCertain) complaint = tryToLoad(model, Optimisation::All, workers, progress);
        if (!complaint) return std::nullopt;
        const bool loadsAsWritten = !tryToLoad(quickest, Optimisation::None, workers, progress);
        *complaint += adviceOn(*complaint);
        return std::string(loadsAsWritten ? kRefusedOptimised : kRefusedAlways) + *complaint;
    });
    progress.throwIfCancelled();
    return verdict;
}

}  // namespace scalpel
