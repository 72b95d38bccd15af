#include "core/edit/compose/reconcile.h"

#include <algorithm>

#include "core/analysis/catalogue.h"
#include "core/base/text.h"
#include "core/edit/inputs/dimensions.h"
#include "core/edit/opset/opset.h"
#include "core/io/encode.h"
#include "core/rewrite/rewire.h"

namespace scalpel {
namespace {

using Names = std::unordered_set<std::string>;

std::string unusedName(const std::string& wanted, Names& taken) {
    std::string name = wanted;
    for (int number = 1; !taken.insert(name).second; ++number) name = formatted("{}_{}", wanted, number);
    return name;
}

// For the guest's names that the host has too. In order, so that a replay gives the same.
Renames avoidClashes(Names taken, const std::set<std::string>& own, const std::string& prefix) {
    StringList clashing;
    for (const std::string& name : own) {
        if (!taken.insert(name).second) clashing.push_back(name);
    }
    Renames renames;
    for (const std::string& name : clashing)
        renames[name] = unusedName(formatted("{}_{}", prefix, name), taken);
    return renames;
}

// In the main graph and its subgraphs. A function's names are its own.
std::set<std::string> tensorNames(const ModelIndex& index) {
    std::set<std::string> names;
    for (const Scope& scope : index.scopes()) {
        if (scope.function) continue;
        for (const ValueRef value : scope.values) names.emplace(index.value(value).name);
        for (const ValueInfo& info : scope.graph->valueInfos) names.insert(info.name);
    }
    return names;
}

// All or none, so that the guest's layers stay together, and apart from the host's.
void separateNodeNames(const ModelIndex& host, const Guest& guest) {
    const ModelIndex& index = guest.draft.index();
    const std::vector<NodeRef>& nodes = index.scope(kMainScope).nodes;
    Names taken;
    for (const NodeRef node : host.scope(kMainScope).nodes) taken.insert(host.node(node).node->name);
    taken.erase("");
    if (std::ranges::none_of(nodes,
                             [&](NodeRef node) { return taken.contains(index.node(node).node->name); }))
        return;
    for (const NodeRef node : nodes) {
        const std::string& name = index.node(node).node->name;
        if (name.empty()) continue;
        guest.draft.node(node).name =
            unusedName(formatted("/{}{}{}", guest.prefix, name.starts_with('/') ? "" : "/", name), taken);
    }
}

// A call of a function means the same at any version. Of a custom operator, that is not known.
bool meansTheSameAt(const ModelIndex& index, const std::string& domain, int64_t version) {
    const std::vector<Opset> other = {{domain, version}};
    return std::ranges::all_of(index.nodes(), [&](const IndexedNode& entry) {
        if (entry.node->domain != domain || entry.callee != kNone) return true;
        if (opsetVersion(index.opsets(entry.scope), domain) == version) return true;
        const int64_t since = lookUpOperator(*entry.node, index.opsets(entry.scope))->since;
        return since > 0 && since == lookUpOperator(*entry.node, other)->since;
    });
}

void reconcileDomain(Draft& host, Draft& guest, const std::string& domain, int64_t ours, int64_t theirs) {
    for (const int64_t version : {std::max(ours, theirs), std::min(ours, theirs)}) {
        Draft& other = version == ours ? guest : host;
        if (meansTheSameAt(other.index(), domain, version)) return setOpsetVersion(other, domain, version);
    }
    fail(
        "The models import the domain {} at opsets {} and {}, between which their operators may differ. If "
        "they do not, first give both the same, as in --opset {}:{}.",
        quote(domain), ours, theirs, printable(domain), std::max(ours, theirs));
}

bool calls(const Node& node, const Function& function) {
    return node.domain == function.domain && node.op == function.name && node.overload == function.overload;
}

bool isCustomOperatorIn(const ModelIndex& index, const Function& function) {
    return std::ranges::any_of(index.nodes(), [&](const IndexedNode& entry) {
        return entry.callee == kNone && calls(*entry.node, function);
    });
}

std::string bytesOf(const Function& function) {
    return encodeModel({.graph = std::make_shared<Graph>(), .functions = {function}}).flatten();
}

}  // namespace

bool isNamesake(const Function& a, const Function& b) {
    return a.domain == b.domain && a.name == b.name && a.overload == b.overload;
}

void reconcileVersions(Draft& host, const Guest& guest) {
    for (const Opset& opset : std::vector(guest.draft.index().model()->opsets)) {
        const int64_t ours = opsetVersion(host.index().model()->opsets, opset.domain);
        if (ours == 0 || ours == opset.version) continue;
        if (!isStandardDomain(opset.domain)) {
            reconcileDomain(host, guest.draft, opset.domain, ours, opset.version);
            continue;
        }
        const Result<void> raised = attempt(
            [&] { requireOpset(ours < opset.version ? host : guest.draft, std::max(ours, opset.version)); });
        host.progress().throwIfCancelled();
        if (!raised)
            fail("The models have opsets {} and {}, and the lower cannot be raised. {}", ours, opset.version,
                 raised.error().message);
    }
    const int64_t irVersion =
        std::max(host.index().model()->irVersion, guest.draft.index().model()->irVersion);
    for (Draft* draft : {&host, &guest.draft}) raiseIrVersion(*draft, irVersion, "the other model");
}

void reconcileFunctions(Draft& host, const Guest& guest) {
    const ModelIndex& index = guest.draft.index();
    const std::vector<Function>& ours = host.index().model()->functions;
    const std::vector<Function>& theirs = index.model()->functions;
    Names taken;
    for (const ModelIndex* side : {&host.index(), &index}) {
        const ModelIndex& other = side == &index ? host.index() : index;
        for (const Function& function : side->model()->functions) {
            taken.insert(function.name);
            if (isCustomOperatorIn(other, function))
                fail("{} is a function in one model, and a custom operator in the other.",
                     quote(function.name));
        }
    }
    const auto namesakeOf = [&](const Function& function) {
        return std::ranges::find_if(ours, [&](const Function& other) { return isNamesake(function, other); });
    };
    // One that reads the same may call one that does not, so either all are shared or none is.
    if (std::ranges::all_of(theirs, [&](const Function& function) {
            return namesakeOf(function) == ours.end() || bytesOf(*namesakeOf(function)) == bytesOf(function);
        }))
        return;
    for (size_t i = 0; i < theirs.size(); ++i) {
        if (namesakeOf(theirs[i]) == ours.end()) continue;
        const std::string name = unusedName(formatted("{}_{}", guest.prefix, theirs[i].name), taken);
        guest.draft.model().functions[i].name = name;
        for (NodeRef node = 0; node < std::ssize(index.nodes()); ++node) {
            if (calls(*index.node(node).node, theirs[i])) guest.draft.node(node).op = name;
        }
    }
    guest.draft.commit();
}

Renames separateNames(const ModelIndex& host, const Guest& guest) {
    const ModelIndex& index = guest.draft.index();
    const Renames renames =
        avoidClashes({std::from_range, tensorNames(host)}, tensorNames(index), guest.prefix);
    for (const Scope& scope : index.scopes()) {
        for (const ValueRef value : scope.function ? std::span<const ValueRef>() : scope.values) {
            const auto found = renames.find(std::string(index.value(value).name));
            if (found != renames.end()) renameValue(guest.draft, value, found->second);
        }
    }
    // What the guest still says about a tensor that is gone must not stick to one of the host's.
    std::erase_if(guest.draft.graph(kMainScope).valueInfos,
                  [&](const ValueInfo& info) { return renames.contains(info.name); });
    separateNodeNames(host, guest);
    guest.draft.commit();
    return renames;
}

Renames separateDimensions(const ModelIndex& host, const Guest& guest) {
    const Renames renames = avoidClashes({std::from_range, declaredSymbols(host)},
                                         declaredSymbols(guest.draft.index()), guest.prefix);
    for (const auto& [symbol, name] : renames) replaceSymbol(guest.draft, symbol, {.symbol = name});
    guest.draft.commit();
    return renames;
}

}  // namespace scalpel
