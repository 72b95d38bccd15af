#include "core/edit/decompose/decompose.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/decompose/decompositions.h"
#include "core/edit/new_parts.h"
#include "core/edit/opset/node_converter.h"
#include "core/model/selectors.h"
#include "core/rewrite/imports.h"
#include "core/rewrite/unused.h"

namespace scalpel {
namespace {

// No operator is defined by itself, so the rounds end long before.
constexpr int kMostRounds = 16;

struct Decomposing {
    StringList operators;
};

// "Gelu" means ONNX Runtime's too, and "com.microsoft" all of its operators.
bool isMeantBy(std::string_view word, std::string_view name) {
    if (word == kMicrosoftDomain || word == formatted("{}.*", kMicrosoftDomain))
        return isRuntimeOperator(name);
    return matchesPattern(word, name) || matchesPattern(word, name.substr(name.rfind('.') + 1));
}

std::set<std::string> chooseOperators(const StringList& words) {
    const StringList known = opset::decomposableOperators();
    std::set<std::string> chosen;
    for (std::string word : words) {
        if (word.starts_with(kOperatorSelector)) word.erase(0, kOperatorSelector.size());
        std::ranges::replace(word, ':', '.');
        const auto isMeant = [&](const std::string& name) { return isMeantBy(word, name); };
        std::ranges::copy_if(known, std::inserter(chosen, chosen.end()), isMeant);
        if (std::ranges::any_of(known, isMeant)) continue;
        std::vector<std::string_view> names;
        for (const std::string_view name : known) names.push_back(name.substr(name.rfind('.') + 1));
        fail("{} is not an operator that can be decomposed.{}", quote(word), suggestNearest(word, names));
    }
    return chosen;
}

// A function of the model may have the name of such an operator.
std::vector<NodeRef> findNodes(const ModelIndex& index, const std::function<bool(const Node&)>& isWanted) {
    std::vector<NodeRef> nodes;
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        if (index.node(ref).callee == kNone && isWanted(*index.node(ref).node)) nodes.push_back(ref);
    }
    return nodes;
}

void decompose(Draft& draft, const Decomposing& settings) {
    const SnapshotPtr before = draft.snapshot();
    const std::set<std::string> chosen = chooseOperators(settings.operators);
    const auto isChosen = [&](const Node& node) { return chosen.contains(opset::qualifiedName(node)); };
    CertainShapes shapes(draft);
    OperatorCounts counts;
    for (int round = 0; round < kMostRounds; ++round) {
        const std::vector<NodeRef> nodes = findNodes(draft.index(), isChosen);
        if (nodes.empty()) break;
        NodeConverter converter(draft, shapes.now());
        converter.forEach(nodes, "decomposed", [&](NodeRef node) { converter.decompose(node); });
        if (round == 0) counts = converter.decomposed();
        draft.commit();
    }
    if (counts.empty()) {
        draft.report.notes.push_back(formatted("There is nothing to decompose: the model has no {}.",
                                               quoteSome(settings.operators, 8)));
        return;
    }
    removeOrphans(draft, before->index());
    shareNewParts(draft, shapes, before->index());
    foldNewNodes(draft, before->index());
    // ONNX Runtime's optimiser imports all the domains that it knows, and other runtimes refuse them.
    if (std::ranges::any_of(counts | std::views::keys, isRuntimeOperator)) dropUnusedImports(draft);
    if (counts.size() == 1) draft.title = formatted("Decompose {}", printable(counts.begin()->first));
    reportChange(draft, formatted("Decomposed {}", listCounts(counts)), before->index());
}

}  // namespace

bool isRuntimeOperator(std::string_view name) {
    return name.starts_with(kMicrosoftDomain) || name == "SimplifiedLayerNormalization";
}

OperatorCounts countDecomposable(const ModelIndex& index) {
    OperatorCounts counts;
    for (const NodeRef node : findNodes(index, opset::canDecompose))
        ++counts[opset::qualifiedName(*index.node(node).node)];
    return counts;
}

EditKind decomposeEdit() {
    return Declaration<Decomposing>({.id = "decompose",
                                     .title = "Decompose",
                                     .help = "Spell operators out with simpler ones, which more targets take",
                                     .reach = Reach::Pass})
        .list(&Decomposing::operators,
              {.key = "operators",
               .help = "Spell these operators out; com.microsoft stands for all of ONNX Runtime's",
               .placeholder = "OP",
               .isRequired = true})
        .menu({.hasOwnForm = true})
        .appliedBy(decompose);
}

}  // namespace scalpel
