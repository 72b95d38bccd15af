#include "core/edit/inputs/spooled_run.h"

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/rewrite/observers.h"
#include "core/runtime/session.h"

namespace scalpel {
namespace {

bool canBeSpooled(const Shapes& shapes, ValueRef output) {
    return isObservable(shapes, output) && !shapes.index->value(output).uses.empty();
}

ModelPtr withObservers(const SnapshotPtr& snapshot, const std::set<ValueRef>& spooled,
                       const Progress& progress) {
    const ModelIndex& index = snapshot->index();
    Draft draft(snapshot, progress);
    std::map<ValueRef, Look> kept;
    for (const ValueRef output : spooled) kept[output] = Look::Values;
    addObservers(draft, kept);
    std::erase_if(draft.graph(kMainScope).outputs, [&](const ValueInfo& info) {
        return spooled.contains(index.lookUp(kMainScope, info.name));
    });
    draft.commit();
    return draft.index().model();
}

Data outputsOf(const ModelIndex& index, const ObservedRun& run) {
    if (!run.failure.empty()) throw Failure(run.failure);
    Data outputs;
    auto returned = run.outputs.begin();
    for (const ValueRef output : index.scope(kMainScope).outputs) {
        const std::string name(index.value(output).name);
        if (const auto seen = run.observations.find(output); seen != run.observations.end()) {
            outputs.push_back({name, {seen->second.values}});
        } else if (returned != run.outputs.end() && returned->name == name) {
            outputs.push_back(*returned++);
        } else {
            fail("The run gave no value for the output {}.", quote(name));
        }
    }
    return outputs;
}

}  // namespace

std::vector<Data> runSpooled(const SnapshotPtr& snapshot, std::span<const Data> feeds,
                             const Progress& progress) {
    const ModelIndex& index = snapshot->index();
    const std::vector<ValueRef>& outputs = index.scope(kMainScope).outputs;
    std::set<ValueRef> spooled;
    for (const ValueRef output : outputs) {
        // The last one stays, since a model needs an output.
        if (output != outputs.back() && canBeSpooled(snapshot->shapes(progress), output))
            spooled.insert(output);
    }
    if (spooled.empty()) return runModel(*index.model(), feeds, snapshot->workers(), progress);

    Session session(*withObservers(snapshot, spooled, progress), {.usesAllCores = true}, snapshot->workers(),
                    progress);
    std::vector<Data> results;
    for (const Data& feed : feeds) results.push_back(outputsOf(index, session.observe(feed, progress)));
    return results;
}

}  // namespace scalpel
