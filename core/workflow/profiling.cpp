#include "core/workflow/profiling.h"

#include <algorithm>

#include "core/analysis/cost.h"
#include "core/base/text.h"
#include "core/edit/edit.h"
#include "core/model/address.h"
#include "core/proof/latency.h"
#include "core/proof/quantised.h"
#include "core/rewrite/emulation.h"

namespace scalpel {
namespace {

using Optimisation = SessionOptions::Optimisation;

template <class T>
void addKnown(std::optional<T>& sum, const std::optional<T>& part) {
    if (part) sum = sum.value_or(0) + *part;
}

// The nodes of a model without functions.
class Profiler {
public:
    Profiler(const SnapshotPtr& snapshot, const ProfileRequest& request, Report& report,
             const Progress& progress)
        : snapshot_(snapshot),
          index_(snapshot->index()),
          request_(request),
          report_(report),
          progress_(progress),
          feed_(firstInputs(index_, request.inputs, report).sets.front()),
          fixed_(withShapesOfFeed()) {}

    Profile run() {
        Profile profile{snapshot_, std::vector<Cost>(index_.nodes().size())};
        for (const Datum& datum : feed_) {
            if (datum.tensor()) profile.inputShapes[datum.name] = datum.tensor()->dims;
        }
        if (request_.files.empty()) {
            const Result<void> measured = attempt([&] { measure(profile); });
            progress_.throwIfCancelled();
            if (!measured) report_.warnings.push_back("The model was not timed. " + measured.error().message);
        }
        for (NodeRef ref = 0; ref < std::ssize(index_.nodes()); ++ref) count(ref, profile.nodes[ref]);
        return profile;
    }

private:
    // Its values have the same numbers.
    SnapshotPtr withShapesOfFeed() const {
        Draft draft(snapshot_, progress_);
        for (ValueInfo& input : draft.graph(kMainScope).inputs) {
            const auto given = std::ranges::find(feed_, input.name, &Datum::name);
            if (given != feed_.end() && given->tensor()) input.type.shape = toShape(given->tensor()->dims);
        }
        draft.commit();
        return draft.snapshot();
    }

    std::optional<Integers> dimsOf(ValueRef value) const {
        const auto seen = seen_.find(value);
        return seen == seen_.end() ? fixed_->shapes(progress_).fact(value).staticDims() : seen->second.dims;
    }

    void measure(Profile& profile) {
        // A run tells the shapes that depend on data, and how often a subgraph is entered.
        std::vector<ValueRef> open = watchableTensors(snapshot_->shapes(progress_));
        std::erase_if(
            open, [&](ValueRef value) { return index_.value(value).scope == kMainScope && dimsOf(value); });
        if (!open.empty()) {
            seen_ = Recorder(snapshot_, {.forRounding = open}, progress_).requireRun(feed_).observations;
            watched_.insert_range(open);
        }
        const Provider provider = chosenExtensions().provider;
        if (provider.name.empty() && computesInBFloat16(snapshot_->shapes(progress_)))
            fail("ONNX Runtime's CPU provider has no BF16 kernels.");
        const bool optimises = request_.optimises || isQuantised(index_);
        const NodeValues times = timeNodes(optimises, provider);
        for (NodeRef ref = 0; ref < std::ssize(profile.nodes); ++ref)
            profile.nodes[ref].microseconds = times.byNode.contains(ref) ? times.byNode.at(ref) : 0;
        profile.latency = costOf(snapshot_, {&feed_, 1}, provider, progress_).microseconds;
        report_.notes.emplace_back(
            optimises
                ? "The nodes were timed with ONNX Runtime's fusions, so one may have the time of several."
                : "The nodes were timed as they are written, without ONNX Runtime's fusions.");
        if (times.unplaced > 0)
            report_.notes.push_back(
                formatted("Another {} went to kernels that belong to no one node, such as {}.",
                          formatMicroseconds(times.unplaced), quote(times.largestUnplaced)));
    }

    NodeValues timeNodes(bool optimises, const Provider& provider) const {
        Recorder recorder(snapshot_, {}, progress_, {},
                          {.optimisation = optimises ? Optimisation::All : Optimisation::None,
                           .provider = provider,
                           .profiles = true,
                           .tuning = SessionOptions::Tuning::Fastest});
        timeRuns(recorder, feed_);
        return readOwnTrace(index_, recorder.session().takeProfile(progress_));
    }

