#include <algorithm>
#include <map>
#include <ranges>

#include "core/base/format.h"
#include "core/model/name_table.h"

// How a ModelIndex is made. An earlier index only saves work: the numbers are the same without it.

namespace scalpel {
namespace {

// An edit usually leaves a long start and a long end as they were, and only what is between gets hashed.
template <class Now, class Then>
std::vector<NodeRef> matchPointers(const Now& now, const Then& then) {
    std::vector<NodeRef> earlier(now.size(), kNone);
    NodeRef start = 0;
    auto endNow = static_cast<NodeRef>(now.size());
    auto endThen = static_cast<NodeRef>(then.size());
    for (; start < std::min(endNow, endThen) && now[start] == then[start]; ++start) earlier[start] = start;
    while (start < std::min(endNow, endThen) && now[endNow - 1] == then[endThen - 1])
        earlier[--endNow] = --endThen;
    absl::flat_hash_map<const Node*, NodeRef> between;
    between.reserve(endThen - start);
    for (NodeRef ref = start; ref < endThen; ++ref) between.emplace(then[ref], ref);
    for (NodeRef ref = start; ref < endNow; ++ref) {
        if (const auto found = between.find(now[ref]); found != between.end()) earlier[ref] = found->second;
    }
    return earlier;
}

}  // namespace

std::vector<NodeRef> matchNodes(const ModelIndex& now, const ModelIndex& then) {
    return matchPointers(now.pointers_, then.pointers_);
}

class ModelIndex::Indexer {
public:
    Indexer(ModelIndex& index, const ModelIndex* earlier)
        : index_(index), scopes_(index.scopes_), nodes_(index.nodes_), values_(index.values_) {
        const Graph& graph = *index.model_->graph;
        if (earlier) adopt(*earlier);
        index.names_ = earlier_ ? earlier_->names_->successor() : std::make_shared<NameTable>(index.model_);
        names_ = index.names_.get();
        const size_t spare = 64 + graph.nodes.size() / 16;  // For second results, and for small subgraphs.
        nodes_.reserve(graph.nodes.size() + spare);
        values_.reserve(graph.nodes.size() + graph.initializers.size() + graph.inputs.size() + spare);
        index.pointers_.reserve(nodes_.capacity());
        index.nameIds_.reserve(values_.capacity());
        reads_.reserve(2 * graph.nodes.size());
    }

    void run() {
        addScope({.graph = index_.model_->graph.get(), .address = "main"});
        addFunctions();
        index_.uses_ = Groups<Use>(values_.size(), [&](const auto& add) {
            for (const auto& [value, use] : reads_) add(value, use);
        });
        for (size_t value = 0; value < values_.size(); ++value) values_[value].uses = index_.uses_[value];
    }

private:
    // Unless the models have little in common, or many edits have left their names in the table.
    void adopt(const ModelIndex& earlier) {
        const auto pointers = std::views::transform([](const NodePtr& node) { return node.get(); });
        std::vector<NodeRef> shared =
            matchPointers(index_.model_->graph->nodes | pointers, earlier.model_->graph->nodes | pointers);
        const size_t news = std::ranges::count(shared, kNone) + earlier.names_->countAddedNames();
        if (news > 64 + shared.size() / 8) return;
        earlier_ = &earlier;
        shared_ = std::move(shared);
    }

    // The nodes of the main graph come first, in both.
    const IndexedNode* earlierEntry(NodeRef ref) const {
        return ref < std::ssize(shared_) && shared_[ref] != kNone ? &earlier_->nodes_[shared_[ref]] : nullptr;
    }

    NameId earlierName(ValueRef value) const { return value == kNone ? kNone : earlier_->nameIds_[value]; }
    NameId idOf(std::string_view name) { return name.empty() ? kNone : names_->add(name); }

    void addFunctions() {
        std::map<std::array<std::string_view, 3>, ScopeRef> callees;
        for (const Function& function : index_.model_->functions) {
            std::string address = function.domain + "." + function.name;
            if (!function.overload.empty()) address += "." + function.overload;
            callees[{function.domain, function.name, function.overload}] = addScope(
                {.graph = function.body.get(), .function = &function, .address = std::move(address)});
        }
        if (callees.empty()) return;
        for (IndexedNode& entry : nodes_) {
            const auto callee = callees.find({entry.node->domain, entry.node->op, entry.node->overload});
            if (callee != callees.end()) entry.callee = callee->second;
        }
    }

