#include "core/base/text.h"
#include "core/edit/compose/join.h"
#include "core/edit/compose/steps.h"
#include "core/edit/declaration.h"
#include "core/edit/opset/opset.h"
#include "core/model/address.h"

namespace scalpel {
namespace {

// They keep a text of no tokens, and a vector of zeros, from becoming NaN.
constexpr Number kFewestTokens = 1e-9L;
constexpr Number kShortestLength = 1e-12L;

struct Pooling {
    std::string output;
    std::optional<std::string> mask;
    bool keepsLength = false;
};

StringList likelyMasks(const ModelIndex& index) {
    StringList names;
    for (const ValueRef input : index.requiredInputs()) {
        const Value& value = index.value(input);
        if (lowercase(value.name).contains("mask")) names.emplace_back(value.name);
    }
    return names;
}

// kNone if every token counts.
ValueRef findMask(const Draft& draft, const Pooling& settings, const ModelOutput& tokens) {
    const ModelIndex& index = draft.index();
    const StringList names = settings.mask ? StringList{*settings.mask} : likelyMasks(index);
    if (names.empty() || (settings.mask == "none" && index.lookUp(kMainScope, "none") == kNone)) return kNone;
    if (names.size() > 1) fail("The mask may be {}. Name one, or none.", quoteSome(names));
    const ValueRef mask = requireValue(index, names.front());
    const Type type = draft.shapes().type(mask);
    const Shape shape = tokens.shape();
    if (index.value(mask).scope != kMainScope || !type.shape ||
        !mayFeed(type, {type.element, Shape{shape[0], shape[1]}}))
        fail("The mask {} is {}, which is not one value for each token of {}. Name another, or none.",
             quote(names.front()), toString(type), toString(tokens.type));
    return mask;
}

void appendPooling(Draft& draft, const Pooling& settings) {
    requireOpset(draft, 8);
    const ModelOutput output = requireOutput(draft, settings.output);
    requireFloats(output);
    if (output.rank() != 3)
        fail("The output {} must be like [batch,tokens,features], and it is {}.", quote(output.name),
             toString(output.type));
    const ValueRef mask = findMask(draft, settings, output);
    StepBuilder at(draft, afterDefinitions(draft.index(), kMainScope, std::array{output.value, mask}),
                   output.name, "pooling");
    const std::string tokens = at.castUnlessEqual(output.name, output.type.element, ElementType::Float);
    std::string mean;
    if (mask == kNone) {
        mean = at.along("ReduceMean", tokens, 1);
        draft.report.notes.emplace_back("Every token counts, since there is no mask.");
    } else {
        const std::string name(draft.index().value(mask).name);
        const std::string weights = at.along("Unsqueeze", at.cast(name, ElementType::Float), 2);
        const std::string sum = at.along("ReduceSum", at.op("Mul", {tokens, weights}), 1);
        mean =
            at.op("Div", {sum, at.op("Max", {at.along("ReduceSum", weights, 1), at.scalar(kFewestTokens)})});
        draft.report.notes.push_back(formatted("The tokens count as {} says.", quote(name)));
    }
    if (!settings.keepsLength)
        mean =
            at.op("Div", {mean, at.op("Max", {at.along("ReduceL2", mean, 2), at.scalar(kShortestLength)})});
    const std::string embedding = draft.freshName("embedding");
    at.op("Flatten", {at.castUnlessEqual(mean, ElementType::Float, output.type.element)}, {}, embedding);
    replaceOutput(draft, output.name,
                  {{embedding, {output.type.element, Shape{output.shape()[0], output.shape()[2]}}}});
}

}  // namespace

EditKind poolingEdit() {
    return Declaration<Pooling>({.id = "append_pooling",
                                 .title = "Append mean pooling",
                                 .help = "Turn the tokens' features into one embedding of length 1"})
        .text(&Pooling::output, {.key = "output",
                                 .help = "The output, like [batch,tokens,features]",
                                 .placeholder = "OUTPUT",
                                 .isRequired = true})
        .text(&Pooling::mask,
              {"mask", "Which tokens count, or none. By default, the input with mask in its name", "TENSOR",
               "--pooling-mask"})
        .toggle(&Pooling::keepsLength,
                {"no_normalize", "Leave the embedding's length as it is", "", "--no-normalize"})
        .menu({.section = Section::After, .text = "Append mean &pooling…", .suggest = suggestOutput})
        .appliedBy(appendPooling);
}

}  // namespace scalpel
