#include "core/edit/rules/rule_writer.h"

#include <absl/strings/str_replace.h>
#include <algorithm>

#include "core/analysis/catalogue.h"
#include "core/base/text.h"
#include "core/edit/rules/rule_set.h"
#include "core/io/text_form.h"
#include "core/model/reach.h"
#include "core/rewrite/builder.h"
#include "core/rewrite/imports.h"
#include "core/rewrite/pattern.h"

namespace scalpel {
namespace {

constexpr uint64_t kLongestList = 16;

bool isPartOfMeaning(const Tensor& constant) {
    const uint64_t most = isFloat(constant.element) ? 1 : kLongestList;
    return readNumbers(constant, most).has_value() && traits(constant.element).bits >= 8;
}

class PatternWriter {
public:
    PatternWriter(const ModelIndex& index, std::span<const NodeRef> nodes) : index_(index) {
        std::ranges::copy_if(nodes, std::back_inserter(nodes_),
                             [&](NodeRef node) { return !index.node(node).node->is("Constant"); });
        if (nodes_.empty()) fail("A pattern needs a node that is not a Constant.");
    }

    Function write() {
        const ScopeRef scope = index_.node(nodes_.front()).scope;
        Function pattern{.name = "Block",
                         .domain = std::string(kFindDomain),
                         .opsets = {{"", standardOpsetFor(index_, scope)}}};
        for (const NodeRef ref : nodes_) {
            const IndexedNode& entry = index_.node(ref);
            const Node& source = *entry.node;
            if (!entry.bodies.empty()) fail("{} holds a subgraph, which a pattern cannot.", describe(source));
            if (source.refersToCaller())
                fail("{} takes an attribute from its function's caller.", describe(source));
            Node node{.op = source.op,
                      .attributes = source.attributes,
                      .domain = source.domain,
                      .overload = source.overload};
            for (const ValueRef input : entry.inputs) node.inputs.push_back(nameOfOperand(input));
            for (const ValueRef output : entry.outputs) node.outputs.push_back(nameResult(entry, output));
            if (opsetVersion(pattern.opsets, node.domain) == 0)
                pattern.opsets.push_back({node.domain, opsetVersion(index_.opsets(scope), node.domain)});
            body_.nodes.push_back(std::make_shared<Node>(std::move(node)));
        }
        pattern.body = std::make_shared<Graph>(std::move(body_));
        const Result<void> usable = attempt([&] { Pattern(pattern.body, {}); });
        if (!usable) fail("These nodes make no pattern: {}.", usable.error().message);
        requireNothingBetween(scope);
        return pattern;
    }

private:
    // The replacement would have to wait for a node that needs its result.
    void requireNothingBetween(ScopeRef scope) const {
        std::vector<ValueRef> operands;
        std::vector<ValueRef> results;
        for (const NodeRef node : nodes_) {
            operands.append_range(index_.node(node).inputs);
            results.append_range(index_.node(node).outputs);
        }
        const std::vector<bool> isBefore = findUpstream(index_, scope, operands);
        const std::vector<bool> isAfter = findDownstream(index_, results);
        for (const NodeRef node : index_.scope(scope).order) {
            if (isBefore[node] && isAfter[node] && !std::ranges::contains(nodes_, node)) {
                fail("These nodes make no pattern: {} lies between them, and must be one of them.",
                     describe(*index_.node(node).node));
            }
        }
    }

    std::string nextName(std::string_view stem) { return formatted("{}{}", stem, ++counts_[stem]); }

    std::string nameOfOperand(ValueRef value) {
        if (value == kNone) return {};
        if (const auto known = names_.find(value); known != names_.end()) return known->second;
        const TensorPtr constant = index_.constant(value);
        if (constant && isPartOfMeaning(*constant)) {
            names_[value] = nextName("c");
            const TensorPtr bare =
                withData({}, constant->element, constant->dims, ownedBlob(rawData(*constant)->bytes()));
            body_.nodes.push_back(
                std::make_shared<Node>(Node{.op = "Constant",
                                            .outputs = {names_[value]},
                                            .attributes = {tensorAttribute("value", bare)}}));
        } else {
            names_[value] = nextName(index_.storedValue(value) ? "w" : "x");
            body_.inputs.push_back({names_[value]});
        }
        return names_[value];
    }