    ValueRef addValue(ScopeRef scope, NameId id, std::string_view name) {
        values_.emplace_back(name, scope);
        index_.nameIds_.push_back(id);
        return static_cast<ValueRef>(values_.size()) - 1;
    }

    ValueRef define(ScopeRef scope, NameId id, std::string_view name) {
        if (const ValueRef known = names_->valueIn(scope, id); known != kNone) return known;
        const ValueRef value = addValue(scope, id, name);
        names_->bind(scope, id, value);
        scopes_[scope].values.push_back(value);
        return value;
    }

    ValueRef define(ScopeRef scope, std::string_view name) { return define(scope, names_->add(name), name); }

    // A name that nothing defines gets a value all the same, so that it can be shown and repaired.
    template <class GetName>
    ValueRef resolve(ScopeRef scope, NameId id, const GetName& name) {
        for (ScopeRef outer = scope; outer != kNone; outer = scopes_[outer].parent) {
            const ValueRef found = names_->valueIn(outer, id);
            if (found == kNone) continue;
            for (ScopeRef inner = scope; inner != outer; inner = scopes_[inner].parent)
                index_.captures_[scopes_[inner].owner].push_back(found);
            return found;
        }
        return define(scope, id, name());
    }

    ScopeRef addScope(Scope scope) {
        const auto ref = static_cast<ScopeRef>(scopes_.size());
        const Graph& graph = *scope.graph;
        scope.values.reserve(graph.nodes.size() + graph.initializers.size() + graph.inputs.size());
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
        addNodes(ref);
        declare(ref);
        sort(ref);
        return ref;
    }

    void addNodes(ScopeRef scope) {
        const std::vector<NodePtr>& nodes = scopes_[scope].graph->nodes;
        const auto first = static_cast<NodeRef>(nodes_.size());
        const auto refs = std::views::iota(first, first + static_cast<NodeRef>(nodes.size()));
        scopes_[scope].nodes.assign_range(refs);
        const auto countsOf = [&](NodeRef ref) {
            if (const IndexedNode* known = earlierEntry(ref))
                return std::pair(known->inputs.size(), known->outputs.size());
            return std::pair(nodes[ref - first]->inputs.size(), nodes[ref - first]->outputs.size());
        };
        size_t total = 0;
        for (const auto [inputs, outputs] : refs | std::views::transform(countsOf)) total += inputs + outputs;
        const std::span<ValueRef> slots = index_.slots_.emplace_back(total);
        std::span<ValueRef> rest = slots;
        for (const NodeRef ref : refs) {
            const auto [inputs, outputs] = countsOf(ref);
            const Node* node = index_.pointers_.emplace_back(nodes[ref - first].get());
            const IndexedNode* known = earlierEntry(ref);
            nodes_.push_back({.node = node,
                              .scope = scope,
                              .inputs = rest.first(inputs),
                              .outputs = rest.subspan(inputs, outputs),
                              .op = known ? known->op : names_->shareOp(node->op),
                              .isStandard = known ? known->isStandard : node->isStandard()});
            defineOutputs(ref, rest.subspan(inputs, outputs));
            rest = rest.subspan(inputs + outputs);
        }
        rest = slots;
        for (const NodeRef ref : refs) {
            connect(ref, rest.first(nodes_[ref].inputs.size()));
            rest = rest.subspan(nodes_[ref].inputs.size() + nodes_[ref].outputs.size());
        }
    }

    void defineOutputs(NodeRef ref, std::span<ValueRef> outputs) {
        const IndexedNode& entry = nodes_[ref];
        const IndexedNode* known = earlierEntry(ref);
        for (size_t slot = 0; slot < outputs.size(); ++slot) {
            const NameId id = known ? earlierName(known->outputs[slot]) : idOf(entry.node->outputs[slot]);
            outputs[slot] = kNone;
            if (id == kNone) continue;
            // A result's name is a view into its node, so an earlier one is as good.
            const std::string_view name =
                known ? earlier_->values_[known->outputs[slot]].name : entry.node->outputs[slot];
            // A second definition of a name is a value that nothing can read.
            const bool isTaken = names_->valueIn(entry.scope, id) != kNone;
            outputs[slot] = isTaken ? addValue(entry.scope, id, name) : define(entry.scope, id, name);
            values_[outputs[slot]].producer = ref;
        }
    }

