#include "core/edit/rules/rule_set.h"

#include <algorithm>
#include <set>

#include "core/analysis/catalogue.h"
#include "core/base/text.h"
#include "core/io/text_form.h"
#include "core/io/user_json.h"
#include "core/rewrite/pattern.h"

namespace scalpel {
namespace {

// ONNX's parser keeps no positions. Each function's header names its domain, and its name follows.
std::vector<RuleFunction> withLines(const std::vector<Function>& functions, const std::string& text) {
    const StringList lines = split(text, '\n');
    size_t line = 0;
    size_t column = 0;
    const auto advanceTo = [&](std::string_view word) {
        for (; line < lines.size(); ++line, column = 0) {
            const size_t found = lines[line].find(word, column);
            if (found >= lines[line].find('#')) continue;
            column = found + word.size();
            return;
        }
    };
    std::vector<RuleFunction> located;
    for (const Function& function : functions) {
        advanceTo("domain");
        advanceTo(">");
        advanceTo(function.name);
        located.push_back({function, std::min(line + 1, lines.size())});
    }
    return located;
}

void requireKnownOperators(const Function& function) {
    for (const NodePtr& node : function.body->nodes) {
        if (!node->isStandard()) continue;
        if (opsetVersion(function.opsets, "") == 0)
            fail(R"(it needs an opset, as in opset_import: ["" : 17])");
        // ONNX Runtime has a few of its own in the standard domain, and a pattern may look for those.
        const auto schema = lookUpOperator(*node, function.opsets);
        if (schema->since > 0) continue;
        if (const int64_t first = firstOpsetWith(node->op))
            fail("{} needs opset {}, and it imports {}", node->op, first, opsetVersion(function.opsets, ""));
        if (node->op == "SimplifiedLayerNormalization") continue;
        const std::vector<Node> known = listOperators(function.opsets);
        std::vector<std::string_view> names;
        names.reserve(known.size());
        for (const Node& other : known) names.emplace_back(other.op);
        fail("ONNX has no operator {}. A custom one has a domain, as in plugins.{}.{}", quote(node->op),
             printable(node->op), suggestNearest(node->op, names));
    }
}

void requireAllDefined(const Function& function) {
    const ModelIndex body(std::make_shared<Model>(Model{.graph = function.body}));
    for (const Value& value : body.values()) {
        if (!value.isDefined()) fail("nothing makes {}", quote(value.name));
    }
    std::set<std::string_view> made;
    for (const ValueInfo& input : function.body->inputs) made.insert(input.name);
    for (const NodePtr& node : function.body->nodes) {
        for (const std::string& output : node->outputs) {
            if (!output.empty() && !made.insert(output).second) fail("{} is made twice", quote(output));
        }
    }
    const Scope& graph = body.scope(kMainScope);
    if (graph.hasCycle || graph.order != graph.nodes) fail("a node must stand after those that it reads");
}

std::set<std::string> referencesOf(const Function& function) {
    std::set<std::string> names;
    for (const NodePtr& node : function.body->nodes) {
        for (const Attribute& attribute : node->attributes) names.insert(attribute.reference);
    }
    names.erase("");
    return names;
}

void requireSidesFit(const UserRule& rule) {
    const Graph& find = *rule.find.function.body;
    const Graph& replace = *rule.replace.function.body;
    if (find.inputs.size() != replace.inputs.size() || find.outputs.size() != replace.outputs.size()) {
        fail("it has {} and {}, but its pattern in line {} has {} and {}",
             counted(replace.inputs.size(), "input"), counted(replace.outputs.size(), "output"),
             rule.find.line, find.inputs.size(), find.outputs.size());
    }
    const std::set<std::string> bound = referencesOf(rule.find.function);
    for (const std::string& name : referencesOf(rule.replace.function)) {
        const bool hasDefault = std::ranges::contains(rule.replace.function.defaults, name, &Attribute::name);
        if (!bound.contains(name) && !hasDefault)
            fail("it uses @{}, which its pattern in line {} does not bind", printable(name), rule.find.line);
    }
}

std::vector<RuleFunction> parseFunctions(const std::string& text) {
    const bool hasHeader = text.contains("ir_version");
    const Result<Model> model = attempt(
        [&] { return parseModelText(hasHeader ? text : "<ir_version: 10> rules () => () {} " + text); });
    if (!model) fail("The rules cannot be read: {}", withFullStop(model.error().message));
    std::vector<RuleFunction> functions = withLines(model->functions, text);
    for (RuleFunction& located : functions) {
        if (located.function.opsets.empty()) located.function.opsets = model->opsets;
    }
    return functions;
}

}  // namespace

void RuleFunction::blame(const std::function<void()>& work) const {
    const Result<void> outcome = attempt(work);
    if (outcome) return;
    if (outcome.error().kind == ErrorKind::Cancelled) orThrow(outcome);
    fail("In line {} of the rules, {}.{}: {}", line, printable(function.domain), printable(function.name),
         withFullStop(outcome.error().message));
}

RuleSet parseRules(const std::string& text) {
    const std::vector<RuleFunction> functions = parseFunctions(text);
    const auto namesake = [&](const RuleFunction& of, std::string_view domain) {
        return std::ranges::find_if(functions, [&](const RuleFunction& other) {
            return other.function.name == of.function.name && other.function.domain == domain;
        });
    };
    RuleSet set;
    for (const RuleFunction& located : functions) {
        const std::string& domain = located.function.domain;
        located.blame([&] {
            if (&*namesake(located, domain) != &located) fail("it is defined twice");
            if (isStandardDomain(domain)) fail(R"(it needs the domain "find" or "replace")");
            requireKnownOperators(located.function);
            requireAllDefined(located.function);
            if (domain == kFindDomain) Pattern(located.function.body, {});
            const std::string_view opposite = domain == kFindDomain ? kReplaceDomain : kFindDomain;
            const bool isSide = domain == kFindDomain || domain == kReplaceDomain;
            if (isSide && namesake(located, opposite) == functions.end())
                fail("the domain {} has no function of that name", quote(opposite));
        });
        if (domain == kFindDomain) {
            set.rules.push_back({located, *namesake(located, kReplaceDomain)});
        } else if (domain != kReplaceDomain) {
            set.helpers.push_back(located);
        }
    }
    for (const UserRule& rule : set.rules) rule.replace.blame([&] { requireSidesFit(rule); });
    if (set.rules.empty())
        fail(
            R"(There is no rule. A rule is two functions of one name, in the domains "find" and "replace".)");
    return set;
}

std::string readRules(const Path& path) {
    std::string text = toPlainUtf8(readUserText(path));
    const Result<RuleSet> rules = attempt([&] { return parseRules(text); });
    if (!rules) fail("{}: {}", quote(path.string()), rules.error().message);
    return text;
}

}  // namespace scalpel
