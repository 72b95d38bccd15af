#include "core/base/text.h"
#include "core/edit/compose/steps.h"
#include "core/edit/declaration.h"
#include "core/edit/opset/opset.h"

// The steps after a classifier's scores.

namespace scalpel {
namespace {

struct Scores {
    std::string output;
    int64_t axis = -1;
};

int64_t requireAxis(const ModelOutput& output, int64_t axis) {
    const std::optional<size_t> position = normaliseAxis(axis, output.rank());
    if (!position)
        fail("The output {} is {}, and has no axis {}.", quote(output.name), toString(output.type), axis);
    return static_cast<int64_t>(*position);
}

void appendSoftmax(Draft& draft, const Scores& settings) {
    const ModelOutput given = requireOutput(draft, settings.output);
    requireFloats(given);
    const int64_t axis = requireAxis(given, settings.axis);
    // Below opset 13, a Softmax takes all the axes from its own on together.
    if (axis + 1 < given.rank()) requireOpset(draft, 13);
    const ModelOutput output = requireOutput(draft, settings.output);
    if (draft.index().node(draft.index().value(output.value).producer).node->is("Softmax"))
        draft.report.warnings.push_back(formatted("{} was made by a Softmax already.", quote(output.name)));
    StepBuilder at(draft, afterDefinition(draft.index(), output.value), output.name, "softmax");
    at.op("Softmax", {releaseName(draft, output)}, {intAttribute("axis", axis)}, output.name);
    replaceOutput(draft, output.name, {{output.name, output.type}});
}

void appendTopK(Draft& draft, const Scores& settings) {
    const size_t colon = settings.output.rfind(':');
    const int64_t count =
        colon == std::string::npos ? 0 : parseInteger(settings.output.substr(colon + 1)).value_or(0);
    if (count < 1) fail("{} is not like OUTPUT:5, with a number from 1 up.", quote(settings.output));
    requireOpset(draft, 10);
    const ModelOutput output = requireOutput(draft, settings.output.substr(0, colon));
    requireFloats(output);
    const int64_t axis = requireAxis(output, settings.axis);
    Shape shape = output.shape();
    if (shape[axis].value >= 0 && shape[axis].value < count)
        fail("The output {} is {}, which has fewer than {} values along axis {}.", quote(output.name),
             toString(output.type), count, axis);
    shape[axis] = {count};
    StepBuilder at(draft, afterDefinition(draft.index(), output.value), output.name, "top_k");
    const StringList results =
        at.opWithResults("TopK", {output.name, at.int64s({count})}, {intAttribute("axis", axis)},
                         {at.freshName("values"), at.freshName("indices")});
    replaceOutput(draft, output.name,
                  {{results[0], {output.type.element, shape}}, {results[1], {ElementType::Int64, shape}}});
}

Arguments suggestTopFive(const Snapshot& snapshot, std::span<const ValueRef> selected) {
    return {{"output", {likelyOutput(snapshot.index(), selected) + ":5"}}};
}

}  // namespace

EditKind softmaxEdit() {
    return Declaration<Scores>({.id = "append_softmax",
                                .title = "Append a softmax",
                                .help = "Turn an output into probabilities"})
        .text(&Scores::output, {.key = "output",
                                .help = "The output, which keeps its name",
                                .placeholder = "OUTPUT",
                                .isRequired = true})
        .integer(&Scores::axis, {"axis", "Along which axis. By default the last", "", "--softmax-axis"})
        .menu({.section = Section::After, .text = "Append a &softmax…", .suggest = suggestOutput})
        .appliedBy(appendSoftmax);
}

EditKind topKEdit() {
    return Declaration<Scores>({.id = "append_topk",
                                .title = "Append a top-k",
                                .help = "Return only the largest values of an output, and their indices"})
        .text(&Scores::output, {.key = "output",
                                .help = "The output and how many, such as logits:5",
                                .placeholder = "OUTPUT:K",
                                .isRequired = true})
        .integer(&Scores::axis, {"axis", "Along which axis. By default the last", "", "--topk-axis"})
        .menu({.section = Section::After, .text = "Append a top-&k…", .suggest = suggestTopFive})
        .appliedBy(appendTopK);
}

}  // namespace scalpel