    void connect(NodeRef ref, std::span<ValueRef> inputs) {
        const Node& node = *nodes_[ref].node;
        const ScopeRef scope = nodes_[ref].scope;
        const IndexedNode* known = earlierEntry(ref);
        for (int32_t slot = 0; slot < std::ssize(inputs); ++slot) {
            const NameId id = known ? earlierName(known->inputs[slot]) : idOf(node.inputs[slot]);
            const auto name = [&] { return std::string_view(node.inputs[slot]); };
            inputs[slot] = id == kNone ? kNone : resolve(scope, id, name);
            if (id != kNone) reads_.emplace_back(inputs[slot], Use{ref, slot});
        }
        if (!known || !known->bodies.empty()) addBodies(ref);
    }

    void addBodies(NodeRef ref) {
        const Node& node = *nodes_[ref].node;
        const ScopeRef scope = nodes_[ref].scope;
        const auto addBody = [&](const Attribute& attribute, const Graph& graph, int32_t position) {
            std::string address = formatted("{}.{}", nodeAddress(node), attribute.name);
            if (position != kNone) address += formatted(".{}", position);
            if (scope != kMainScope) address = scopes_[scope].address + "/" + address;
            const ScopeRef body = addScope(
                {&graph, scope, ref, &attribute, position, scopes_[scope].function, std::move(address)});
            nodes_[ref].bodies.push_back(body);
        };
        for (const Attribute& attribute : node.attributes) {
            if (attribute.graph) addBody(attribute, *attribute.graph, kNone);
            for (int32_t i = 0; i < std::ssize(attribute.graphs); ++i)
                addBody(attribute, *attribute.graphs[i], i);
        }
        if (nodes_[ref].bodies.empty()) return;
        std::vector<ValueRef>& captures = index_.captures_[ref];
        std::ranges::sort(captures);
        captures.erase(std::ranges::unique(captures).begin(), captures.end());
        nodes_[ref].captures = captures;
    }

    void declare(ScopeRef ref) {
        const Graph& graph = *scopes_[ref].graph;
        for (const ValueInfo& info : graph.valueInfos) {
            if (const ValueRef value = index_.lookUpOwn(ref, info.name); value != kNone)
                values_[value].stored = &info;
        }
        for (const ValueInfo& output : graph.outputs) {
            scopes_[ref].outputs.push_back(
                resolve(ref, names_->add(output.name), [&] { return std::string_view(output.name); }));
            Value& value = values_[scopes_[ref].outputs.back()];
            value.isOutput = true;
            if (value.scope == ref && output.type.isKnown()) value.stored = &output;
        }
    }

    NodeRef producerIn(ScopeRef scope, ValueRef value) const {
        return value != kNone && values_[value].scope == scope ? values_[value].producer : kNone;
    }

    void sort(ScopeRef ref) {
        const auto followsItsProducers = [&](NodeRef node) {
            const auto isReady = [&](ValueRef value) { return producerIn(ref, value) < node; };
            return std::ranges::all_of(nodes_[node].inputs, isReady) &&
                   std::ranges::all_of(nodes_[node].captures, isReady);
        };
        if (std::ranges::all_of(scopes_[ref].nodes, followsItsProducers)) {
            scopes_[ref].order = scopes_[ref].nodes;
        } else {
            sortDepthFirst(ref);
        }
    }

    // With a stack of its own, since a chain can be very long.
    void sortDepthFirst(ScopeRef ref) {
        Scope& scope = scopes_[ref];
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
                const ValueRef read = next < entry.inputs.size() ? entry.inputs[next]
                                                                 : entry.captures[next - entry.inputs.size()];
                if (producerIn(ref, read) != kNone) visit(values_[read].producer);
            }
        }
    }

    ModelIndex& index_;
    std::vector<Scope>& scopes_;
    std::vector<IndexedNode>& nodes_;
    std::vector<Value>& values_;
    NameTable* names_ = nullptr;
    const ModelIndex* earlier_ = nullptr;
    std::vector<NodeRef> shared_;  // For each node of the main graph, its number in `earlier_`.
    std::vector<std::pair<ValueRef, Use>> reads_;
};

ModelIndex::ModelIndex(ModelPtr model, const ModelIndex* earlier) : model_(std::move(model)) {
    Indexer(*this, earlier).run();
}

}  // namespace scalpel
