#include <iostream>

#include "app/command.h"
#include "app/json.h"
#include "core/base/text.h"
#include "core/edit/decompose/decompose.h"
#include "core/edit/fuse/fuse.h"
#include "core/edit/node_address.h"
#include "core/edit/rules/matches.h"
#include "core/edit/rules/rule_writer.h"

namespace scalpel {
namespace {

int listOperators(const Invocation& invocation, const SnapshotPtr& snapshot) {
    const int64_t opset = snapshot->index().standardOpset(kMainScope);
    Json json = {{"fuse", Json::array()}, {"decompose", Json::array()}};
    std::string fusable;
    for (const FusionCount& found : countFusions(snapshot, {})) {
        if (found.count == 0) continue;
        json["fuse"].push_back({{"op", found.op}, {"count", found.count}, {"opset", found.opset}});
        fusable += formatted("{:>7}  {}{}\n", formatCount(found.count), found.op,
                             found.opset > opset ? formatted(" (needs opset {})", found.opset) : "");
    }
    std::string decomposable;
    for (const auto& [op, count] : countDecomposable(snapshot->index())) {
        json["decompose"].push_back({{"op", op}, {"count", count}});
        decomposable += formatted("{:>7}  {}\n", formatCount(count), op);
    }
    const std::string text =
        (fusable.empty() ? "Nothing can be fused.\n" : "Can be fused:\n" + fusable) +
        (decomposable.empty() ? "Nothing can be decomposed.\n" : "Can be decomposed:\n" + decomposable);
    std::cout << (invocation.has("--json") ? toText(json) : text);
    return 0;
}

int listMatches(const Invocation& invocation, const Snapshot& snapshot,
                std::span<const RuleFunction> patterns) {
    Json list = Json::array();
    std::string text;
    for (const RuleFunction& pattern : patterns) {
        std::vector<RuleMatch> matches;
        pattern.blame([&] { matches = findMatches(snapshot, pattern.function, {}); });
        for (const RuleMatch& match : matches) {
            StringList nodes;
            for (const NodeRef node : match.nodes) nodes.push_back(addressOfNode(snapshot.index(), node));
            list.push_back({{"rule", pattern.function.name}, {"nodes", nodes}});
            text += formatted("{}  {}\n", printable(pattern.function.name),
                              describeSpan(snapshot.index(), match));
        }
    }
    text += countedMatches(list.size()) + ".\n";
    std::cout << (invocation.has("--json") ? toText({{"matches", list}}) : text);
    return list.empty() ? 1 : 0;
}

void saveRule(const Invocation& invocation, const Function& pattern) {
    Substitute substitute;
    if (invocation.has("--as-operator"))
        substitute = {Substitute::Kind::Operator, invocation.word("--as-operator")};
    if (invocation.has("--as-function"))
        substitute = {Substitute::Kind::Function, invocation.word("--as-function")};
    const std::string text = writeRule(pattern, substitute);
    parseRules(text);
    const Path target = invocation.word("--save-rule");
    if (std::filesystem::weakly_canonical(target) ==
        std::filesystem::weakly_canonical(invocation.models.front()))
        fail("The rule needs a file of its own, not {}.", quote(target.string()));
    prepareTarget(target);
    writeWholeFile(target, text);
}

void requireFittingFlags(const Invocation& invocation) {
    using Pair = std::pair<const char*, const char*>;
    for (const auto& [flag, needed] : {Pair{"--save-rule", "--like"}, Pair{"--as-operator", "--save-rule"},
                                       Pair{"--as-function", "--save-rule"}}) {
        if (invocation.has(flag) && !invocation.has(needed))
            fail("{} has no effect without {}.", flag, needed);
    }
    for (const auto& [flag, other] : {Pair{"--like", "--rules"}, Pair{"--as-operator", "--as-function"}}) {
        if (invocation.has(flag) && invocation.has(other))
            fail("{} and {} contradict each other.", flag, other);
    }
}

int find(const Invocation& invocation) {
    requireFittingFlags(invocation);
    const SnapshotPtr snapshot = invocation.load();
    std::vector<RuleFunction> patterns;
    if (invocation.has("--rules")) {
        for (const UserRule& rule : parseRules(readRules(invocation.word("--rules"))).rules)
            patterns.push_back(rule.find);
    } else if (invocation.has("--like")) {
        const ModelIndex& index = snapshot->index();
        patterns = {{patternLike(index, requireNodes(index, invocation.options.words("--like"))), 1}};
        if (invocation.has("--save-rule")) saveRule(invocation, patterns.front().function);
    } else {
        return listOperators(invocation, snapshot);
    }
    return listMatches(invocation, *snapshot, patterns);
}

}  // namespace

Command findCommand() {
    using enum Parameter::Kind;
    return {.name = "find",
            .help = "List what can be fused and decomposed, or the matches of a pattern",
            .options = {{"--like", List, "NODE", "Find all that is like these nodes"},
                        {"--rules", Word, "RULES.onnxtxt", "Find what these rules would replace"},
                        {"--save-rule", Word, "F.onnxtxt", "Write those nodes as a rule, for edit --rewrite"},
                        {"--as-operator", Word, "OP",
                         "That rule puts this operator in their place, such as plugins.Block"},
                        {"--as-function", Word, "NAME", "That rule wraps them in a function"},
                        {"--json", Switch, "", "Print JSON"}},
            .run = find};
}

}  // namespace scalpel
