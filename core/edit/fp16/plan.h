#pragma once

#include "core/analysis/catalogue.h"
#include "core/analysis/shapes/shapes.h"
#include "core/model/subgraph_connections.h"

// The conversion is planned in units. Every unit starts as FP16 or BF16, and the steps declared below send
// some back.

namespace scalpel {

// The float32 operands of a node, of a subgraph connection, or of one input or output of the model, which
// change type together. What no unit covers stays float32.
struct Unit {
    NodeRef node = kNone;
    std::vector<Read> reads;
    std::vector<ValueRef> results;
    bool computes = false;  // Or else it only passes values on, or tests them.
    bool isHalf = true;
};

class PrecisionPlan {
public:
    PrecisionPlan(const Shapes& shapes, ElementType half, bool convertsInterface);

    ElementType half() const { return half_; }
    std::string_view halfName() const { return half_ == ElementType::Float16 ? "FP16" : "BF16"; }
    const Shapes& shapes() const { return shapes_; }
    const ModelIndex& index() const { return *shapes_.index; }
    const std::vector<SubgraphConnection>& connections() const { return connections_; }
    std::span<const Unit> units() const { return units_; }
    const std::map<NodeRef, std::string>& reasons() const { return reasons_; }

    bool isFloat32(ValueRef value) const;  // A float32 tensor, before the conversion.
    const Unit* unitOf(NodeRef node) const { return at(byNode_[node]); }
    const Unit* maker(ValueRef value) const { return at(byResult_[value]); }
    const Unit* unitOf(const Read& read) const;
    bool isMadeHalf(ValueRef value) const { return maker(value) && maker(value)->isHalf; }

    std::vector<Read> readsOf(ValueRef value) const;
    // Nothing if either type will do.
    std::optional<bool> wantsHalf(const Read& read) const;

    // The first reason given for a node stands. It is a clause such as "it sets a size".
    void keep(const Unit* unit, std::string_view reason);

private:
    const Unit* at(int32_t position) const { return position == kNone ? nullptr : &units_[position]; }
    void add(Unit unit);
    void addNode(NodeRef ref);

    const Shapes& shapes_;
    ElementType half_;
    std::vector<SubgraphConnection> connections_;
    std::vector<Unit> units_;
    std::vector<int32_t> byNode_;
    std::vector<int32_t> byResult_;
    std::map<std::array<int32_t, 3>, int32_t> byRead_;
    std::unordered_multimap<ValueRef, Read> outputReads_;
    std::map<NodeRef, std::string> reasons_;
};

// Convolutions, matrix products and recurrent layers: what FP16 is wanted for.
bool isLayer(const Node& node);

// What ONNX Runtime's own operators take, as far as the conversion needs to know. Null for the others.
std::shared_ptr<const OperatorInfo> lookUpRuntimeOperator(const Node& node);

void keepSizesExact(PrecisionPlan& plan);
void keepOutOfRange(PrecisionPlan& plan, const Progress& progress);
void keepKnownOverflows(PrecisionPlan& plan);
void removeRoundTrips(PrecisionPlan& plan);  // The last step.

}  // namespace scalpel
