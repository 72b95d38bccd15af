#include "core/edit/opset/node_converter.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/edit/opset/conformance.h"
#include "core/edit/opset/steps.h"
#include "core/rewrite/splice.h"

namespace scalpel {
namespace {

std::shared_ptr<const Shapes> certainShapes(const Draft& draft) {
    ShapeInferrer inferrer(draft.snapshot()->workers(), NamedDimensions::Distrusted);
    return inferrer.infer(draft.snapshot()->sharedIndex(), draft.progress());
}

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

NodeConverter::NodeConverter(Draft& draft, int64_t target)
    : context_{draft, target, certainShapes(draft), Calls(draft.index()),
               OperatorTypes(draft.snapshot()->workers())} {}

void NodeConverter::convert(NodeRef ref) {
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
    opset::requireForm(site);
    const auto misfit = opset::findTypeMisfit(site, context_.target);
    if (misfit && context_.target < 9 && moveToInitializer(context_.draft, ref, site.node)) return;
    if (misfit && hadValidTypes) throw Failure(*misfit);
    replacement.write(std::move(site.node));
}

std::vector<std::string> NodeConverter::warnings() const {
    std::vector<std::string> sentences;
    for (const auto& [text, nodes] : context_.warnings) {
        std::string subject = describe(*context_.draft.index().node(nodes.front()).node);
        if (nodes.size() > 1) subject += formatted(" and {}", counted(nodes.size() - 1, "other node"));
        sentences.emplace_back(text).replace(text.find("{}"), 2, subject);
    }
    return sentences;
}

}  // namespace scalpel
