#include "core/edit/opset/replacement.h"

#include <algorithm>

#include "core/analysis/shapes/node_inference.h"
#include "core/edit/constants.h"
#include "core/model/tensor_values.h"

namespace scalpel::opset {
namespace {

bool isUnchanged(const Node& node, const Node& original) {
    const auto isSame = [](const Attribute& a, const Attribute& b) {
        return a.name == b.name && haveSameValue(a, b);
    };
    return node.op == original.op && node.inputs == original.inputs && node.outputs == original.outputs &&
           std::ranges::equal(node.attributes, original.attributes, isSame);
}

}  // namespace

bool haveSameValue(const Attribute& a, const Attribute& b) {
    // Writers that use proto3 leave out a zero.
    return a.reference == b.reference && a.integer.value_or(0) == b.integer.value_or(0) &&
           a.real.value_or(0) == b.real.value_or(0) && a.text == b.text && a.integers == b.integers &&
           a.reals == b.reals && a.texts == b.texts && a.tensor == b.tensor && a.graph == b.graph;
}

Replacement::Replacement(Context& context, NodeRef ref) : context_(context), ref_(ref) {
    const auto learn = [&](ValueRef value) {
        if (value == kNone) return;
        facts_[std::string(context.draft.index().value(value).name)] = context.shapes->facts[value];
    };
    std::ranges::for_each(entry().inputs, learn);
    std::ranges::for_each(entry().outputs, learn);
}

const Fact& Replacement::fact(const std::string& name) const {
    static const Fact kUnknown;
    const auto found = facts_.find(name);
    return found == facts_.end() ? kUnknown : *found->second;
}

bool Replacement::isRead(const std::string& name) const {
    if (name.empty()) return false;
    const ModelIndex& index = context_.draft.index();
    const ValueRef value = index.lookUp(entry().scope, name);
    if (value != kNone) return index.value(value).isOutput || !index.value(value).uses.empty();
    return std::ranges::any_of(nodes_,
                               [&](const Node& node) { return std::ranges::contains(node.inputs, name); });
}

std::string Replacement::freshName(std::string_view role) {
    return context_.draft.freshName(formatted("{}_{}", nodeAddress(*entry().node), role));
}

std::string Replacement::addConstant(const TensorPtr& tensor, std::string_view role) {
    std::string name = freshName(role);
    constants_[name] = withName(tensor, name);
    facts_[name] = std::make_shared<Fact>(factOf(tensor));
    return name;
}

void Replacement::infer(const Node& node, int64_t opset) {
    const auto isKnown = [&](const std::string& input) { return input.empty() || facts_.contains(input); };
    if (node.refersToCaller() || !std::ranges::all_of(node.inputs, isKnown)) return;
    std::vector<FactPtr> inputs;
    inputs.reserve(node.inputs.size());
    for (const std::string& input : node.inputs) inputs.push_back(input.empty() ? nullptr : facts_[input]);
    NodeFacts inferred = inferNode({node, opset, inputs}, std::array{Opset{"", opset}},
                                   std::to_string(node.id), context_.types, context_.draft.progress());
    for (size_t slot = 0; slot < std::min(node.outputs.size(), inferred.outputs.size()); ++slot)
        facts_.try_emplace(node.outputs[slot], std::make_shared<Fact>(std::move(inferred.outputs[slot])));
}

// Depth first, so that producers come before their readers.
void Replacement::writeProducer(const std::string& name, const Node& heir) {
    if (name.empty() || !written_.insert(name).second) return;
    Draft& draft = context_.draft;
    if (const auto constant = constants_.find(name); constant != constants_.end()) {
        if (takesInitializer(draft.index(), entry().scope, false))
            return addInitializer(draft, entry().scope, constant->second);
        return draft.insertBefore(ref_, constantNode(constant->second));
    }
    const auto makesIt = [&](const Node& node) { return std::ranges::contains(node.outputs, name); };
    const auto helper = std::ranges::find_if(nodes_, makesIt);
    if (helper == nodes_.end() && !makesIt(heir)) return;
    const Node& producer = helper == nodes_.end() ? heir : *helper;
    written_.insert_range(producer.outputs);
    for (const std::string& input : producer.inputs) writeProducer(input, heir);
    if (&producer == &heir) {
        isHeirWritten_ = true;
    } else if (isHeirWritten_) {
        draft.insertAfter(ref_, producer);
    } else {
        draft.insertBefore(ref_, producer);
    }
}

void Replacement::write(Node heir) {
    const Node& original = *entry().node;
    if (isUnchanged(heir, original)) return;
    for (const std::string& output : heir.outputs) writeProducer(output, heir);
    for (const std::string& output : original.outputs) writeProducer(output, heir);
    context_.draft.node(ref_) = std::move(heir);
}

}  // namespace scalpel::opset
