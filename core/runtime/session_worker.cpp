#include <algorithm>

#include "core/base/text.h"
#include "core/runtime/messages.h"
#include "core/runtime/observer.h"
#include "core/runtime/sent_model.h"
#include "core/runtime/values.h"

// The worker's side of a Session.

namespace scalpel {
namespace {

using Optimisation = SessionOptions::Optimisation;
using Tuning = SessionOptions::Tuning;

GraphOptimizationLevel levelOf(Optimisation optimisation) {
    switch (optimisation) {
        case Optimisation::None: return ORT_DISABLE_ALL;
        case Optimisation::Basic: return ORT_ENABLE_BASIC;
        case Optimisation::Extended: return ORT_ENABLE_EXTENDED;
        case Optimisation::All: break;
    }
    return ORT_ENABLE_ALL;
}

void appendProvider(Ort::SessionOptions& options, const Provider& provider) {
    options.AddConfigEntry("session.record_ep_graph_assignment_info", "1");
    const std::unordered_map<std::string, std::string> settings(provider.options.begin(),
                                                                provider.options.end());
    if (provider.library.empty()) {
        options.AppendExecutionProvider(provider.name, settings);
        return;
    }
    static std::set<Path> registered;
    Ort::Env& environment = runtimeEnvironment();
    if (!registered.contains(provider.library))
        environment.RegisterExecutionProviderLibrary(provider.name.c_str(), provider.library);
    registered.insert(provider.library);
    std::vector<Ort::ConstEpDevice> devices;
    std::vector<std::string> others;
    for (const Ort::ConstEpDevice& device : environment.GetEpDevices()) {
        if (device.EpName() == provider.name) devices.push_back(device);
        others.emplace_back(device.EpName());
    }
    if (devices.empty()) fail("it has no device. The providers with one are {}.", quoteSome(others, 8));
    options.AppendExecutionProvider_V2(environment, devices, settings);
}

Ort::SessionOptions runtimeOptions(const OpenRequest& request) {
    const SessionOptions& wanted = request.options;
    Ort::SessionOptions options = plainSessionOptions();
    options.SetGraphOptimizationLevel(levelOf(wanted.optimisation));
    options.AddConfigEntry("session.model_external_initializers_file_folder_path", kWeightsFolder);
    // Prepacking copies the weights, and pays only where speed is wanted.
    const bool loadsAsUsersDo = wanted.tuning == Tuning::Frugal && wanted.optimisation != Optimisation::None;
    if (!loadsAsUsersDo && wanted.tuning != Tuning::Fastest)
        options.AddConfigEntry("session.disable_prepacking", "1");
    if (wanted.tuning != Tuning::Frugal) options.EnableCpuMemArena();
    if (wanted.tuning == Tuning::Fastest) options.EnableMemPattern();
    if (wanted.usesAllCores) options.SetIntraOpNumThreads(0);
    if (wanted.profiles) options.EnableProfiling(request.profileStem.c_str());
    if (!wanted.provider.name.empty()) appendProvider(options, wanted.provider);
    for (const Path& library : wanted.libraries) options.RegisterCustomOpsLibrary(library.c_str());
    return options;
}

class OpenSession {
public:
    explicit OpenSession(const OpenRequest& request)
        : observer_(request.valuesFile), options_(runtimeOptions(request)) {
        if (!request.valuesFile.empty()) observer_.addTo(options_);
        const std::string model = request.model->bytes();
        session_ = Ort::Session(runtimeEnvironment(), model.data(), model.size(), options_);
        // Python's session asks this as it opens, and so fails if the optimiser has lost an output.
        if (request.options.optimisation != Optimisation::None) session_.GetMemoryInfoForOutputs();
    }

    RunReply run(const Data& feed) {
        Result<Data> outputs = attempt([&] { return compute(feed); });
        RunReply reply{.seen = observer_.takeSeen(), .nanoseconds = lastRun_.count()};
        if (outputs) {
            reply.outputs = std::move(*outputs);
        } else {
            reply.failure = outputs.error().message;
        }
        return reply;
    }

    size_t countNodesOf(const std::string& provider) const {
        size_t count = 0;
        for (const auto& part : session_.GetEpGraphAssignmentInfo()) {
            if (part.GetEpName() == provider) count += part.GetNodes().size();
        }
        return count;
    }

    std::string endProfile() {
        return session_.EndProfilingAllocated(Ort::AllocatorWithDefaultOptions()).get();
    }

private:
    Data compute(const Data& feed) {
        std::vector<const char*> given;
        std::vector<Ort::Value> values;
        for (const Datum& datum : feed) {
            if (datum.tensors.empty() && !datum.isSequence) continue;
            given.push_back(datum.name.c_str());
            values.push_back(toRuntimeValue(datum));
        }
        const std::vector<std::string> names = session_.GetOutputNames();
        std::vector<const char*> wanted(names.size());
        std::ranges::transform(names, wanted.begin(), &std::string::c_str);
        const auto start = std::chrono::steady_clock::now();
        std::vector<Ort::Value> computed =
            session_.Run({}, given.data(), values.data(), given.size(), wanted.data(), wanted.size());
        lastRun_ = std::chrono::steady_clock::now() - start;
        Data results;
        for (Ort::Value& value : computed) {
            const Ort::Value taken = std::move(value);  // Freed as soon as it is copied.
            results.push_back(toDatum(names[results.size()], taken));
        }
        return results;
    }

    Observer observer_;
    Ort::SessionOptions options_;  // They keep the libraries loaded.
    Ort::Session session_{nullptr};
    std::chrono::nanoseconds lastRun_{};
};

std::string answer(const std::string& bytes) {
    // Made first, so that at the worker's exit the environment outlives the session.
    runtimeEnvironment();
    static std::optional<OpenSession> session;
    const Request request = decodeRequest(ownedBlob(bytes));
    if (const auto* run = std::get_if<RunRequest>(&request))
        return encodeReply(session.value().run(run->feed));
    if (std::holds_alternative<EndProfileRequest>(request)) return session.value().endProfile();
    session.reset();
    const auto* open = std::get_if<OpenRequest>(&request);
    if (open) session.emplace(*open);
    const bool hasProvider = open && !open->options.provider.name.empty();
    return hasProvider ? std::to_string(session->countNodesOf(open->options.provider.name)) : "";
}

}  // namespace

const Service kSession{"ONNX Runtime", answer};

}  // namespace scalpel
