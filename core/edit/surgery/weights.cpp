#include "core/edit/surgery/weights.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/edit/edit.h"
#include "core/edit/surgery/literals.h"
#include "core/io/npy.h"
#include "core/model/address.h"
#include "core/model/tensor_coding.h"
#include "core/rewrite/builder.h"
#include "core/rewrite/rewire.h"

namespace scalpel {
namespace {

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

}  // namespace

void setWeight(Draft& draft, const Arguments& arguments) {
    const ValueRef ref = requireValue(draft.index(), arguments.required("tensor"));
    const Value& value = draft.index().value(ref);
    TensorPtr tensor = draft.index().storedValue(ref);
    if (!tensor) fail("{} is not a weight.", quote(value.name));
    if (arguments.has("file")) {
        const TensorPtr read = convertElements(readNpy(arguments.required("file")), tensor->element);
        auto replaced = std::make_shared<Tensor>(*withData(*tensor, read->element, read->dims, read->data));
        replaced->strings = read->strings;
        if (read->dims != tensor->dims)
            draft.report.warnings.push_back(formatted("{} was {}, and is now {}.", quote(value.name),
                                                      toString(tensor->type()), toString(read->type())));
        tensor = replaced;
    }
    if (arguments.has("values")) tensor = withElements(*tensor, arguments.words("values"));
    store(draft, value, tensor);
    draft.title = "Change " + quote(value.name);
    draft.report.notes.push_back(formatted("Changed the values of {}.", quote(value.name)));
}

void makeInput(Draft& draft, const Arguments& arguments) {
    const ModelIndex& index = draft.index();
    const ValueRef ref = requireValue(index, arguments.required("tensor"));
    const Value& value = index.value(ref);
    const TensorPtr weight = index.storedValue(ref);
    const bool keepsDefault = arguments.has("keep_default");
    if (!weight) fail("{} is not a weight.", quote(value.name));
    if (index.scope(value.scope).function)
        fail("A function cannot read the model's inputs, so {} must stay a constant.", quote(value.name));
    if (value.scope != kMainScope && (value.isOutput || value.input))
        fail("{} is an input or a result of its subgraph, and must stay there.", quote(value.name));
    if (keepsDefault && index.model()->irVersion < 4)
        fail("An input can have a default only from IR version 4 on. Convert to opset 9 or later first.");

    const std::string old(value.name);
    const std::string name = value.scope == kMainScope ? old : draft.freshName(old + "_input");
    rewire(draft, value.uses, name);
    if (value.producer != kNone) draft.remove(value.producer);
    Graph& home = draft.graph(value.scope);
    std::erase_if(home.initializers, [&](const TensorPtr& tensor) { return tensor->name == old; });
    std::erase_if(home.valueInfos, [&](const ValueInfo& info) { return info.name == old; });
    if (!value.input) draft.graph(kMainScope).inputs.push_back({name, weight->type()});
    if (keepsDefault) draft.graph(kMainScope).initializers.push_back(withName(weight, name));
    draft.title = formatted("Make {} an input", quote(name));
    draft.report.notes.push_back(formatted("{} is now an input{}.", quote(name),
                                           keepsDefault ? ", with its values as the default" : ""));
}

void makeWeight(Draft& draft, const Arguments& arguments) {
    const ModelIndex& index = draft.index();
    const ValueRef ref = requireValue(index, arguments.required("tensor"));
    const Value& value = index.value(ref);
    if (!value.input || value.scope != kMainScope || !value.input->type.isTensor())
        fail("{} is not a tensor input of the model.", quote(value.name));
    const Type& type = value.input->type;
    const TensorPtr tensor =
        arguments.has("file") ? convertElements(readNpy(arguments.required("file")), type.element)
        : arguments.has("value")
            ? convertElements(parseTensor(arguments.required("value"), type.element), type.element)
            : index.storedValue(ref);
    if (!tensor) fail("{} has no default. Give its value, or a .npy file.", quote(value.name));
    const auto fits = [](const Dim& dim, int64_t size) { return dim.value.value_or(size) == size; };
    if (type.shape && !std::ranges::equal(*type.shape, tensor->dims, fits))
        fail("{} is {}, but the value is {}.", quote(value.name), toString(type), toString(tensor->type()));
    Graph& graph = draft.graph(kMainScope);
    std::erase_if(graph.inputs, [&](const ValueInfo& input) { return input.name == value.name; });
    std::erase_if(graph.initializers, [&](const TensorPtr& old) { return old->name == value.name; });
    Builder(draft, startOf(kMainScope)).define(withName(tensor, std::string(value.name)));
    draft.title = formatted("Make {} a weight", quote(value.name));
    draft.report.notes.push_back(formatted("{} is now a weight.", quote(value.name)));
}

}  // namespace scalpel
