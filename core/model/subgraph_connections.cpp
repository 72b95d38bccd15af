#include "core/model/subgraph_connections.h"

#include <algorithm>
#include <map>

namespace scalpel {
namespace {

class Builder {
public:
    explicit Builder(const ModelIndex& index) : index_(index) {}

    std::vector<SubgraphConnection> build() {
        std::map<ScopeRef, std::vector<NodeRef>> calls;
        for (NodeRef ref = 0; ref < std::ssize(index_.nodes()); ++ref) {
            const IndexedNode& entry = index_.node(ref);
            if (entry.callee != kNone) calls[entry.callee].push_back(ref);
            if (entry.node->is("If")) addIf(ref);
            if (entry.bodies.size() != 1) continue;
            const int64_t count = std::ssize(entry.inputs);
            if (entry.node->is("Loop")) addLoop(ref, 2, count, 1);
            // At opset 8 a Scan's first input is not passed on.
            if (entry.node->is("Scan") && index_.standardOpset(entry.scope) > 8)
                addLoop(ref, 0, count - static_cast<int64_t>(scannedInputCount(*entry.node)), 0);
        }
        for (const auto& [function, callers] : calls) addCalls(function, callers);
        return std::move(connections_);
    }

private:
    void readInput(NodeRef node, int64_t slot) {
        const ValueRef value = index_.node(node).input(slot);
        if (value != kNone) connections_.back().reads.push_back({value, node, static_cast<int32_t>(slot)});
    }

    void readOutput(ScopeRef scope, int64_t position) {
        const std::vector<ValueRef>& outputs = index_.scope(scope).outputs;
        if (position >= 0 && position < std::ssize(outputs))
            connections_.back().reads.push_back(
                {outputs[position], kNone, static_cast<int32_t>(position), scope});
    }

    void give(std::span<const ValueRef> values, int64_t position) {
        if (position >= 0 && position < std::ssize(values) && values[position] != kNone)
            connections_.back().results.push_back(values[position]);
    }

    void addIf(NodeRef ref) {
        const IndexedNode& entry = index_.node(ref);
        for (int64_t i = 0; i < std::ssize(entry.outputs); ++i) {
            connections_.emplace_back();
            for (const ScopeRef branch : entry.bodies) readOutput(branch, i);
            give(entry.outputs, i);
        }
    }

    // The inputs from `first` up to `end` are carried round. The body returns `lead` values before them.
    void addLoop(NodeRef ref, int64_t first, int64_t end, int64_t lead) {
        const IndexedNode& entry = index_.node(ref);
        const ScopeRef body = entry.bodies.front();
        for (int64_t slot = first; slot < std::ssize(entry.inputs); ++slot) {
            connections_.emplace_back();
            readInput(ref, slot);
            give(index_.scope(body).inputs, slot);
            if (slot >= end) continue;
            readOutput(body, slot - first + lead);
            give(entry.outputs, slot - first);
        }
        for (int64_t i = std::max<int64_t>(end - first, 0); i < std::ssize(entry.outputs); ++i) {
            connections_.emplace_back();
            readOutput(body, i + lead);
            give(entry.outputs, i);
        }
    }

    void addCalls(ScopeRef function, std::span<const NodeRef> callers) {
        const Scope& body = index_.scope(function);
        for (int64_t i = 0; i < std::ssize(body.inputs); ++i) {
            connections_.emplace_back();
            for (const NodeRef caller : callers) readInput(caller, i);
            give(body.inputs, i);
        }
        for (int64_t i = 0; i < std::ssize(body.outputs); ++i) {
            connections_.emplace_back();
            readOutput(function, i);
            for (const NodeRef caller : callers) give(index_.node(caller).outputs, i);
        }
    }

    const ModelIndex& index_;
    std::vector<SubgraphConnection> connections_;
};

}  // namespace

std::vector<SubgraphConnection> findSubgraphConnections(const ModelIndex& index) {
    return Builder(index).build();
}

}  // namespace scalpel
