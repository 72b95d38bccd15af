#include "core/edit/opset/opset.h"

#include <algorithm>
#include <numeric>

#include "core/analysis/catalogue.h"
#include "core/analysis/validity.h"
#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/new_parts.h"
#include "core/edit/opset/node_converter.h"
#include "core/edit/pass_report.h"
#include "core/rewrite/imports.h"
#include "core/rewrite/unused.h"
#include "core/runtime/runtime_types.h"

namespace scalpel {
namespace {

struct Opsets {
    StringList opsets;
};

Arguments suggestPresentOpset(const Snapshot& snapshot, std::span<const ValueRef> /*selected*/) {
    return {{"opsets", {std::to_string(snapshot.index().standardOpset(kMainScope))}}};
}

int64_t irVersionFor(int64_t opset) {
    // The first opset of IR version 4, 5, 6 and so on.
    constexpr std::array kFirstOpsets = {9, 10, 11, 12, 15, 19, 21, 23, 24, 25};
    return 3 + (std::ranges::upper_bound(kFirstOpsets, opset) - kFirstOpsets.begin());
}

// Returns what had to be decomposed.
OperatorCounts convertNodes(Draft& draft, CertainShapes& shapes, int64_t target) {
    NodeConverter converter(draft, shapes.now());
    std::vector<NodeRef> nodes(draft.index().nodes().size());
    std::ranges::iota(nodes, 0);
    converter.forEach(nodes, formatted("converted to opset {}", target),
                      [&](NodeRef node) { converter.convert(node, target); });
    setOpsetVersion(draft, "", target);
    return converter.decomposed();
}

void setOpsets(Draft& draft, const Opsets& settings) {
    const ModelPtr before = draft.index().model();
    for (const std::string& word : settings.opsets) {
        const size_t separator = word.find_last_of(":=");
        const std::string domain = separator == std::string::npos ? "" : word.substr(0, separator);
        const int64_t version = parseInteger(word.substr(separator + 1)).value_or(0);
        if (version < 1) fail("{} is not an opset. Write it like 17, or like com.microsoft:1.", quote(word));
        if (opsetVersion(draft.index().model()->opsets, domain) == version) {
            draft.report.notes.push_back(formatted("The opset is {} already.", printable(word)));
        } else if (isStandardDomain(domain)) {
            convertOpset(draft, version);
        } else {
            setOpsetVersion(draft, domain, version);
            draft.report.notes.push_back(formatted(
                "The domain {} is now at opset {}. Its nodes are as they were.", quote(domain), version));
        }
    }
    Workers& workers = draft.snapshot()->workers();
    if (const auto complaint = findNewInvalidity(*draft.index().model(), *before, workers, draft.progress()))
        fail("The model would not be valid at that opset: {}", *complaint);
}

}  // namespace

void raiseIrVersion(Draft& draft, int64_t wanted, std::string_view cause) {
    const ModelIndex& index = draft.index();
    if (index.model()->irVersion >= wanted) return;
    draft.model().irVersion = wanted;
    draft.report.notes.push_back(formatted("The IR version is now {}, which {} needs.", wanted, cause));
    // From IR version 4 on, being an input too would let the caller override a weight.
    for (ScopeRef scope = 0; index.model()->irVersion < 4 && scope < std::ssize(index.scopes()); ++scope) {
        std::erase_if(draft.graph(scope).inputs, [&](const ValueInfo& input) {
            return index.value(index.lookUp(scope, input.name)).initializer;
        });
    }
    draft.commit();
}

void setOpsetVersion(Draft& draft, const std::string& domain, int64_t version) {
    const auto update = [&](std::vector<Opset>& opsets) {
        for (Opset& opset : opsets) {
            if (opset.domain == domain || (isStandardDomain(opset.domain) && isStandardDomain(domain)))
                opset.version = version;
        }
    };
    Model& model = draft.model();
    if (opsetVersion(model.opsets, domain) == 0) model.opsets.push_back({domain});
    update(model.opsets);
    for (Function& function : model.functions) update(function.opsets);
    draft.commit();
}

void requireOpset(Draft& draft, int64_t lowest) {
    if (standardOpsetFor(draft.index(), kMainScope) < lowest) convertOpset(draft, lowest);
}

void convertOpset(Draft& draft, int64_t target) {
    if (target > newestStandardOpset())
        fail("There is no opset {}: the newest is {}.", target, newestStandardOpset());
    const SnapshotPtr before = draft.snapshot();
    if (!before->model()->training.empty())
        fail("The opset of a model with training information cannot be converted.");
    // First, so that subgraphs can take the new constants as initializers.
    raiseIrVersion(draft, irVersionFor(target), "that opset");
    CertainShapes shapes(draft);
    const OperatorCounts decomposed = convertNodes(draft, shapes, target);
    removeOrphans(draft, before->index());
    if (!decomposed.empty()) {
        shareNewParts(draft, shapes, before->index());
        foldNewNodes(draft, before->index());
    }
    reportChange(draft, formatted("Converted to opset {}", target), before->index());
    if (!decomposed.empty())
        draft.report.notes.push_back(formatted("Decomposed what it lacks: {}.", listCounts(decomposed)));
    if (target > kNewestRuntimeOpset) {
        draft.report.warnings.push_back(formatted(
            "The bundled ONNX Runtime runs opsets up to {}, so it cannot run or verify a model of opset {}.",
            kNewestRuntimeOpset, target));
    }
}

Function convertedFunction(const Function& function, int64_t target, Workers& workers,
                           const Progress& progress) {
    const int64_t source = opsetVersion(function.opsets, "");
    if (source == 0 || source == target) return function;
    const auto alone = std::make_shared<Model>(Model{.irVersion = irVersionFor(target),
                                                     .opsets = function.opsets,
                                                     .graph = std::make_shared<Graph>(),
                                                     .functions = {function}});
    Draft draft(std::make_shared<Snapshot>(alone, workers), progress);
    CertainShapes shapes(draft);
    convertNodes(draft, shapes, target);
    removeOrphanedConstants(draft, ModelIndex(alone));
    return draft.index().model()->functions.front();
}

EditKind opsetEdit() {
    return Declaration<Opsets>(
               {.id = "opset",
                .title = "Convert opset",
                .help = "Convert the model to another opset, or import one for another domain",
                .reach = Reach::Pass})
        .list(&Opsets::opsets,
              {"opsets", "The opset to convert to, or that of another domain", "[DOMAIN:]N", "--opset"})
        .menu({.suggest = suggestPresentOpset})
        .appliedBy(setOpsets);
}

}  // namespace scalpel
