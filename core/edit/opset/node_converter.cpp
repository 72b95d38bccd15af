#include "core/edit/opset/node_converter.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/edit/decompose/decompositions.h"
#include "core/edit/opset/conformance.h"
#include "core/edit/opset/steps.h"
#include "core/model/address.h"
#include "core/rewrite/imports.h"
#include "core/rewrite/splice.h"

namespace scalpel {
namespace {

// Below opset 9 a Constant makes only floats, but an initializer has any type.
bool moveToInitializer(Draft& draft, NodeRef ref, const Node& node) {
    const IndexedNode& entry = draft.index().node(ref);
    const TensorPtr value = constantValue(node);
    if (!value || entry.output(0) == kNone) return false;
    if (!takesInitializer(draft.index(), entry.scope, draft.index().value(entry.output(0)).isOutput))
        return false;
    splice(draft, std::array{ref}, {{withName(value, node.outputs[0])}});
    return true;
}

}  // namespace

NodeConverter::NodeConverter(Draft& draft, std::shared_ptr<const Shapes> shapes)
    : context_{draft, 0, std::move(shapes), Calls(draft.index()),
               OperatorTypes(draft.snapshot()->workers())} {}

void NodeConverter::convert(NodeRef ref, int64_t target) {
    context_.target = target;
    const ModelIndex& index = context_.draft.index();
    const Node& node = *index.node(ref).node;
    if (!node.isStandard()) return;
    const int64_t source = index.standardOpset(index.node(ref).scope);
    const int64_t since = opset::schemaAt(node, source)->since;
    // From opset 18 on, the function that defines it does not know its own default.
    const bool needsAxes = node.is("MeanVarianceNormalization") && !node.attribute("axes") && source < 18 &&
                           context_.target >= 18;
    if (since == 0 || (since == opset::schemaAt(node, context_.target)->since && !needsAxes)) return;

    opset::Replacement replacement(context_, ref);
    opset::Site site(replacement, node, source);
    const bool hadValidTypes = !opset::findTypeMisfit(site, source);
    if (needsAxes) site.node.set(intsAttribute("axes", {0, 2, 3}));
    opset::stepToTarget(site);
    if (site.isDissolved()) return replacement.writeHelpers();
    opset::requireForm(site);
    const auto misfit = opset::findTypeMisfit(site, context_.target);
    if (misfit && context_.target < 9 && moveToInitializer(context_.draft, ref, site.node)) return;
    if (misfit && hadValidTypes) throw Failure(*misfit);
    replacement.write(std::move(site.node));
}

void NodeConverter::decompose(NodeRef ref) {
    const ModelIndex& index = context_.draft.index();
    context_.target = std::min(standardOpsetFor(index, index.node(ref).scope), newestStandardOpset());
    opset::Replacement replacement(context_, ref);
    opset::Site site(replacement, *index.node(ref).node, context_.target);
    opset::decomposeNode(site);
    replacement.writeHelpers();
}

void NodeConverter::forEach(std::span<const NodeRef> nodes, std::string_view done,
                            const std::function<void(NodeRef)>& work) {
    const Draft& draft = context_.draft;
    const ModelIndex& index = draft.index();
    std::map<std::string, std::string> blocking;  // By operator.
    size_t blocked = 0;
    for (size_t i = 0; i < nodes.size(); ++i) {
        draft.progress().report(i, nodes.size());
        const auto outcome = attempt([&] { work(nodes[i]); });
        if (outcome) continue;
        draft.progress().throwIfCancelled();
        const IndexedNode& entry = index.node(nodes[i]);
        const std::string place = entry.scope == kMainScope ? "" : " in " + describeScope(index, entry.scope);
        blocking.try_emplace(entry.node->op,
                             formatted("\n{}{}: {}", describe(*entry.node), place, outcome.error().message));
        ++blocked;
    }
    reportWarnings();
    if (blocked == 0) return;
    std::string message = formatted("{} cannot be {}.", counted(blocked, "node"), done);
    if (blocked > blocking.size()) message += " The first of each operator:";
    for (const auto& [op, line] : blocking) message += line;
    throw Failure(message);
}

void NodeConverter::reportWarnings() {
    for (const auto& [text, nodes] : context_.warnings) {
        std::string subject = describe(*context_.draft.index().node(nodes.front()).node);
        if (nodes.size() > 1) subject += formatted(" and {}", counted(nodes.size() - 1, "other node"));
        context_.draft.report.warnings.emplace_back(text).replace(text.find("{}"), 2, subject);
    }
}

}  // namespace scalpel
