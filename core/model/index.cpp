#include "core/model/index.h"

#include <algorithm>

#include "core/model/name_table.h"

namespace scalpel {

std::string_view nodeAddress(const Node& node) {
    const auto output = std::ranges::find_if_not(node.outputs, &std::string::empty);
    return output == node.outputs.end() ? node.name : *output;
}

std::vector<ValueRef> IndexedNode::reads() const {
    std::vector<ValueRef> values(std::from_range, inputs);
    std::erase(values, kNone);
    values.append_range(captures);
    return values;
}

ValueRef ModelIndex::lookUpOwn(ScopeRef scope, std::string_view name) const {
    return names_->valueIn(scope, names_->find(name));
}

ValueRef ModelIndex::lookUpOwn(ScopeRef scope, const ModelIndex& other, ValueRef value) const {
    const NameId id = other.nameIds_[value];
    return names_->agreesOn(id, *other.names_) ? names_->valueIn(scope, id)
                                               : lookUpOwn(scope, other.values_[value].name);
}

ValueRef ModelIndex::lookUp(ScopeRef scope, std::string_view name) const {
    const NameId id = names_->find(name);
    for (; scope != kNone; scope = scopes_[scope].parent) {
        if (const ValueRef found = names_->valueIn(scope, id); found != kNone) return found;
    }
    return kNone;
}

ScopeRef ModelIndex::body(NodeRef owner, std::string_view attribute) const {
    for (const ScopeRef body : nodes_[owner].bodies) {
        if (scopes_[body].attribute->name == attribute) return body;
    }
    return kNone;
}

std::span<const Opset> ModelIndex::opsets(ScopeRef scope) const {
    const Function* function = scopes_[scope].function;
    return function ? function->opsets : model_->opsets;
}

bool ModelIndex::isOverridable(ValueRef ref) const {
    const Value& value = values_[ref];
    return value.input && value.initializer && model_->irVersion >= 4;
}

TensorPtr ModelIndex::constant(ValueRef ref) const {
    if (ref == kNone) return nullptr;
    const Value& value = values_[ref];
    if (value.producer != kNone)
        return nodes_[value.producer].is("Constant") ? constantValue(*nodes_[value.producer].node) : nullptr;
    return value.initializer && !isOverridable(ref) ? *value.initializer : nullptr;
}

TensorPtr ModelIndex::storedValue(ValueRef ref) const {
    return ref != kNone && values_[ref].initializer ? *values_[ref].initializer : constant(ref);
}

std::vector<ValueRef> ModelIndex::requiredInputs() const {
    std::vector<ValueRef> inputs = scopes_[kMainScope].inputs;
    std::erase_if(inputs,
                  [&](ValueRef input) { return values_[input].initializer || values_[input].sparse; });
    return inputs;
}

}  // namespace scalpel
