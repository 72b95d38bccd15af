#include "core/rewrite/imports.h"

#include <algorithm>
#include <set>

namespace scalpel {
namespace {

// For a model that has no standard operator anywhere.
constexpr int64_t kUsualOpset = 17;

std::set<std::string_view> domainsInUse(const ModelIndex& index) {
    std::set<std::string_view> domains;
    for (const IndexedNode& entry : index.nodes()) domains.insert(entry.node->domain);
    for (const Function& function : index.model()->functions) domains.insert(function.domain);
    return domains;
}

void dropImports(Draft& draft, const std::function<bool(std::string_view)>& mayGo) {
    draft.commit();
    const std::set<std::string_view> present = domainsInUse(draft.index());
    const auto goes = [&](const Opset& opset) {
        return !isStandardDomain(opset.domain) && !present.contains(opset.domain) && mayGo(opset.domain);
    };
    const Model& model = *draft.index().model();
    if (!model.training.empty() || std::ranges::none_of(model.opsets, goes)) return;
    std::erase_if(draft.model().opsets, goes);
    for (Function& function : draft.model().functions) std::erase_if(function.opsets, goes);
    draft.commit();
}

}  // namespace

int64_t standardOpsetFor(const ModelIndex& index, ScopeRef scope) {
    if (const int64_t version = index.standardOpset(scope); version > 0) return version;
    if (const int64_t version = index.standardOpset(kMainScope); version > 0) return version;
    for (const Function& function : index.model()->functions) {
        if (const int64_t version = opsetVersion(function.opsets, ""); version > 0) return version;
    }
    return kUsualOpset;
}

void importOpset(Draft& draft, ScopeRef scope, const Opset& opset) {
    const ModelIndex& index = draft.index();
    if (opsetVersion(index.opsets(scope), opset.domain) > 0) return;
    const Function* function = index.scope(scope).function;
    Model& model = draft.model();
    std::vector<Opset>& opsets =
        function ? model.functions[function - index.model()->functions.data()].opsets : model.opsets;
    if (opsetVersion(opsets, opset.domain) == 0) opsets.push_back(opset);
}

void dropOrphanedImports(Draft& draft, const ModelIndex& before) {
    const std::set<std::string_view> earlier = domainsInUse(before);
    dropImports(draft, [&](std::string_view domain) { return earlier.contains(domain); });
}

void dropUnusedImports(Draft& draft) {
    dropImports(draft, [](std::string_view /*domain*/) { return true; });
}

}  // namespace scalpel
