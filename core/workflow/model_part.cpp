#include "core/workflow/model_part.h"

#include "core/analysis/foldability.h"
#include "core/edit/edit.h"
#include "core/model/address.h"
#include "core/model/tensor_values.h"
#include "core/rewrite/imports.h"
#include "core/rewrite/unused.h"
#include "core/runtime/sample_inputs.h"

namespace scalpel {

PartCutter::PartCutter(const FedModel& whole, const Progress& progress)
    : whole_(whole),
      progress_(progress),
      shapes_(whole.snapshot->shapes(progress)),
      index_(whole.snapshot->index()),
      isConstant_(findConstants(shapes_)),
      record_(
          Recorder(whole.snapshot, {.forValues = watchableTensors(shapes_)}, progress).run(whole.inputs)) {}

TensorPtr PartCutter::valueOf(ValueRef value) const {
    const auto seen = record_.seen.find(value);
    return seen == record_.seen.end() ? index_.storedValue(value) : seen->second.values;
}

ValueInfo PartCutter::declare(ValueRef value) const {
    if (index_.value(value).input) return *index_.value(value).input;
    ValueInfo info{std::string(index_.value(value).name), shapes_.type(value)};
    const TensorPtr seen = valueOf(value);
    if (seen && (!info.type.isKnown() || !info.type.shape)) info.type = seen->type();
    return info;
}

bool PartCutter::bringIn(ValueRef value, Feeding feeding, Graph& part, Data& inputs) const {
    const Value& entry = index_.value(value);
    const std::string name(entry.name);
    const TensorPtr tensor = valueOf(value);
    if (entry.sparse) {
        part.sparseInitializers.push_back(*entry.sparse);
        return true;
    }
    const bool isShape = !entry.input && shapes_.fact(value).values;
    if (tensor && (isConstant_[value] || isShape || feeding == Feeding::AsWeights)) {
        part.initializers.push_back(withName(tensor, name));
        if (index_.isOverridable(value) || index_.model()->irVersion < 4)
            part.inputs.push_back({name, tensor->type()});
        return true;
    }
    part.inputs.push_back(declare(value));
    if (tensor) inputs.push_back({name, {tensor}});
    return part.inputs.back().type.isKnown();
}

std::optional<FedModel> PartCutter::cut(std::vector<NodeRef> nodes, Feeding feeding) const {
    const std::set<NodeRef> kept(nodes.begin(), nodes.end());
    const Scope& main = index_.scope(kMainScope);
    Graph part{.name = main.graph->name};
    Data inputs;
    std::set<ValueRef> read;
    nodes.clear();
    std::ranges::copy_if(main.order, std::back_inserter(nodes),
                         [&](NodeRef node) { return kept.contains(node); });
    for (const NodeRef node : nodes) {
        const IndexedNode& entry = index_.node(node);
        part.nodes.push_back(
            main.graph->nodes[std::ranges::lower_bound(main.nodes, node) - main.nodes.begin()]);
        for (const auto* values : {&entry.inputs, &entry.captures}) {
            for (const ValueRef value : *values) {
                if (value == kNone || !read.insert(value).second ||
                    kept.contains(index_.value(value).producer))
                    continue;
                if (!bringIn(value, feeding, part, inputs)) return std::nullopt;
            }
        }
    }
    for (const NodeRef node : nodes) {
        const std::span<const ValueRef> results = index_.node(node).outputs;
        const auto matters = [&](ValueRef value) {
            return value != kNone && (index_.value(value).isOutput || !index_.value(value).uses.empty());
        };
        const bool isDead = std::ranges::none_of(results, matters);
        for (const ValueRef value : results) {
            if (value == kNone) continue;
            const bool isLooseEnd = !read.contains(value) && (matters(value) || isDead);
            if (isLooseEnd || index_.value(value).isOutput) {
                part.outputs.push_back(declare(value));
            } else if (index_.value(value).stored) {
                part.valueInfos.push_back(*index_.value(value).stored);
            }
        }
    }
    Draft draft(whole_.snapshot, progress_);
    draft.model().graph = std::make_shared<Graph>(std::move(part));
    draft.model().training.clear();
    draft.commit();
    removeUnused(draft);
    return withInputs(draft.snapshot(), inputs);
}

std::optional<FedModel> PartCutter::lift(ScopeRef scope) const {
    StringList outputs;
    for (const ValueRef output : index_.scope(scope).outputs) outputs.push_back(addressOf(index_, output));
    const auto lifted = applyEdit(whole_.snapshot, {"extract", {{"outputs", outputs}}}, progress_);
    progress_.throwIfCancelled();
    if (!lifted) return std::nullopt;
    Data inputs;
    for (const ValueInfo& input : lifted->snapshot->model()->graph->inputs) {
        const ValueRef value = index_.lookUp(scope, input.name);
        if (value != kNone && valueOf(value)) inputs.push_back({input.name, {valueOf(value)}});
    }
    return withInputs(lifted->snapshot, inputs);
}

// What the run did not reach is made up.
FedModel PartCutter::withInputs(const SnapshotPtr& snapshot, const Data& known) const {
    return FedModel{snapshot,
                    attempt([&] { return sampleInputs(snapshot->index(), {}, known); }).value_or(known)};
}

}  // namespace scalpel
