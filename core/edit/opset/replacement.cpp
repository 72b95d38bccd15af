#include "core/edit/opset/replacement.h"

#include <algorithm>

#include "core/analysis/shapes/node_inference.h"
#include "core/model/renaming.h"
#include "core/model/tensor_values.h"
#include "core/rewrite/splice.h"

namespace scalpel::opset {
namespace {

bool isUnchanged(const Node& node, const Node& original) {
    const auto isSame = [](const Attribute& a, const Attribute& b) {
        return a.name == b.name && haveSameValue(a, b);
    };
    return node.op == original.op && node.inputs == original.inputs && node.outputs == original.outputs &&
           std::ranges::equal(node.attributes, original.attributes, isSame);
}

Node* findMaker(std::span<Fragment::Part> parts, const std::string& name) {
    for (Fragment::Part& part : parts) {
        Node* node = std::get_if<Node>(&part);
        if (node && std::ranges::contains(node->outputs, name)) return node;
    }
    return nullptr;
}

}  // namespace

Replacement::Replacement(Context& context, NodeRef ref)
    : context_(context),
      ref_(ref),
      builder_(context.draft, inFragment(fragment_, entry().scope),
               {std::string(nodeAddress(*entry().node))}) {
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
    return std::ranges::any_of(fragment_.parts, [&](const Fragment::Part& part) {
        const Node* node = std::get_if<Node>(&part);
        return node && std::ranges::contains(node->inputs, name);
    });
}

std::string Replacement::addConstant(const TensorPtr& tensor, std::string_view role) {
    std::string name = builder_.constant(tensor, role);
    facts_[name] = std::make_shared<Fact>(factOf(tensor));
    return name;
}

void Replacement::infer(const Node& node, int64_t opset) {
    const auto isKnown = [&](const std::string& input) { return input.empty() || facts_.contains(input); };
    const bool holdsGraph =
        std::ranges::any_of(node.attributes, [](const Attribute& a) { return a.graph != nullptr; });
    if (node.refersToCaller() || holdsGraph || !std::ranges::all_of(node.inputs, isKnown)) return;
    std::vector<FactPtr> inputs;
    inputs.reserve(node.inputs.size());
    for (const std::string& input : node.inputs) inputs.push_back(input.empty() ? nullptr : facts_[input]);
    NodeFacts inferred = inferNode({node, opset, inputs}, std::array{Opset{"", opset}},
                                   std::to_string(node.id), context_.types, context_.draft.progress());
    for (size_t slot = 0; slot < std::min(node.outputs.size(), inferred.outputs.size()); ++slot)
        facts_.try_emplace(node.outputs[slot], std::make_shared<Fact>(std::move(inferred.outputs[slot])));
}

bool Replacement::renameResult(const std::string& name, const std::string& newName, size_t firstPart) {
    const std::span<Fragment::Part> parts = std::span(fragment_.parts).subspan(firstPart);
    if (!findMaker(parts, name)) return false;
    for (Fragment::Part& part : parts) {
        if (Node* node = std::get_if<Node>(&part)) *node = renamed(std::move(*node), {{name, newName}});
    }
    if (const auto known = facts_.find(name); known != facts_.end()) facts_[newName] = known->second;
    return true;
}

void Replacement::writeHelpers() {
    const Node& original = *entry().node;
    if (Node* heir = findMaker(fragment_.parts, original.outputs.front())) {
        heir->id = original.id;
        heir->name = original.name;
    }
    StringList results = original.outputs;
    for (size_t slot = 1; slot < results.size(); ++slot) {
        if (!isRead(results[slot])) results[slot].clear();
    }
    splice(context_.draft, std::array{ref_}, partsNeededFor(fragment_, results));
}

void Replacement::write(Node heir) {
    const Node& original = *entry().node;
    if (isUnchanged(heir, original)) return;
    StringList results = heir.outputs;
    results.append_range(original.outputs);
    add(std::move(heir));
    splice(context_.draft, std::array{ref_}, partsNeededFor(fragment_, results));
}

}  // namespace scalpel::opset
