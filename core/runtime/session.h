#pragma once

#include "core/runtime/extensions.h"
#include "core/runtime/run.h"

namespace scalpel {

struct SessionOptions {
    // None runs the graph as it is written. All is what users get by default.
    enum class Optimisation : uint8_t { None, Basic, Extended, All };
    // Frugal frees each tensor at once. ManyRuns reuses their memory. Fastest also repacks the weights.
    enum class Tuning : uint8_t { Frugal, ManyRuns, Fastest };

    Optimisation optimisation = Optimisation::None;
    Provider provider;
    std::vector<Path> libraries = chosenExtensions().operatorLibraries;
    bool profiles = false;
    bool usesAllCores = false;
    Tuning tuning = Tuning::Frugal;
};

class SentModel;

// A model that ONNX Runtime has loaded in a worker, to run as often as needed. It keeps that worker until it
// goes.
class Session {
public:
    // Fails with the runtime's complaint.
    Session(const Model& model, const SessionOptions& options, Workers& workers, const Progress& progress);
    ~Session();
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;

    // Large results stay in a temporary file.
    Data run(const Data& feed, const Progress& progress);

    // With what the model's Observe nodes saw. A failure of the run is a part of the result.
    ObservedRun observe(const Data& feed, const Progress& progress);

    // The runtime's trace of the runs so far, as JSON. It ends the profiling.
    std::string takeProfile(const Progress& progress);

    size_t nodesOnProvider() const { return nodesOnProvider_; }

    // False once the worker has crashed or been stopped.
    bool isOpen() const { return worker_.isAlive(); }

private:
    std::optional<TemporaryFolder> folder_;  // For observed values and the profile.
    std::unique_ptr<SentModel> model_;
    WorkerLease worker_;
    size_t nodesOnProvider_ = 0;
};

extern const Service kSession;

}  // namespace scalpel
