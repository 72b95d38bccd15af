#include "core/edit/inputs/spooled_run.h"

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/edit/draft.h"

namespace scalpel {
namespace {

bool canBeSpooled(const Shapes& shapes, ValueRef output) {
    const Value& value = shapes.index->value(output);
    const Fact& fact = shapes.fact(output);
    const ElementTraits& element = traits(fact.element);
    // An observer takes no complex numbers, and nothing narrower than a byte.
    const bool isPlain = fact.wrappers.empty() && element.kind != NumberKind::Complex &&
                         element.bits >= (element.kind == NumberKind::Float ? 16 : 8);
    return isPlain && value.producer != kNone && !value.uses.empty() && !shapes.index->constant(output);
}

// The observers pass the tensors on, which makes the runtime call them before the readers.
ModelPtr withObservers(const SnapshotPtr& snapshot, const std::set<ValueRef>& spooled,
                       const Progress& progress) {
    const ModelIndex& index = snapshot->index();
    Draft draft(snapshot, progress);
    for (const ValueRef output : spooled) {
        const Value& value = index.value(output);
        const std::string name(value.name);
        const std::string unseen = draft.freshName(name + " unseen");
        std::ranges::replace(draft.node(value.producer).outputs, name, unseen);
        draft.insertAfter(value.producer,
                          {.op = kObserverOp,
                           .inputs = {unseen},
                           .outputs = {name},
                           .attributes = {intAttribute("id", output), intAttribute("keep", 1)},
                           .domain = kObserverDomain});
    }
    std::erase_if(draft.graph(kMainScope).outputs, [&](const ValueInfo& info) {
        return spooled.contains(index.lookUp(kMainScope, info.name));
    });
    draft.model().opsets.push_back({kObserverDomain, 1});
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

    const ModelPtr observed = withObservers(snapshot, spooled, progress);
    std::vector<Data> results;
    for (const Data& feed : feeds)
        results.push_back(outputsOf(index, observeModel(*observed, feed, snapshot->workers(), progress)));
    return results;
}

}  // namespace scalpel
