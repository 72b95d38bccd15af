#include "core/edit/fp16/writer.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/model/half.h"
#include "core/model/tensor_values.h"
#include "core/rewrite/builder.h"
#include "core/rewrite/rewire.h"

namespace scalpel {
namespace {

// A tensor keeps its name. Where it is needed in both types, the second is called NAME_fp32, NAME_fp16 or
// NAME_bf16.
class Writer {
public:
    Writer(Draft& draft, const PrecisionPlan& plan)
        : draft_(draft), plan_(plan), index_(plan.index()), isNowHalf_(index_.values().size()) {}

    void run() {
        for (ValueRef value = 0; value < std::ssize(index_.values()); ++value) {
            if (plan_.isFloat32(value)) convert(value);
        }
        for (const Unit& unit : plan_.units()) {
            if (unit.isHalf && unit.node != kNone) convertAttributes(unit.node);
        }
        for (ScopeRef scope = 0; scope < std::ssize(index_.scopes()); ++scope) redeclare(scope);
        for (const auto& [node, reason] : plan_.reasons()) {
            if (index_.node(node).node->remark != reason) draft_.node(node).remark = reason;
        }
    }

private:
    ElementType elementFor(bool isHalf) const { return isHalf ? plan_.half() : ElementType::Float; }

    void convert(ValueRef ref) {
        const Value& value = index_.value(ref);
        const TensorPtr constant = index_.constant(ref);
        std::array<std::vector<Read>, 2> wanting;  // FP32, then FP16.
        std::optional<bool> asOutput;
        for (const Read& read : plan_.readsOf(ref)) {
            const std::optional<bool> wantsHalf = plan_.wantsHalf(read);
            if (wantsHalf) wanting[*wantsHalf ? 1 : 0].push_back(read);
            if (read.outputOf == kMainScope) asOutput = wantsHalf;
        }
        const bool isMadeHalf =
            constant ? asOutput.value_or(wanting[0].empty() && !wanting[1].empty()) : plan_.isMadeHalf(ref);
        const bool isHalf = asOutput.value_or(isMadeHalf);
        isNowHalf_[ref] = isHalf;
        if (constant && isHalf) store(value, toHalf(*constant, plan_.half()));
        const std::vector<Read>& others = wanting[isHalf ? 0 : 1];
        if (others.empty() && isHalf == isMadeHalf) return;

        const std::string name(value.name);
        const std::string twin =
            draft_.freshName(name + (isHalf ? "_fp32" : "_" + lowercase(plan_.halfName())));
        for (const Read& read : others) reconnect(read, twin, !isHalf);
        if (constant) {
            addTwin(ref, withName(isHalf ? constant : toHalf(*constant, plan_.half()), twin));
        } else if (isHalf == isMadeHalf) {
            addCast(ref, name, twin, !isHalf);
        } else {
            renameResult(draft_, ref, twin);
            addCast(ref, twin, name, isHalf);
        }
    }

    void reconnect(const Read& read, const std::string& name, bool isHalf) {
        if (read.reader != kNone) {
            rewire(draft_, std::array{Use{read.reader, read.slot}}, name);
            return;
        }
        ValueInfo& output = draft_.graph(read.outputOf).outputs[read.slot];
        output.name = name;
        if (output.type.isKnown()) output.type.element = elementFor(isHalf);
    }

    void store(const Value& value, const TensorPtr& half) {
        if (value.initializer) {
            const auto position = value.initializer - index_.scope(value.scope).graph->initializers.data();
            draft_.graph(value.scope).initializers[position] = half;
        } else {
            draft_.node(value.producer).attributes = {tensorAttribute("value", half)};
        }
    }

    // The twin of a Constant node is a node too.
    void addTwin(ValueRef ref, const TensorPtr& twin) {
        Builder builder(draft_, afterDefinition(index_, ref));
        if (index_.value(ref).producer == kNone) {
            builder.define(twin, index_.value(ref).isOutput);
        } else {
            builder.add(constantNode(twin));
        }
    }

    void addCast(ValueRef beside, const std::string& from, const std::string& to, bool isHalf) {
        Builder builder(draft_, afterDefinition(index_, beside));
        builder.add({"Cast", {from}, {to}, {castTo(elementFor(isHalf))}, draft_.freshName(to + "_cast")});
    }

    void convertAttributes(NodeRef ref) {
        const Node& node = *index_.node(ref).node;
        if (node.is("Cast")) draft_.node(ref).set(castTo(plan_.half()));
        // ONNX Runtime's CPU provider can fail to load a Cast from FP16 to FP16.
        const ValueRef source = index_.node(ref).input(0);
        if (node.is("Cast") && source != kNone &&
            (plan_.shapes().fact(source).element == plan_.half() || isNowHalf_[source])) {
            draft_.node(ref).op = "Identity";
            draft_.node(ref).attributes.clear();
        }
        if (!node.is("ConstantOfShape")) return;
        const Attribute* fill = node.attribute("value");
        draft_.node(ref).set(tensorAttribute(
            "value", fill && fill->tensor ? toHalf(*fill->tensor, plan_.half())
                                          : makeTensor(plan_.half(), {1}, std::array{Number(0)})));
    }

    void redeclare(ScopeRef scope) {
        const Graph& graph = *index_.scope(scope).graph;
        for (const auto list : {&Graph::inputs, &Graph::outputs, &Graph::valueInfos}) {
            for (size_t i = 0; i < (graph.*list).size(); ++i) {
                const ValueInfo& info = (graph.*list)[i];
                const ValueRef value = index_.lookUp(scope, info.name);
                if (value == kNone || !isNowHalf_[value] || !info.type.isKnown()) continue;
                ValueInfo& changed = (draft_.graph(scope).*list)[i];
                if (changed.name == info.name) changed.type.element = plan_.half();
            }
        }
    }

    Draft& draft_;
    const PrecisionPlan& plan_;
    const ModelIndex& index_;
    std::vector<bool> isNowHalf_;
};

}  // namespace

void writePrecision(Draft& draft, const PrecisionPlan& plan) {
    Writer(draft, plan).run();
}

}  // namespace scalpel
