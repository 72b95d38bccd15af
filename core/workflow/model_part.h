#pragma once

#include "core/proof/run_record.h"

namespace scalpel {

// A model, with the values to feed it.
struct FedModel {
    SnapshotPtr snapshot;
    Data inputs;
};

// Cuts any set of nodes out of a main graph. What they read from the others gets the value that it had in a
// run of the whole model.
class PartCutter {
public:
    PartCutter(const FedModel& whole, const Progress& progress);

    // How a tensor that is made outside the part gets in. Weights and shapes are always stored.
    enum class Feeding : uint8_t { AsInputs, AsWeights };

    // Nothing if the type of such a tensor is not known.
    std::optional<FedModel> cut(std::vector<NodeRef> nodes, Feeding feeding) const;

    // A subgraph or a function as a model of its own.
    std::optional<FedModel> lift(ScopeRef scope) const;

    const std::string& runFailure() const { return record_.failure; }

private:
    TensorPtr valueOf(ValueRef value) const;
    ValueInfo declare(ValueRef value) const;
    bool bringIn(ValueRef value, Feeding feeding, Graph& part, Data& inputs) const;
    FedModel withInputs(const SnapshotPtr& snapshot, const Data& known) const;

    FedModel whole_;
    const Progress& progress_;
    const Shapes& shapes_;
    const ModelIndex& index_;
    std::vector<bool> isConstant_;
    RunRecord record_;
};

}  // namespace scalpel
