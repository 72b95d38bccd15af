#include "core/model/index.h"

#include <absl/container/flat_hash_map.h>
#include <algorithm>
#include <map>

#include "core/base/format.h"

namespace scalpel {

struct ModelIndex::NameTable : absl::flat_hash_map<std::string_view, ValueRef> {};

std::string_view nodeAddress(const Node& node) {
    const auto output = std::ranges::find_if_not(node.outputs, &std::string::empty);
    return output == node.outputs.end() ? node.name : *output;
}

ModelIndex::ModelIndex(ModelPtr model) : model_(std::move(model)) {
    nodes_.reserve(model_->graph->nodes.size());
    values_.reserve(model_->graph->nodes.size() + model_->graph->initializers.size() +
                    model_->graph->inputs.size());
    addScope({.graph = model_->graph.get(), .address = "main"});

    std::map<std::array<std::string_view, 3>, ScopeRef> callees;
    for (const Function& function : model_->functions) {
        std::string address = function.domain + "." + function.name;
        if (!function.overload.empty()) address += "." + function.overload;
        callees[{function.domain, function.name, function.overload}] =
            addScope({.graph = function.body.get(), .function = &function, .address = std::move(address)});
    }
    if (callees.empty()) return;
    for (IndexedNode& entry : nodes_) {
        const auto callee = callees.find({entry.node->domain, entry.node->op, entry.node->overload});
        if (callee != callees.end()) entry.callee = callee->second;
    }
}

ValueRef ModelIndex::define(ScopeRef scope, std::string_view name) {
    const auto [entry, isNew] = names_[scope]->try_emplace(name, static_cast<ValueRef>(values_.size()));
    if (!isNew) return entry->second;
    values_.push_back({.name = name, .scope = scope});
    scopes_[scope].values.push_back(entry->second);
    return entry->second;
}

ValueRef ModelIndex::lookUpOwn(ScopeRef scope, std::string_view name) const {
    const auto found = names_[scope]->find(name);
    return found == names_[scope]->end() ? kNone : found->second;
}

ValueRef ModelIndex::lookUp(ScopeRef scope, std::string_view name) const {
    for (; scope != kNone; scope = scopes_[scope].parent) {
        if (const ValueRef found = lookUpOwn(scope, name); found != kNone) return found;
    }
    return kNone;
}

// A name that nothing defines gets a value all the same, so that it can be shown and repaired.
ValueRef ModelIndex::resolve(ScopeRef scope, std::string_view name) {
    const ValueRef found = lookUp(scope, name);
    if (found == kNone) return define(scope, name);
    for (ScopeRef inner = scope; inner != values_[found].scope; inner = scopes_[inner].parent) {
        nodes_[scopes_[inner].owner].captures.push_back(found);
    }
    return found;
}

ScopeRef ModelIndex::addScope(Scope scope) {
    const auto ref = static_cast<ScopeRef>(scopes_.size());
    const Graph& graph = *scope.graph;
    names_.push_back(std::make_shared<NameTable>());
    names_.back()->reserve(graph.nodes.size() + graph.initializers.size() + graph.inputs.size());
    scopes_.push_back(std::move(scope));

    for (const ValueInfo& input : graph.inputs) {
        scopes_[ref].inputs.push_back(define(ref, input.name));
        values_[scopes_[ref].inputs.back()].input = &input;
    }
    for (const TensorPtr& tensor : graph.initializers)
        values_[define(ref, tensor->name)].initializer = &tensor;
    for (const SparseTensor& sparse : graph.sparseInitializers) {
        if (sparse.values) values_[define(ref, sparse.values->name)].sparse = &sparse;
    }
    for (const NodePtr& node : graph.nodes) addNode(ref, *node);
    for (size_t i = 0; i < graph.nodes.size(); ++i) connect(scopes_[ref].nodes[i]);

    declare(ref);
    sort(ref);
    return ref;
}

void ModelIndex::declare(ScopeRef ref) {
    const Graph& graph = *scopes_[ref].graph;
    for (const ValueInfo& info : graph.valueInfos) {
        if (const ValueRef value = lookUpOwn(ref, info.name); value != kNone) values_[value].stored = &info;
    }
    for (const ValueInfo& output : graph.outputs) {
        scopes_[ref].outputs.push_back(resolve(ref, output.name));
        Value& value = values_[scopes_[ref].outputs.back()];
        value.isOutput = true;
        if (value.scope == ref && output.type.isKnown()) value.stored = &output;
    }
}

std::shared_ptr<const ModelIndex> ModelIndex::withOtherOutputs(const ModelPtr& model) const {
    if (!differOnlyInOutputs(*model_, *model)) return nullptr;
    const Graph& old = *model_->graph;
    const Graph& graph = *model->graph;
    const auto isDefined = [&](const ValueInfo& output) {
        const ValueRef value = lookUp(kMainScope, output.name);
        return value != kNone && values_[value].isDefined();
    };
    if (!std::ranges::all_of(old.outputs, isDefined) || !std::ranges::all_of(graph.outputs, isDefined))
        return nullptr;

    auto index = std::make_shared<ModelIndex>(*this);
    index->model_ = model;
    index->scopes_[kMainScope].graph = &graph;
    index->scopes_[kMainScope].outputs.clear();
    for (Scope& scope : index->scopes_) {
        if (scope.function) scope.function = &model->functions[scope.function - model_->functions.data()];
        if (scope.owner == kNone) continue;
        // A subgraph that wrongly returns an outer value has marked that as an output too.
        if (std::ranges::any_of(scope.outputs,
                                [&](ValueRef output) { return values_[output].scope == kMainScope; }))
            return nullptr;
    }
    for (Value& value : index->values_) {
        if (value.scope != kMainScope) continue;
        if (value.input) value.input = &graph.inputs[value.input - old.inputs.data()];
        if (value.initializer)
            value.initializer = &graph.initializers[value.initializer - old.initializers.data()];
        value.stored = nullptr;
        value.isOutput = false;
    }
    index->declare(kMainScope);
    return index;
}

void ModelIndex::addNode(ScopeRef scope, const Node& node) {
    const auto ref = static_cast<NodeRef>(nodes_.size());
    IndexedNode& entry = nodes_.emplace_back(&node, scope);
    scopes_[scope].nodes.push_back(ref);
    for (const std::string& name : node.outputs) {
        ValueRef output = name.empty() ? kNone : define(scope, name);
        if (output != kNone && values_[output].isDefined()) {
            // A second definition of a name is a value that nothing can read.
            output = static_cast<ValueRef>(values_.size());
            values_.push_back({.name = name, .scope = scope});
        }
        if (output != kNone) values_[output].producer = ref;
        entry.outputs.push_back(output);
    }
}

void ModelIndex::connect(NodeRef ref) {
    const Node& node = *nodes_[ref].node;
    const ScopeRef scope = nodes_[ref].scope;
    nodes_[ref].inputs.reserve(node.inputs.size());
    for (const std::string& name : node.inputs) {
        const ValueRef input = name.empty() ? kNone : resolve(scope, name);
        if (input != kNone)
            values_[input].uses.push_back({ref, static_cast<int32_t>(nodes_[ref].inputs.size())});
        nodes_[ref].inputs.push_back(input);
    }

    const auto addBody = [&](const Attribute& attribute, const Graph& graph, int32_t position) {
        std::string address = formatted("{}.{}", nodeAddress(node), attribute.name);
        if (position != kNone) address += formatted(".{}", position);
        if (scope != kMainScope) address = scopes_[scope].address + "/" + address;
        const ScopeRef body =
            addScope({&graph, scope, ref, &attribute, position, scopes_[scope].function, std::move(address)});
        nodes_[ref].bodies.push_back(body);
    };
    for (const Attribute& attribute : node.attributes) {
        if (attribute.graph) addBody(attribute, *attribute.graph, kNone);
        for (int32_t i = 0; i < std::ssize(attribute.graphs); ++i)
            addBody(attribute, *attribute.graphs[i], i);
    }
    std::vector<ValueRef>& captures = nodes_[ref].captures;
    std::ranges::sort(captures);
    captures.erase(std::ranges::unique(captures).begin(), captures.end());
}

// Depth first, with a stack of its own, since a chain can be very long. A sorted graph keeps its order.
void ModelIndex::sort(ScopeRef ref) {
    Scope& scope = scopes_[ref];
    if (scope.nodes.empty()) return;
    enum class State : uint8_t { New, Open, Done };
    const NodeRef first = scope.nodes.front();  // A scope's nodes are numbered in a row.
    std::vector<State> states(scope.nodes.size(), State::New);
    std::vector<std::pair<NodeRef, size_t>> stack;
    const auto visit = [&](NodeRef node) {
        scope.hasCycle |= states[node - first] == State::Open;
        if (states[node - first] != State::New) return;
        states[node - first] = State::Open;
        stack.emplace_back(node, 0);
    };
    for (const NodeRef start : scope.nodes) {
        visit(start);
        while (!stack.empty()) {
            const NodeRef node = stack.back().first;
            const size_t next = stack.back().second++;
            const IndexedNode& entry = nodes_[node];
            if (next == entry.inputs.size() + entry.captures.size()) {
                states[node - first] = State::Done;
                scope.order.push_back(node);
                stack.pop_back();
                continue;
            }
            const ValueRef read =
                next < entry.inputs.size() ? entry.inputs[next] : entry.captures[next - entry.inputs.size()];
            if (read != kNone && values_[read].scope == ref && values_[read].producer != kNone) {
                visit(values_[read].producer);
            }
        }
    }
}

ScopeRef ModelIndex::body(NodeRef owner, std::string_view attribute) const {
    for (const ScopeRef body : nodes_[owner].bodies) {
        if (scopes_[body].attribute->name == attribute) return body;
    }
    return kNone;
}

std::span<const Opset> ModelIndex::opsets(ScopeRef scope) const {
    const Function* function = scopes_[scope].function;
    return function ? function->opsets : model_->opsets;
}

bool ModelIndex::isOverridable(ValueRef ref) const {
    const Value& value = values_[ref];
    return value.input && value.initializer && model_->irVersion >= 4;
}

TensorPtr ModelIndex::constant(ValueRef ref) const {
    if (ref == kNone) return nullptr;
    const Value& value = values_[ref];
    if (value.producer != kNone) return constantValue(*nodes_[value.producer].node);
    return value.initializer && !isOverridable(ref) ? *value.initializer : nullptr;
}

TensorPtr ModelIndex::storedValue(ValueRef ref) const {
    return ref != kNone && values_[ref].initializer ? *values_[ref].initializer : constant(ref);
}

std::vector<ValueRef> ModelIndex::requiredInputs() const {
    std::vector<ValueRef> inputs = scopes_[kMainScope].inputs;
    std::erase_if(inputs,
                  [&](ValueRef input) { return values_[input].initializer || values_[input].sparse; });
    return inputs;
}

}  // namespace scalpel
