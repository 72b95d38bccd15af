#include "core/edit/opset/conformance.h"

#include <algorithm>

#include "core/base/text.h"

namespace scalpel::opset {
namespace {

void dropDefaults(Site& site, const OperatorInfo& from, const OperatorInfo& to) {
    for (const AttributeInfo& known : from.attributes) {
        if (std::ranges::contains(to.attributes, known.name, &AttributeInfo::name)) continue;
        const auto isDefault = [&](const Attribute* given) {
            return !given || (known.preset && haveSameValue(*given, *known.preset));
        };
        const bool isMemoryHint = known.name == "consumed_inputs";
        const std::vector<const Attribute*> values = site.candidates(known.name);
        const bool isUnused = !values.empty() && std::ranges::all_of(values, isDefault);
        if (!isMemoryHint && !isUnused)
            fail("opset {} has no attribute {} for it", site.target(), quote(known.name));
        site.node.erase(known.name);
    }
}

}  // namespace

std::shared_ptr<const OperatorInfo> schemaAt(const Node& node, int64_t opset) {
    return lookUpOperator(node, std::array{Opset{"", opset}});
}

void dropUnused(Site& site, const OperatorInfo& from, const OperatorInfo& to) {
    dropDefaults(site, from, to);
    Node& node = site.node;
    while (!node.inputs.empty() && !to.input(node.inputs.size() - 1)) {
        const size_t slot = node.inputs.size() - 1;
        if (site.has(slot))
            fail("opset {} has no input {} for it", site.target(), quote(from.inputName(slot)));
        node.inputs.pop_back();
    }
    while (!node.outputs.empty() && !to.output(node.outputs.size() - 1)) {
        const size_t slot = node.outputs.size() - 1;
        if (site.isRead(slot))
            fail("opset {} has no output {} for it", site.target(), quote(from.outputName(slot)));
        node.outputs.pop_back();
    }
}

void requireForm(const Site& site) {
    const auto schema = schemaAt(site.node, site.target());
    const auto require = [&](bool isGiven, std::string_view kind, const std::string& name) {
        if (!isGiven) fail("opset {} requires its {} {}", site.target(), kind, quote(name));
    };
    for (size_t slot = 0; slot < schema->inputs.size(); ++slot) {
        const OperandInfo& input = schema->inputs[slot];
        require(input.isOptional || input.isVariadic || site.has(slot), "input", input.name);
    }
    for (size_t slot = 0; slot < schema->outputs.size(); ++slot) {
        const OperandInfo& output = schema->outputs[slot];
        require(output.isOptional || output.isVariadic || !site.output(slot).empty(), "output", output.name);
    }
    for (const AttributeInfo& attribute : schema->attributes)
        require(!attribute.isRequired || site.node.attribute(attribute.name), "attribute", attribute.name);
}

std::optional<std::string> findTypeMisfit(const Site& site, int64_t opset) {
    const auto schema = schemaAt(site.node, opset);
    std::vector<std::pair<const OperandInfo*, std::string>> operands;
    operands.reserve(site.node.inputs.size() + site.node.outputs.size());
    for (size_t slot = 0; slot < site.node.inputs.size(); ++slot)
        operands.emplace_back(schema->input(slot), site.input(slot));
    for (size_t slot = 0; slot < site.node.outputs.size(); ++slot)
        operands.emplace_back(schema->output(slot), site.output(slot));

    std::map<std::string_view, std::pair<const OperandInfo*, Type>> bound;  // By type variable.
    for (const auto& [operand, name] : operands) {
        const Type type{.element = site.fact(name).element, .wrappers = site.fact(name).wrappers};
        if (!operand || !type.isKnown()) continue;
        if (!operand->takes(type))
            return formatted("opset {} takes no {} for its {}", opset, toString(type), quote(operand->name));
        // The values that a Loop or a Scan carries share a variable, but not a type.
        if (operand->isVariadic) continue;
        const auto& [first, firstType] =
            bound.try_emplace(operand->typeVariable, operand, type).first->second;
        if (type != firstType)
            return formatted("opset {} needs one type for its {} and {}, which are {} and {}", opset,
                             quote(first->name), quote(operand->name), toString(firstType), toString(type));
    }
    return std::nullopt;
}

}  // namespace scalpel::opset
