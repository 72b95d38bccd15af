#include "core/edit/surgery/make_weight.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/surgery/literals.h"
#include "core/io/npy.h"
#include "core/model/tensor_coding.h"
#include "core/rewrite/builder.h"

namespace scalpel {
namespace {

struct NewWeight {
    ValueRef tensor = kNone;
    std::optional<std::string> value;
    std::optional<Path> file;
};

TensorPtr valueFor(const ModelIndex& index, const NewWeight& settings, ElementType element) {
    if (settings.file) return convertElements(readNpy(*settings.file), element);
    if (settings.value) return convertElements(parseTensor(*settings.value, element), element);
    return index.storedValue(settings.tensor);
}

void makeWeight(Draft& draft, const NewWeight& settings) {
    const ValueInfo& input = requireTensorInput(draft.index(), settings.tensor);
    const TensorPtr tensor = valueFor(draft.index(), settings, input.type.element);
    if (!tensor) fail("{} has no default. Give its value, or a .npy file.", quote(input.name));
    turnInputIntoWeight(draft, settings.tensor, tensor);
    draft.title = formatted("Make {} a weight", quote(input.name));
    draft.report.notes.push_back(formatted("{} is now a weight.", quote(input.name)));
}

}  // namespace

const ValueInfo& requireTensorInput(const ModelIndex& index, ValueRef value) {
    const Value& entry = index.value(value);
    if (!entry.input || entry.scope != kMainScope || !entry.input->type.isTensor())
        fail("{} is not a tensor input of the model.", quote(entry.name));
    return *entry.input;
}

void turnInputIntoWeight(Draft& draft, ValueRef input, const TensorPtr& tensor) {
    const ValueInfo& declared = requireTensorInput(draft.index(), input);
    const auto fits = [](const Dim& dim, int64_t size) { return dim.value.value_or(size) == size; };
    if (declared.type.shape && !std::ranges::equal(*declared.type.shape, tensor->dims, fits))
        fail("{} is {}, but the value is {}.", quote(declared.name), toString(declared.type),
             toString(tensor->type()));
    Graph& graph = draft.graph(kMainScope);
    std::erase_if(graph.inputs, [&](const ValueInfo& info) { return info.name == declared.name; });
    std::erase_if(graph.initializers, [&](const TensorPtr& old) { return old->name == declared.name; });
    Builder(draft, startOf(kMainScope)).define(withName(tensor, declared.name));
}

EditKind makeWeightEdit() {
    return Declaration<NewWeight>({.id = "make_weight",
                                   .title = "Make a weight",
                                   .help = "Turn an input of the model into a weight",
                                   .changesTypes = true})
        .tensor(&NewWeight::tensor,
                {.key = "tensor", .help = "The input that becomes a weight", .isRequired = true})
        .text(&NewWeight::value,
              {"value", "A value such as 3 or [1, 2]. Without one, its default is used", "VALUE"})
        .file(&NewWeight::file, {"file", "Or an array from a .npy file", "F.npy"})
        .menu({Section::Weights, "Make the input a weight…", Needs::Input, "tensor"})
        .appliedBy(makeWeight);
}

}  // namespace scalpel
