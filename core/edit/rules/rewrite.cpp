#include <algorithm>
#include <utility>

#include "core/analysis/catalogue.h"
#include "core/analysis/validity.h"
#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/opset/opset.h"
#include "core/edit/pass_report.h"
#include "core/edit/rules/matches.h"
#include "core/model/address.h"
#include "core/rewrite/imports.h"
#include "core/rewrite/instantiate.h"
#include "core/rewrite/rewire.h"
#include "core/rewrite/splice.h"
#include "core/rewrite/unused.h"

namespace scalpel {
namespace {

constexpr int64_t kFirstIrWithFunctions = 8;

struct Rewriting {
    std::string file;
    StringList lines;
};

// A recipe holds the rules themselves, so that it does not depend on the file.
void recordRules(Arguments& arguments) {
    if (!arguments.has("file")) return;
    if (arguments.has("rules")) fail("The rules come from a file, or are written out, but not both.");
    std::string text = readRules(arguments.word("file"));
    std::erase(text, '\r');
    arguments.set("rules", split(text, '\n'));
    arguments.erase("file");
}

int64_t opsetNeededBy(const Function& function) {
    int64_t needed = 0;
    for (const NodePtr& node : function.body->nodes) {
        if (node->isStandard()) needed = std::max(needed, firstOpsetWith(node->op));
    }
    return needed;
}

Opset opsetOf(const Node& node, const Function& function) {
    return {node.domain, std::max<int64_t>(opsetVersion(function.opsets, node.domain), 1)};
}

// Those that `caller` calls, directly or not.
void addHelpers(Draft& draft, const Function& caller, std::vector<RuleFunction> helpers) {
    for (const NodePtr& node : caller.body->nodes) {
        const auto isCalled = [&](const Function& function) {
            return function.domain == node->domain && function.name == node->op;
        };
        const auto found = std::ranges::find_if(helpers, isCalled, &RuleFunction::function);
        if (found == helpers.end()) continue;
        const RuleFunction helper = std::move(*found);
        helpers.erase(found);
        raiseIrVersion(draft, kFirstIrWithFunctions, "a function");
        if (std::ranges::any_of(draft.index().model()->functions, isCalled)) continue;
        helper.blame([&] {
            draft.model().functions.push_back(
                atOpsetOf(*draft.snapshot(), helper.function, draft.progress()));
        });
        importOpset(draft, kMainScope, opsetOf(*node, caller));
        draft.commit();
        addHelpers(draft, helper.function, helpers);
    }
}

// Nothing else could tell what a custom operator gives.
void declareResult(Draft& draft, ValueRef result) {
    const Value& value = draft.index().value(result);
    const Type type = draft.shapes().type(result);
    if (type.isKnown() && !value.stored && !draft.index().scope(value.scope).function)
        draft.graph(value.scope).valueInfos.push_back({std::string(value.name), type});
}

void forgetInnerTypes(Draft& draft, const RuleMatch& match) {
    const ModelIndex& index = draft.index();
    for (const NodeRef node : match.removed) {
        for (const ValueRef inner : index.node(node).outputs) {
            if (inner == kNone || !index.value(inner).stored || std::ranges::contains(match.outputs, inner))
                continue;
            std::erase_if(draft.graph(index.value(inner).scope).valueInfos,
                          [&](const ValueInfo& info) { return info.name == index.value(inner).name; });
        }
    }
}

void replaceMatch(Draft& draft, const RuleMatch& match, const Function& replacement) {
    const ModelIndex& index = draft.index();
    const IndexedNode& last = index.node(match.removed.back());
    Node call{.attributes = match.attributes};
    for (const ValueRef input : match.inputs) call.inputs.emplace_back(index.value(input).name);
    for (const ValueRef output : match.outputs) call.outputs.emplace_back(index.value(output).name);
    const auto freshName = [&](const std::string& name) {
        return draft.freshName(formatted("{}_{}", call.outputs.front(), name));
    };
    std::vector<Node> nodes = instantiate(replacement, call, freshName);
    nodes.back().id = last.node->id;

    Fragment fragment;
    bool hasCustomOperator = false;
    for (Node& node : nodes) {
        // With the old node's path and metadata, it is shown in the same layer.
        node.name =
            last.node->name.empty() ? "" : draft.freshName(formatted("{}_{}", last.node->name, node.op));
        node.other = last.node->other;
        hasCustomOperator |= !node.isStandard();
        for (const ScopeRef scope : {last.scope, kMainScope}) {
            if (!node.isStandard()) importOpset(draft, scope, opsetOf(node, replacement));
        }
        if (node.isStandard()) importOpset(draft, last.scope, {"", standardOpsetFor(index, last.scope)});
        fragment.parts.emplace_back(std::move(node));
    }
    for (const ValueRef output : hasCustomOperator ? match.outputs : std::vector<ValueRef>())
        declareResult(draft, output);
    forgetInnerTypes(draft, match);
    splice(draft, match.removed, std::move(fragment));
}

bool contradict(const Type& a, const Type& b) {
    const auto mayBeEqual = [](const Dim& x, const Dim& y) {
        return !x.value || !y.value || x.value == y.value;
    };
    const bool differInShape = a.shape && b.shape && !std::ranges::equal(*a.shape, *b.shape, mayBeEqual);
    return a.isKnown() && b.isKnown() &&
           (a.element != b.element || a.wrappers != b.wrappers || differInShape);
}

void requireFit(const Draft& draft, const Snapshot& before, std::span<const RuleMatch> matches) {
    const std::vector<ValueRef> later = matchValues(before.index(), draft.index());
    for (const RuleMatch& match : matches) {
        for (const ValueRef output : match.outputs) {
            if (later[output] == kNone) continue;
            const Type old = before.shapes(draft.progress()).type(output);
            const Type made = draft.shapes().type(later[output]);
            if (!contradict(old, made)) continue;
            fail("it gives {} for {}, which is {}", toString(made), quote(before.index().value(output).name),
                 toString(old));
        }
    }
}

void requireStillValid(const Draft& draft, const Snapshot& before) {
    const auto complaint =
        findNewInvalidity(*draft.index().model(), *before.model(), before.workers(), draft.progress());
    if (complaint) fail("it does not fit this model. {}", trim(*complaint));
}

// Returns the number of matches.
size_t applyRule(Draft& draft, const UserRule& rule, const std::vector<RuleFunction>& helpers) {
    std::vector<RuleMatch> matches;
    const auto search = [&] {
        rule.find.blame(
            [&] { matches = findMatches(*draft.snapshot(), rule.find.function, draft.progress()); });
    };
    search();
    if (matches.empty()) return 0;
    const SnapshotPtr searched = draft.snapshot();
    requireOpset(draft, opsetNeededBy(rule.replace.function));
    addHelpers(draft, rule.replace.function, helpers);
    if (draft.snapshot() != searched) search();
    // A helper's body is often the very pattern, and must not come to call itself.
    std::erase_if(matches, [&](const RuleMatch& match) {
        const Function* around = draft.index().scope(draft.index().node(match.nodes.front()).scope).function;
        return around && std::ranges::any_of(helpers, [&](const RuleFunction& helper) {
                   return helper.function.domain == around->domain && helper.function.name == around->name;
               });
    });

    const SnapshotPtr before = draft.snapshot();
    rule.replace.blame([&] {
        const Function replacement = atOpsetOf(*before, rule.replace.function, draft.progress());
        for (const RuleMatch& match : matches) replaceMatch(draft, match, replacement);
        restoreOrder(draft, before->index());
        removeOrphans(draft, before->index());
        requireFit(draft, *before, matches);
        requireStillValid(draft, *searched);
    });
    return matches.size();
}

void rewrite(Draft& draft, const Rewriting& settings) {
    if (settings.lines.empty()) fail("The rules are missing: give a file, or write them out.");
    const RuleSet set = parseRules(join(settings.lines, "\n"));
    const SnapshotPtr before = draft.snapshot();
    for (const RuleFunction& helper : set.helpers) {
        const auto isNamesake = [&](const Function& function) {
            return function.domain == helper.function.domain && function.name == helper.function.name;
        };
        helper.blame([&] {
            if (std::ranges::any_of(before->model()->functions, isNamesake))
                fail("the model has a function of that name already");
        });
    }
    OperatorCounts counts;
    for (const UserRule& rule : set.rules) {
        const std::string& name = rule.find.function.name;
        if (const size_t count = applyRule(draft, rule, set.helpers)) {
            counts[name] = count;
        } else {
            draft.skip(formatted("The rule {} in line {} matches nothing.", quote(name), rule.find.line));
        }
    }
    if (counts.empty()) return;
    dropOrphanedImports(draft, before->index());
    draft.title = formatted("Replace {}", listCounts(counts));
    const StringList conversionNotes = std::exchange(draft.report.notes, {});
    reportChange(draft, formatted("Replaced {}", listCounts(counts)), before->index());
    draft.report.notes.append_range(conversionNotes);
}

}  // namespace

EditKind rewriteEdit() {
    return Declaration<Rewriting>({.id = "rewrite",
                                   .title = "Apply rules",
                                   .help = "Replace every match of your own patterns",
                                   .record = recordRules})
        .file(&Rewriting::file, {"file", "Apply the rules in this file", "RULES.onnxtxt", "--rewrite"})
        .list(&Rewriting::lines, {.key = "rules",
                                  .help = "The rules' text, line by line. Scalpel writes this key",
                                  .isRecorded = true})
        .menu({.section = Section::Passes})
        .appliedBy(rewrite);
}

}  // namespace scalpel
