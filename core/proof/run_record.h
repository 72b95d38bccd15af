#pragma once

#include "core/analysis/snapshot.h"
#include "core/runtime/session.h"

namespace scalpel {

// Which tensors to look at during a run. They may be in subgraphs and functions too.
struct Watch {
    std::vector<ValueRef> forStatistics;
    std::vector<ValueRef> forValues;    // Of a tensor that is computed many times, the first are kept.
    std::vector<ValueRef> forRounding;  // And for their shapes.
    std::vector<ValueRef> forRanges;
    bool wantsHistograms = false;  // Of those.
};

// One run of a model.
struct RunRecord {
    SnapshotPtr snapshot;
    Data outputs;
    std::map<ValueRef, Observation> seen;  // Up to the failure, if there is one. The inputs are among them.
    std::string failure;
    NodeRef failedNode = kNone;
    std::string providerNote;  // Which part of the model the chosen provider has run.

    // The first that was computed with a NaN or an infinity in it, or kNone.
    ValueRef firstNonFinite() const;
};

// What a random operator's seed is made from: its name, or else its result's address.
std::string seedNameOf(const ModelIndex& index, NodeRef node);

// For the random operators that are to draw the same numbers as those of another model.
using SeedNames = std::map<NodeRef, std::string>;

// Runs a model on one set of inputs after another, and loads it once. A random operator without a seed gets
// one, so that a run can be repeated. A watched FP16 tensor is really rounded to FP16, where ONNX Runtime's
// CPU provider might have passed it on in FP32. BF16 is emulated there.
class Recorder {
public:
    Recorder(SnapshotPtr snapshot, Watch watch, const Progress& progress, SeedNames seedNames = {},
             SessionOptions options = {});

    RunRecord run(const Data& inputs);

    // These two do no more than they must, and fail if the run does.
    Data outputsOf(const Data& inputs);
    ObservedRun requireRun(const Data& inputs);

    Session& session() { return session_.value(); }  // After a run.

private:
    ObservedRun observe(const Data& inputs);

    SnapshotPtr snapshot_;
    Watch watch_;
    const Progress& progress_;
    SeedNames seedNames_;
    SessionOptions options_;
    std::optional<Session> session_;
};

// For a single run, on the provider that the user has chosen.
RunRecord recordRun(const SnapshotPtr& snapshot, const Data& inputs, const Watch& watch,
                    const Progress& progress);

// Every result of a node that can be watched: the tensors of numbers, but not Constants.
std::vector<ValueRef> watchableTensors(const Shapes& shapes);

std::vector<ValueRef> halfTensors(const Shapes& shapes);  // Those of them in FP16.

// The node that a name in a Recorder's messages and profiles stands for, or kNone.
NodeRef findNumberedNode(std::string_view text);

Number largestMagnitude(const Statistics& statistics);

}  // namespace scalpel