    std::string nameResult(const IndexedNode& entry, ValueRef result) {
        if (result == kNone) return {};
        const Value& value = index_.value(result);
        const auto isOutside = [&](const Use& use) { return !std::ranges::contains(nodes_, use.reader); };
        const bool isLooseEnd = value.uses.empty() && result == entry.output(0);
        const bool isOutput = value.isOutput || isLooseEnd || std::ranges::any_of(value.uses, isOutside);
        names_[result] = nextName(isOutput ? "y" : "t");
        if (isOutput) body_.outputs.push_back({names_[result]});
        return names_[result];
    }

    const ModelIndex& index_;
    std::vector<NodeRef> nodes_;
    Graph body_;
    std::map<ValueRef, std::string> names_;
    std::map<std::string_view, int> counts_;
};

// One node, with all the pattern's inputs and outputs.
Function callOf(const Function& pattern, const std::string& name, std::string_view usualDomain) {
    const auto isNameLetter = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '_' || letter == '.';
    };
    if (name.empty() || name.back() == '.' || !std::ranges::all_of(name, isNameLetter))
        fail("{} is no name for an operator. Write it like Gelu, or like plugins.Block.", quote(name));
    const size_t dot = name.rfind('.');
    Node call{.op = name.substr(dot + 1),
              .domain = dot == std::string::npos ? std::string(usualDomain) : name.substr(0, dot)};
    auto body =
        std::make_shared<Graph>(Graph{.inputs = pattern.body->inputs, .outputs = pattern.body->outputs});
    for (const ValueInfo& input : body->inputs) call.inputs.push_back(input.name);
    for (const ValueInfo& output : body->outputs) call.outputs.push_back(output.name);
    const Opset opset = call.isStandard()
                            ? Opset{"", std::max(opsetVersion(pattern.opsets, ""), firstOpsetWith(call.op))}
                            : Opset{call.domain, 1};
    body->nodes = {std::make_shared<Node>(std::move(call))};
    return {.body = body, .opsets = {opset}};
}

}  // namespace

Function patternLike(const ModelIndex& index, std::span<const NodeRef> nodes) {
    return PatternWriter(index, nodes).write();
}

std::string writeRule(const Function& pattern, const Substitute& substitute) {
    using Kind = Substitute::Kind;
    Model rules{.irVersion = 10,
                .opsets = pattern.opsets,
                .graph = std::make_shared<Graph>(Graph{.name = "rules"}),
                .functions = {pattern, pattern}};
    Function& replacement = rules.functions.back();
    if (substitute.kind != Kind::Snippet)
        replacement = callOf(pattern, substitute.name, substitute.kind == Kind::Function ? "local" : "");
    replacement.domain = kReplaceDomain;
    const Node last = *replacement.body->nodes.back();
    for (Function& side : rules.functions)
        side.name = substitute.kind == Kind::Snippet ? pattern.name : last.op;
    if (substitute.kind == Kind::Function) {
        rules.functions.push_back(rules.functions.front());
        rules.functions.back().domain = last.domain;
    }
    Report unneeded;
    // ONNX's printer gives each header four lines.
    return absl::StrReplaceAll(printModelText(rules, unneeded), {{"<\n  domain", "\n<domain"},
                                                                 {",\n  opset_import", ", opset_import"},
                                                                 {"]\n>\n", "]>\n"},
                                                                 {"<\n   ir_version", "<ir_version"},
                                                                 {",\n   opset_import", ", opset_import"}});
}

}  // namespace scalpel
