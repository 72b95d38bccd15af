#include "core/edit/surgery/weights.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/surgery/literals.h"
#include "core/io/npy.h"
#include "core/model/tensor_coding.h"

namespace scalpel {
namespace {

struct WeightChange {
    ValueRef tensor = kNone;
    std::optional<StringList> values;
    std::optional<Path> file;
};

// Each value is changed by itself, so the others keep their bits.
TensorPtr withElements(const Tensor& tensor, const StringList& assignments) {
    const uint64_t count = elementCount(tensor.dims).value_or(0);
    if (count > kMostEditedValues)
        fail("A weight of more than {} values is replaced from a file, not edited.",
             formatCount(kMostEditedValues));
    const NumberReader reader(tensor);
    const uint64_t bits = traits(reader.element()).bits;
    std::string raw = rawData(tensor)->bytes();
    auto edited = std::make_shared<Tensor>(tensor);
    for (const std::string& assignment : assignments) {
        const size_t equals = assignment.find('=');
        const auto position = static_cast<uint64_t>(parseInteger(assignment.substr(0, equals)).value_or(-1));
        if (equals == std::string::npos || position >= (bits == 0 ? tensor.strings.size() : reader.count()))
            fail("{} is not like POSITION=VALUE, with a position below {}.", quote(assignment), count);
        if (bits == 0) {
            edited->strings[position] = assignment.substr(equals + 1);
            continue;
        }
        const std::string code = encodeNumbers(
            reader.element(), std::array{parseElement(assignment.substr(equals + 1), reader.element())});
        if (bits >= 8) raw.replace(position * bits / 8, code.size(), code);
        const unsigned mask = bits >= 8 ? 0 : ((1U << bits) - 1) << (position * bits % 8);
        char& byte = raw[position * bits / 8];
        byte = static_cast<char>((byte & ~mask) |
                                 (static_cast<uint8_t>(code[0]) << (position * bits % 8) & mask));
    }
    return bits == 0 ? edited : withData(tensor, tensor.element, tensor.dims, ownedBlob(std::move(raw)));
}

void store(Draft& draft, const Value& value, const TensorPtr& tensor) {
    if (value.producer != kNone) {
        draft.node(value.producer).attributes = {tensorAttribute("value", tensor)};
        return;
    }
    const Graph& old = *draft.index().scope(value.scope).graph;
    draft.graph(value.scope).initializers[value.initializer - old.initializers.data()] = tensor;
    if (value.input && tensor->dims != (*value.initializer)->dims)
        draft.graph(value.scope).inputs[value.input - old.inputs.data()].type = tensor->type();
}

void setWeight(Draft& draft, const WeightChange& settings) {
    const ValueRef ref = settings.tensor;
    const Value& value = draft.index().value(ref);
    TensorPtr tensor = draft.index().storedValue(ref);
    if (!tensor) fail("{} is not a weight.", quote(value.name));
    if (settings.file) {
        const TensorPtr read = convertElements(readNpy(*settings.file), tensor->element);
        auto replaced = std::make_shared<Tensor>(*withData(*tensor, read->element, read->dims, read->data));
        replaced->strings = read->strings;
        if (read->dims != tensor->dims)
            draft.report.warnings.push_back(formatted("{} was {}, and is now {}.", quote(value.name),
                                                      toString(tensor->type()), toString(read->type())));
        tensor = replaced;
    }
    if (settings.values) tensor = withElements(*tensor, *settings.values);
    store(draft, value, tensor);
    draft.title = "Change " + quote(value.name);
    draft.report.notes.push_back(formatted("Changed the values of {}.", quote(value.name)));
}

}  // namespace

EditKind weightEdit() {
    return Declaration<WeightChange>({.id = "weight",
                                      .title = "Change a weight",
                                      .help = "Set some values of a weight, or replace it from a file",
                                      .changesTypes = true})
        .tensor(&WeightChange::tensor, {.key = "tensor", .help = "The weight to change", .isRequired = true})
        .list(&WeightChange::values,
              {"values", "Values, by their position in row-major order", "POSITION=VALUE"})
        .file(&WeightChange::file,
              {"file", "An array, which is converted to the type of the weight", "F.npy"})
        .menu({.section = Section::Weights,
               .text = "Show the &values…",
               .needs = Needs::Weight,
               .keys = "V",
               .hasOwnForm = true})
        .menu({.section = Section::Weights,
               .text = "Replace the values…",
               .needs = Needs::Weight,
               .selects = "tensor",
               .arguments = {{"file", {}}},
               .hasOwnForm = true})
        .appliedBy(setWeight);
}

}  // namespace scalpel
