#include "core/proof/run_record.h"

#include <algorithm>
#include <cmath>
#include <regex>

#include "core/analysis/foldability.h"
#include "core/base/text.h"
#include "core/model/address.h"
#include "core/rewrite/emulation.h"
#include "core/rewrite/observers.h"
#include "core/runtime/loading.h"

namespace scalpel {
namespace {

// FNV-1a, cut to what a float holds exactly.
int64_t seedFor(std::string_view name) {
    uint32_t hash = 2166136261U;
    for (const char letter : name) hash = (hash ^ static_cast<uint8_t>(letter)) * 16777619U;
    return hash >> 8;
}

// Each node is named by its number, so that ONNX Runtime's messages lead back to it.
Model instrument(const SnapshotPtr& snapshot, const Watch& watch, const SeedNames& seedNames, bool isForCpu,
                 const Progress& progress) {
    Draft draft(snapshot, progress);
    const ModelIndex& index = snapshot->index();
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        const IndexedNode& entry = index.node(ref);
        Node& node = draft.node(ref);
        node.name = formatted("scalpel#{}#", ref);
        if (!node.isStandard() || !isRandom(draft.shapes(), entry) || node.attribute("seed")) continue;
        const int64_t seed = seedFor(seedNames.contains(ref) ? seedNames.at(ref) : seedNameOf(index, ref));
        node.set(node.is("Dropout") ? intAttribute("seed", seed)
                                    : realAttribute("seed", static_cast<float>(seed)));
    }
    std::map<ValueRef, Look> looks;
    for (const ValueRef value : watch.forRounding) looks[value] = Look::Shape;
    for (const ValueRef value : watch.forRanges)
        looks[value] = watch.wantsHistograms ? Look::Histogram : Look::Range;
    for (const ValueRef value : watch.forStatistics) looks[value] = Look::Statistics;
    for (const ValueRef value : watch.forValues) looks[value] = Look::Values;
    addObservers(draft, looks);
    if (isForCpu) emulateBFloat16(draft);
    draft.commit();
    return *draft.index().model();
}

const std::regex& numberedNode() {
    static const std::regex kNumbered(R"(scalpel#(\d+)#)");
    return kNumbered;
}

void explain(const ModelIndex& index, std::string message, RunRecord& observed) {
    message = runtimeMessageLine(message);
    // The innermost node is named last, and the cause follows it.
    observed.failedNode = findNumberedNode(message);
    if (observed.failedNode >= std::ssize(index.nodes())) observed.failedNode = kNone;
    constexpr std::string_view kLead = "Status Message: ";
    if (const size_t cause = message.rfind(kLead); cause != std::string::npos)
        message.erase(0, cause + kLead.size());
    message = plainRuntimeMessage(std::regex_replace(message, numberedNode(), "it"));
    observed.failure = observed.failedNode == kNone
                           ? "ONNX Runtime cannot run the model: " + message
                           : formatted("ONNX Runtime fails at {}: {}",
                                       describe(*index.node(observed.failedNode).node), message);
}

Observation observationOf(const TensorPtr& tensor, const Progress& progress) {
    return {tensor->element, tensor->dims, statisticsOf(*tensor, progress), {}, 1, 0, tensor};
}

}  // namespace

NodeRef findNumberedNode(std::string_view text) {
    NodeRef last = kNone;
    for (auto match = std::cregex_iterator(text.begin(), text.end(), numberedNode());
         match != std::cregex_iterator(); ++match)
        last = static_cast<NodeRef>(parseInteger(match->str(1)).value_or(kNone));
    return last;
}

std::vector<ValueRef> halfTensors(const Shapes& shapes) {
    std::vector<ValueRef> tensors = watchableTensors(shapes);
    std::erase_if(tensors,
                  [&](ValueRef value) { return shapes.fact(value).element != ElementType::Float16; });
    return tensors;
}

Number largestMagnitude(const Statistics& statistics) {
    return std::max(std::abs(statistics.minimum), std::abs(statistics.maximum));
}

