#include <algorithm>
#include <ranges>

#include "core/base/format.h"
#include "core/display/layers/modules.h"

// Modules that are numbered alike become a stack, if their structure bears that out.

namespace scalpel {
namespace {

constexpr size_t kFewestMembers = 3;

// Equal for modules with the same operators and weights on their data, in any order. An optimiser leaves the
// bookkeeping that all layers share in the first, so that does not count.
size_t signatureOf(const ModuleTree& tree, const NamedModules& named, std::span<const NodeRef> nodes) {
    size_t sum = 0;
    for (const NodeRef node : nodes) {
        if (tree.parts[node] != Part::Data) continue;
        size_t hash = std::hash<std::string_view>()(tree.index.node(node).op);
        for (const ValueRef input : tree.index.node(node).inputs) {
            // Most Constants are small, and reading each of them is what would take the time.
            const NodeRef maker = input == kNone ? kNone : tree.index.value(input).producer;
            if (maker != kNone && tree.index.node(maker).is("Constant") && !named.isMatrix[maker]) continue;
            const TensorPtr weight = weightAt(tree.index, input);
            if (!weight || weight->dims.size() < 2) continue;
            for (const int64_t dim : weight->dims) hash = (hash ^ hash >> 29) * 1'000'003 + dim;
        }
        sum += hash;
    }
    return sum;
}

// The other nodes that lie on a path from one member to another. Left outside, they would make a cycle.
std::vector<NodeRef> findNodesBetween(const ModuleTree& tree, int parent, const std::set<int>& members,
                                      int first, int last) {
    const std::span<const NodeRef> nodes = std::span(tree.scope.order).subspan(first, last - first + 1);
    std::vector<bool> isMember(nodes.size());
    std::vector<bool> follows(nodes.size());
    std::vector<bool> leads(nodes.size());
    const auto forEachEarlier = [&](size_t at, const auto& visit) {
        tree.forEachProducer(nodes[at], [&](NodeRef producer) {
            if (tree.positions[producer] >= first && tree.positions[producer] <= last)
                visit(tree.positions[producer] - first);
        });
    };
    std::vector<std::optional<bool>> isInMember(tree.modules.size());
    bool leavesMembers = false;
    for (size_t at = 0; at < nodes.size(); ++at) {
        std::optional<bool>& known = isInMember[tree.homes[nodes[at]]];
        if (!known) known = members.contains(tree.childHolding(parent, nodes[at]));
        isMember[at] = *known;
        follows[at] = isMember[at] && tree.parts[nodes[at]] != Part::Hidden;
        if (!follows[at])
            forEachEarlier(at, [&](size_t earlier) { follows[at] = follows[at] || follows[earlier]; });
        leavesMembers |= follows[at] && !isMember[at];
    }
    if (!leavesMembers) return {};
    std::vector<NodeRef> between;
    for (size_t at = nodes.size(); at-- > 0;) {
        if (isMember[at] || leads[at]) forEachEarlier(at, [&](size_t earlier) { leads[earlier] = true; });
        if (!isMember[at] && leads[at] && follows[at]) between.push_back(nodes[at]);
    }
    return between;
}

void tryStacking(ModuleTree& tree, const NamedModules& named, const Groups<NodeRef>& contents, int parent,
                 const std::string& stem, const std::set<int>& members) {
    std::map<int, size_t> signatures;
    std::map<size_t, size_t> counts;
    int first = INT32_MAX;
    int last = 0;
    for (const int member : members) {
        ++counts[signatures[member] = signatureOf(tree, named, contents[member])];
        first = std::min(first, tree.positions[contents[member].front()]);
        last = std::max(last, tree.positions[contents[member].back()]);
    }
    const auto [usual, count] =
        *std::ranges::max_element(counts, {}, &std::pair<const size_t, size_t>::second);
    // Blocks have the same operators anyway, and those of a convolutional network grow wider as they go.
    const bool hasUsualWeights = count * 2 > members.size();
    if (!hasUsualWeights && tree.modules[*members.begin()].kind != Module::Kind::Block) return;
    const std::vector<NodeRef> between = findNodesBetween(tree, parent, members, first, last);
    if (std::ranges::any_of(between, [&](NodeRef node) { return tree.homes[node] != parent; })) return;

    const std::string name = stem.empty() ? tree.modules[parent].name : stem;
    const int stack = tree.add({.name = formatted("{} × {}", name.empty() ? "layers" : name, members.size()),
                                .type = hasUsualWeights ? "" : "weights of several shapes",
                                .parent = parent,
                                .kind = Module::Kind::Stack,
                                .oddMembers = hasUsualWeights ? members.size() - count : 0});
    for (const NodeRef node : between) tree.homes[node] = stack;
    for (const int member : members) {
        tree.modules[member].parent = stack;
        if (!hasUsualWeights) continue;
        tree.modules[member].isOdd = signatures[member] != usual;
        if (!tree.modules[member].isOdd) tree.modules[stack].type = tree.modules[member].type;
    }
}

}  // namespace

void addStacks(ModuleTree& tree, const NamedModules& named) {
    const Groups<NodeRef> contents = tree.contents();
    std::map<std::pair<int, std::string>, std::set<int>> numbered;
    for (int module = kRoot + 1; module < std::ssize(contents); ++module) {
        const std::string& name = tree.modules[module].name;
        const size_t digits = name.find_last_not_of("0123456789") + 1;
        if (digits == name.size() || contents[module].size() < 2) continue;
        const std::string stem = name.substr(0, digits);
        numbered[{tree.modules[module].parent, stem.substr(0, stem.find_last_not_of("._") + 1)}].insert(
            module);
    }
    for (const auto& [place, members] : numbered) {
        if (members.size() >= kFewestMembers)
            tryStacking(tree, named, contents, place.first, place.second, members);
    }
}

}  // namespace scalpel
