#include "core/model/tensor_walk.h"

#include <utility>

namespace scalpel {
namespace {

// Each update() changes its argument in place, and says whether it did.
class Mapper {
public:
    explicit Mapper(const TensorMap& replace) : replace_(replace) {}

    bool update(Model& model) { return updateAll(model.graph, model.training, model.functions); }

private:
    template <class... Parts>
    bool updateAll(Parts&... parts) {
        bool changed = false;
        ((changed |= update(parts)), ...);
        return changed;
    }

    template <class Part>
    bool update(std::vector<Part>& parts) {
        bool changed = false;
        for (Part& part : parts) changed |= update(part);
        return changed;
    }

    template <class Part>
    bool update(std::shared_ptr<const Part>& shared) {
        if (!shared) return false;
        Part copy = *shared;
        if (!update(copy)) return false;
        shared = std::make_shared<const Part>(std::move(copy));
        return true;
    }

    bool update(TensorPtr& tensor) {
        if (!tensor) return false;
        const TensorPtr before = std::exchange(tensor, replace_(tensor));
        return tensor != before;
    }

    bool update(NodePtr& node) {
        std::vector<Attribute> attributes = node->attributes;
        if (!update(attributes)) return false;
        Node copy = *node;
        copy.attributes = std::move(attributes);
        node = std::make_shared<const Node>(std::move(copy));
        return true;
    }

    bool update(SparseTensor& sparse) { return updateAll(sparse.values, sparse.indices); }
    bool update(Attribute& a) {
        return updateAll(a.tensor, a.graph, a.sparse, a.tensors, a.graphs, a.sparses);
    }
    bool update(Graph& graph) { return updateAll(graph.nodes, graph.initializers, graph.sparseInitializers); }
    bool update(Function& function) { return updateAll(function.body, function.defaults); }
    bool update(TrainingInfo& training) { return updateAll(training.initialization, training.algorithm); }

    const TensorMap& replace_;
};

// The same walk, without the copies that a change needs.
struct Collector {
    explicit Collector(const Model& model) { addAll(model.graph, model.training, model.functions); }

    std::vector<TensorPtr> tensors;
    std::set<const Tensor*> indices;

    template <class... Parts>
    void addAll(const Parts&... parts) {
        (add(parts), ...);
    }

    template <class Part>
    void add(const std::vector<Part>& parts) {
        for (const Part& part : parts) add(part);
    }

    template <class Part>
    void add(const std::shared_ptr<const Part>& shared) {
        if (shared) add(*shared);
    }

    void add(const TensorPtr& tensor) {
        if (tensor) tensors.push_back(tensor);
    }

    void add(const Node& node) { add(node.attributes); }
    void add(const SparseTensor& sparse) {
        addAll(sparse.values, sparse.indices);
        indices.insert(sparse.indices.get());
    }
    void add(const Attribute& a) { addAll(a.tensor, a.graph, a.sparse, a.tensors, a.graphs, a.sparses); }
    void add(const Graph& graph) { addAll(graph.nodes, graph.initializers, graph.sparseInitializers); }
    void add(const Function& function) { addAll(function.body, function.defaults); }
    void add(const TrainingInfo& training) { addAll(training.initialization, training.algorithm); }
};

}  // namespace

Model mapTensors(const Model& model, const TensorMap& replace) {
    Model result = model;
    Mapper(replace).update(result);
    return result;
}

std::vector<TensorPtr> allTensors(const Model& model) {
    return Collector(model).tensors;
}

std::set<const Tensor*> sparseIndices(const Model& model) {
    return Collector(model).indices;
}

uint64_t weightBytes(const Model& model) {
    uint64_t bytes = 0;
    for (const TensorPtr& tensor : allTensors(model)) bytes += tensor->storedSize();
    return bytes;
}

}  // namespace scalpel