ValueRef RunRecord::firstNonFinite() const {
    ValueRef first = kNone;
    for (const auto& [value, observation] : seen) {
        if (observation.statistics.finite() < observation.statistics.count &&
            (first == kNone || observation.order < seen.at(first).order))
            first = value;
    }
    return first;
}

std::vector<ValueRef> watchableTensors(const Shapes& shapes) {
    std::vector<ValueRef> tensors;
    for (ValueRef value = 0; value < std::ssize(shapes.facts); ++value) {
        if (isObservable(shapes, value)) tensors.push_back(value);
    }
    return tensors;
}

std::string seedNameOf(const ModelIndex& index, NodeRef node) {
    const IndexedNode& entry = index.node(node);
    return entry.node->name.empty() && entry.output(0) != kNone ? addressOf(index, entry.output(0))
                                                                : entry.node->name;
}

RunRecord recordRun(const SnapshotPtr& snapshot, const Data& inputs, const Watch& watch,
                    const Progress& progress) {
    return Recorder(snapshot, watch, progress, {}, {.provider = chosenExtensions().provider}).run(inputs);
}

Recorder::Recorder(SnapshotPtr snapshot, Watch watch, const Progress& progress, SeedNames seedNames,
                   SessionOptions options)
    : snapshot_(std::move(snapshot)),
      watch_(std::move(watch)),
      progress_(progress),
      seedNames_(std::move(seedNames)),
      options_(std::move(options)) {
    options_.usesAllCores = true;
}

ObservedRun Recorder::observe(const Data& inputs) {
    // A random operator starts from its seed only in a new session.
    const bool canGoOn = session_ && session_->isOpen() && !hasRandomNode(snapshot_->shapes(progress_));
    if (!canGoOn) {
        session_.reset();
        session_.emplace(instrument(snapshot_, watch_, seedNames_, options_.provider.name.empty(), progress_),
                         options_, snapshot_->workers(), progress_);
    }
    return session_->observe(inputs, progress_);
}

ObservedRun Recorder::requireRun(const Data& inputs) {
    Result<ObservedRun> run = attempt([&] { return observe(inputs); });
    progress_.throwIfCancelled();
    if (run && run->failure.empty()) return std::move(*run);
    RunRecord record;
    explain(snapshot_->index(), run ? run->failure : run.error().message, record);
    throw Failure(record.failure);
}

Data Recorder::outputsOf(const Data& inputs) {
    return requireRun(inputs).outputs;
}

RunRecord Recorder::run(const Data& inputs) {
    const ModelIndex& index = snapshot_->index();
    RunRecord observed{snapshot_};
    const auto run = attempt([&] { return observe(inputs); });
    progress_.throwIfCancelled();
    if (!run || !run->failure.empty()) explain(index, run ? run->failure : run.error().message, observed);
    if (run) {
        observed.outputs = run->outputs;
        if (!options_.provider.name.empty())
            observed.providerNote =
                formatted("{} ran {}, and the CPU the rest.", printable(options_.provider.name),
                          counted(session_->nodesOnProvider(), "node"));
        for (const auto& [id, observation] : run->observations)
            observed.seen.emplace(static_cast<ValueRef>(id), observation);
    }
    for (const Data* data : {&inputs, static_cast<const Data*>(&observed.outputs)}) {
        for (const Datum& datum : *data) {
            const ValueRef value = index.lookUp(kMainScope, datum.name);
            if (value == kNone || !datum.tensor()) continue;
            const auto [entry, isNew] = observed.seen.try_emplace(value);
            if (isNew) entry->second = observationOf(datum.tensor(), progress_);
            if (isNew && data != &inputs) entry->second.order = UINT64_MAX;
            entry->second.values = datum.tensor();
        }
    }
    for (const ValueRef value : watch_.forValues) {
        const TensorPtr stored = index.storedValue(value);
        if (stored && stored->isReadable() && !observed.seen.contains(value))
            observed.seen.emplace(value, observationOf(stored, progress_));
    }
    return observed;
}

}  // namespace scalpel