    void count(NodeRef ref, Cost& cost) const {
        const IndexedNode& entry = index_.node(ref);
        const auto watched =
            std::ranges::find_if(entry.outputs, [&](ValueRef value) { return watched_.contains(value); });
        uint64_t visits = 1;
        if (watched != entry.outputs.end()) visits = seen_.contains(*watched) ? seen_.at(*watched).visits : 0;
        if (visits == 0) return;
        cost.macs = countMacs(entry, [&](ValueRef value) {
                        return dimsOf(value);
                    }).transform([&](uint64_t macs) { return macs * visits; });
        // A runtime computes what follows from weights alone once, or fuses it away.
        const auto isStored = [&](ValueRef input) { return input == kNone || index_.storedValue(input); };
        if (entry.bodies.empty() && std::ranges::all_of(entry.inputs, isStored)) return;
        for (const ValueRef output : entry.outputs) {
            if (output == kNone || !cost.activationBytes) continue;
            const auto elements =
                dimsOf(output).and_then([](const Integers& dims) { return elementCount(dims); });
            const uint64_t bits = traits(fixed_->shapes(progress_).fact(output).element).bits;
            cost.activationBytes = elements.transform(
                [&](uint64_t count) { return *cost.activationBytes + (count * bits + 7) / 8; });
        }
    }

