#include "core/io/inline_tensors.h"

#include "core/model/index.h"
#include "core/model/tensor_walk.h"

namespace scalpel {
namespace {

bool isShortVector(const Tensor& tensor) {
    return tensor.dims.size() <= 1 && elementCount(tensor.dims).value_or(0) <= 16;
}

void addAttributes(std::span<const Attribute> attributes, std::set<const Tensor*>& found) {
    for (const Attribute& attribute : attributes) {
        if (attribute.tensor) found.insert(attribute.tensor.get());
        for (const TensorPtr& tensor : attribute.tensors) found.insert(tensor.get());
    }
}

void addOperands(const ModelIndex& index, const IndexedNode& entry, std::set<const Tensor*>& found) {
    const bool readsFloats = entry.node->isOneOf({"Resize", "Upsample", "Range", "OneHot"});
    const ValueRef parts = entry.node->isOneOf({"Split", "SplitToSequence"}) ? entry.input(1) : kNone;
    for (const ValueRef input : entry.inputs) {
        const TensorPtr tensor = index.storedValue(input);
        if (!tensor) continue;
        const bool mayGiveShape = isShortVector(*tensor) && (readsFloats || isInteger(tensor->element));
        if (input == parts || mayGiveShape) found.insert(tensor.get());
    }
}

}  // namespace

InlineTensors findInlineTensors(const Model& model) {
    const ModelIndex index(std::make_shared<Model>(model));
    InlineTensors found{.operands = sparseIndices(model)};
    for (const IndexedNode& entry : index.nodes()) {
        // That includes a call, since its function may hand the attribute to any operator.
        if (!entry.node->is("Constant")) addAttributes(entry.node->attributes, found.attributes);
        addOperands(index, entry, found.operands);
    }
    for (const Function& function : model.functions) addAttributes(function.defaults, found.attributes);
    return found;
}

}  // namespace scalpel