    const SnapshotPtr& snapshot_;
    const ModelIndex& index_;
    const ProfileRequest& request_;
    Report& report_;
    const Progress& progress_;
    Data feed_;
    SnapshotPtr fixed_;
    std::set<ValueRef> watched_;
    std::map<int64_t, Observation> seen_;
};

// For each node of a model whose functions were inlined: the original's node, or the call that it came from.
std::vector<NodeRef> findOrigins(const ModelIndex& inlined, const ModelIndex& original) {
    std::unordered_map<NodeId, NodeRef> kept;
    std::vector<std::pair<ValueRef, NodeRef>> open;
    const std::vector<ValueRef> same = matchValues(original, inlined);
    for (NodeRef ref = 0; ref < std::ssize(original.nodes()); ++ref) {
        const IndexedNode& entry = original.node(ref);
        if (original.scope(entry.scope).function) continue;
        if (entry.callee == kNone) kept.emplace(entry.node->id, ref);
        for (const ValueRef output : entry.outputs) {
            if (entry.callee != kNone && output != kNone) open.emplace_back(same[output], ref);
        }
    }
    std::vector<NodeRef> origins(inlined.nodes().size(), kNone);
    for (NodeRef ref = 0; ref < std::ssize(origins); ++ref) {
        if (const auto found = kept.find(inlined.node(ref).node->id); found != kept.end())
            origins[ref] = found->second;
    }
    // Breadth first, so that each call has its own results before another can reach them.
    for (size_t next = 0; next < open.size(); ++next) {
        const auto [value, call] = open[next];
        const NodeRef producer = value == kNone ? kNone : inlined.value(value).producer;
        if (producer == kNone || origins[producer] != kNone) continue;
        origins[producer] = call;
        const IndexedNode& entry = inlined.node(producer);
        for (const ValueRef input : entry.inputs) open.emplace_back(input, call);
        for (const ScopeRef body : entry.bodies) {
            for (const ValueRef result : inlined.scope(body).outputs) open.emplace_back(result, call);
        }
    }
    return origins;
}

Profile profileWithFunctions(const SnapshotPtr& snapshot, const ProfileRequest& request, Report& report,
                             const Progress& progress) {
    const SnapshotPtr flat = orThrow(applyEdit(snapshot, {"inline_functions"}, progress)).snapshot;
    Profile profile = Profiler(flat, request, report, progress).run();
    const std::vector<Cost> inlined =
        std::exchange(profile.nodes, std::vector<Cost>(snapshot->index().nodes().size()));
    const std::vector<NodeRef> origins = findOrigins(flat->index(), snapshot->index());
    for (size_t ref = 0; ref < inlined.size(); ++ref) {
        if (origins[ref] == kNone) continue;
        Cost& cost = profile.nodes[origins[ref]];
        for (const auto member : {&Cost::macs, &Cost::activationBytes}) {
            if (cost.*member)
                cost.*member =
                    (inlined[ref].*member).transform([&](uint64_t part) { return *(cost.*member) + part; });
        }
        addKnown(cost.microseconds, inlined[ref].microseconds);
    }
    profile.snapshot = snapshot;
    return profile;
}

void addFiles(Profile& profile, std::span<const Path> files) {
    const LoadedProfile loaded = readProfileFiles(profile.snapshot->index(), files);
    if (loaded.times) {
        for (Cost& cost : profile.nodes) cost.microseconds = 0;
        for (const auto& [node, time] : loaded.times->byNode) profile.nodes[node].microseconds = time;
        if (loaded.times->unplaced > 0)
            profile.report.warnings.push_back(
                formatted("Of the profile, {} belong to no one node of this model, such as {}.",
                          formatMicroseconds(loaded.times->unplaced), quote(loaded.times->largestUnplaced)));
    }
    if (!loaded.ownValues) return;
    for (const auto& [node, value] : loaded.ownValues->byNode) profile.nodes[node].ownValue = value;
    if (!loaded.ownValues->largestUnplaced.empty())
        profile.report.warnings.push_back(formatted("Some values are for no node of this model, such as {}.",
                                                    quote(loaded.ownValues->largestUnplaced)));
}

}  // namespace

Cost Profile::sumOf(std::span<const NodeRef> members) const {
    const ModelIndex& index = snapshot->index();
    Cost sum;
    std::set<ValueRef> counted;
    for (std::vector<NodeRef> open(members.begin(), members.end()); !open.empty();) {
        const NodeRef node = open.back();
        open.pop_back();
        for (const ScopeRef body : index.node(node).bodies) open.append_range(index.scope(body).nodes);
        for (const auto& [weight, count] : weights[node])
            sum.parameters += counted.insert(weight).second ? count : 0;
        addKnown(sum.macs, nodes[node].macs);
        addKnown(sum.activationBytes, nodes[node].activationBytes);
        addKnown(sum.microseconds, nodes[node].microseconds);
        addKnown(sum.ownValue, nodes[node].ownValue);
    }
    return sum;
}

Profile profileModel(const SnapshotPtr& snapshot, const ProfileRequest& request, const Progress& progress) {
    const ModelIndex& index = snapshot->index();
    Report report;
    Profile profile = snapshot->model()->functions.empty()
                          ? Profiler(snapshot, request, report, progress).run()
                          : profileWithFunctions(snapshot, request, report, progress);
    profile.report = std::move(report);
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        for (const auto& [weight, count] : profile.weights.emplace_back(findParameters(index, ref)))
            profile.nodes[ref].parameters += count;
    }
    if (!request.files.empty()) addFiles(profile, request.files);
    profile.total = profile.sumOf(index.scope(kMainScope).nodes);
    const size_t unknown = std::ranges::count_if(profile.nodes, [](const Cost& cost) { return !cost.macs; });
    if (unknown > 0)
        profile.report.warnings.push_back(formatted(
            "The multiply-accumulates leave out {}, whose shapes are not known.", counted(unknown, "node")));
    return profile;
}

std::string summarise(const Profile& profile) {
    const Cost& total = profile.total;
    std::string text =
        formatted("{} parameters, {} multiply-accumulates, {} of activations", formatAmount(total.parameters),
                  formatAmount(total.macs.value_or(0)), formatBytes(total.activationBytes.value_or(0)));
    if (total.microseconds) text += formatted(", {} in the nodes", formatMicroseconds(*total.microseconds));
    if (profile.latency) text += formatted(", and a latency of {}", formatMicroseconds(*profile.latency));
    StringList shapes;
    for (const auto& [name, dims] : profile.inputShapes)
        shapes.push_back(formatted("{} {}", printable(name), toString(toShape(dims))));
    return shapes.empty() ? text + "." : formatted("{}. Inputs: {}.", text, elide(join(shapes, ", "), 160));
}

std::string formatAmount(uint64_t count) {
    auto amount = static_cast<double>(count);
    std::string_view unit;
    for (const std::string_view larger : {" k", " M", " G", " T", " P", " E"}) {
        if (amount < 999.5) break;
        amount /= 1000;
        unit = larger;
    }
    return formatted("{:.3g}{}", amount, unit);
}

}  // namespace scalpel
