#include "core/edit/surgery/extract.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/pass_report.h"
#include "core/edit/surgery/new_node.h"
#include "core/edit/typed_name.h"
#include "core/model/address.h"
#include "core/model/reach.h"
#include "core/rewrite/unused.h"

namespace scalpel {
namespace {

struct Cut {
    StringList inputs;
    StringList outputs;
    bool keepsInputs = false;
};

using Ends = std::vector<TypedName>;

Ends parseEnds(const ModelIndex& index, const StringList& words) {
    Ends ends;
    for (const std::string& word : words) {
        // A part lies in one graph, so a selector reaches into another only by its address.
        const auto isEligible = [&](ValueRef value) {
            return index.value(value).scope == kMainScope || word.contains('@');
        };
        for (const TypedName& end : selectTypedNames(index, word, isEligible, "tensor of the main graph")) {
            if (!std::ranges::contains(ends, end.tensor, &TypedName::tensor)) ends.push_back(end);
        }
    }
    return ends;
}

std::vector<ValueRef> tensorsOf(const Ends& ends) {
    std::vector<ValueRef> tensors(ends.size());
    std::ranges::transform(ends, tensors.begin(), &TypedName::tensor);
    return tensors;
}

// The part may lie in a subgraph or a function, which then becomes the main graph.
class Extractor {
public:
    Extractor(Draft& draft, const Cut& settings)
        : draft_(draft),
          index_(draft.index()),
          inputs_(parseEnds(index_, settings.inputs)),
          outputs_(parseEnds(index_, settings.outputs)),
          keepsInputs_(inputs_.empty() || settings.keepsInputs) {
        for (const Ends* ends : {&inputs_, &outputs_}) {
            for (const TypedName& end : *ends) scope_ = std::max(scope_, index_.value(end.tensor).scope);
        }
        if (!outputs_.empty()) return;
        for (const ValueRef output : index_.scope(scope_).outputs) outputs_.push_back({output});
    }

    void run() {
        Graph part = *index_.scope(scope_).graph;
        const std::vector<bool> isKept =
            findUpstream(index_, scope_, tensorsOf(outputs_), tensorsOf(inputs_));
        findSources(isKept);
        for (const TypedName& input : inputs_) given_.insert(index_.value(input.tensor).name);
        keepNodes(part, isKept);
        std::erase_if(part.initializers,
                      [&](const TensorPtr& tensor) { return given_.contains(tensor->name); });
        std::erase_if(part.sparseInitializers,
                      [&](const SparseTensor& s) { return s.values && given_.contains(s.values->name); });
        declareInputs(part);
        part.outputs.clear();
        for (const TypedName& output : outputs_) part.outputs.push_back(declare(output));
        std::erase_if(part.valueInfos, [&](const ValueInfo& info) {
            const ValueRef value = index_.lookUp(scope_, info.name);
            const NodeRef producer = value == kNone ? kNone : index_.value(value).producer;
            return given_.contains(info.name) || (producer != kNone && !isKept[producer]) ||
                   std::ranges::contains(outputs_, value, &TypedName::tensor);
        });
        if (part.name.empty()) part.name = "part";

        Model& model = draft_.model();
        for (const Opset& opset : index_.opsets(scope_)) {
            if (opsetVersion(model.opsets, opset.domain) == 0) model.opsets.push_back(opset);
        }
        model.graph = std::make_shared<Graph>(std::move(part));
        if (!model.training.empty())
            draft_.report.warnings.emplace_back("The training information was left out.");
        model.training.clear();
        if (unranked_.empty()) return;
        draft_.report.warnings.push_back(
            formatted("The rank of {} is unknown. ONNX Runtime accepts that, but ONNX's checker wants a "
                      "shape: give it as NAME:[DIMS].",
                      quoteSome(unranked_)));
    }

private:
    std::string name(ValueRef value) const { return std::string(index_.value(value).name); }

    void findSources(const std::vector<bool>& isKept) {
        std::set read(std::from_range, tensorsOf(outputs_));
        for (const NodeRef node : index_.scope(scope_).nodes) {
            if (!isKept[node]) continue;
            if (index_.node(node).node->refersToCaller())
                fail("{} takes an attribute from its function's caller, so it cannot stand alone.",
                     describe(*index_.node(node).node));
            read.insert_range(index_.node(node).inputs);
            read.insert_range(index_.node(node).captures);
        }
        read.erase(kNone);
        StringList idle;
        for (const TypedName& input : inputs_) {
            if (read.erase(input.tensor) == 0) idle.push_back(name(input.tensor));
        }
        if (!idle.empty())
            draft_.report.warnings.push_back(formatted("No output depends on {}.", quoteSome(idle)));
        for (const ValueRef ref : read) {
            const Value& value = index_.value(ref);
            if (value.scope != scope_ || (value.producer == kNone && !value.sparse)) sources_.push_back(ref);
        }
    }

    void keepNodes(Graph& part, const std::vector<bool>& isKept) {
        const std::vector<NodePtr> all = std::exchange(part.nodes, {});
        for (size_t i = 0; i < all.size(); ++i) {
            if (!isKept[index_.scope(scope_).nodes[i]]) continue;
            part.nodes.push_back(all[i]);
            // One of its results may now be an input, while another is still needed.
            const auto isGiven = [&](const std::string& output) { return given_.contains(output); };
            if (std::ranges::none_of(all[i]->outputs, isGiven)) continue;
            auto node = std::make_shared<Node>(*all[i]);
            for (std::string& output : node->outputs)
                if (isGiven(output)) output = draft_.freshName(formatted("{}_unused", output));
            part.nodes.back() = node;
        }
    }

    void declareInputs(Graph& part) {
        part.inputs.clear();
        for (const TypedName& input : inputs_) part.inputs.push_back(declare(input));
        StringList missing;
        for (const ValueRef ref : sources_) {
            const Value& value = index_.value(ref);
            const TensorPtr stored = index_.storedValue(ref);
            if (stored && value.scope != scope_) part.initializers.push_back(withName(stored, name(ref)));
            if (stored && !value.input && index_.model()->irVersion >= 4) continue;
            if (!stored && (!keepsInputs_ || !value.isDefined())) {
                missing.push_back(name(ref));
            } else {
                part.inputs.push_back(declare({ref}));
            }
        }
        if (!missing.empty())
            fail(
                "The chosen inputs do not suffice: the outputs also depend on {}. Add {} to the inputs, or a "
                "tensor that comes after.",
                quoteSome(missing, 12), missing.size() == 1 ? "it" : "them");
        // An unused default may be fed, and so would stay an input.
        std::erase_if(part.initializers, [&](const TensorPtr& tensor) {
            return !std::ranges::contains(sources_, index_.lookUp(scope_, tensor->name));
        });
    }

    ValueInfo declare(const TypedName& end) {
        const Value& value = index_.value(end.tensor);
        if (index_.lookUp(scope_, value.name) != end.tensor)
            fail("{} is not in {}, where the other tensors are.", quote(value.name),
                 describeScope(index_, scope_));
        const ValueInfo* declared = value.input;
        if (!declared && value.isOutput) declared = value.stored;
        ValueInfo info = declared && value.scope == kMainScope
                             ? *declared
                             : ValueInfo{name(end.tensor), draft_.shapes().type(end.tensor)};
        if (!info.type.shape && value.stored) info.type.shape = value.stored->type.shape;
        info.type.element = end.element.value_or(info.type.element);
        if (end.shape) info.type.shape = end.shape;
        if (!info.type.isKnown())
            fail("Nothing in the model tells the element type of {}. Give it as NAME:[DIMS]:DTYPE.",
                 quote(value.name));
        const Fact& fact = draft_.shapes().fact(end.tensor);
        if (end.element && !fact.isAssumed && fact.element != ElementType::Undefined &&
            fact.element != end.element)
            fail("{} is {}, not {}.", quote(value.name), toString(fact.element), toString(*end.element));
        if (info.type.isTensor() && !info.type.shape) unranked_.push_back(info.name);
        return info;
    }

    Draft& draft_;
    const ModelIndex& index_;
    Ends inputs_;
    Ends outputs_;
    bool keepsInputs_;
    ScopeRef scope_ = kMainScope;
    std::vector<ValueRef> sources_;  // What the part reads and neither makes nor is given.
    std::set<std::string_view> given_;
    StringList unranked_;
};

void extractPart(Draft& draft, const Cut& settings) {
    const SnapshotPtr before = draft.snapshot();
    Extractor(draft, settings).run();
    draft.commit();
    removeUnused(draft);
    reportChange(draft, "Cut", before->index());
}

}  // namespace

std::array<Edit, 2> halvingEdits(const ModelIndex& index, std::span<const ValueRef> tensors) {
    // An output that lies before the cut stays with the first half.
    const std::vector<bool> isAfter = findDownstream(index, {tensors.begin(), tensors.end()});
    StringList cut;
    for (const ValueRef tensor : tensors) {
        if (index.value(tensor).scope != kMainScope)
            fail("A model can be cut in two only at tensors of its main graph.");
        cut.emplace_back(index.value(tensor).name);
    }
    StringList early = cut;
    StringList late;
    for (const ValueRef output : index.scope(kMainScope).outputs) {
        const Value& value = index.value(output);
        StringList& half = value.producer != kNone && isAfter[value.producer] ? late : early;
        half.emplace_back(value.name);
    }
    if (late.empty())
        fail("No output of the model comes after {}, so there is no second half.", quoteSome(cut));
    return {Edit{"extract", {{"outputs", early}}},
            Edit{"extract", {{"inputs", cut}, {"outputs", late}, {"keep_inputs", {}}}}};
}

Edit cutAround(const ModelIndex& index, std::span<const NodeRef> nodes) {
    const Boundary boundary = boundaryOf(index, nodes);
    const ScopeRef scope = index.node(nodes.front()).scope;
    const std::vector<bool> varies = findDownstream(index, index.requiredInputs());
    StringList inputs;
    for (const ValueRef input : boundary.inputs) {
        if (input == kNone || index.storedValue(input)) continue;
        const NodeRef producer = index.value(input).producer;
        if (producer == kNone || scope != kMainScope || varies[producer])
            inputs.push_back(addressOf(index, input));
    }
    StringList outputs;
    for (const ValueRef output : boundary.outputs) {
        if (output != kNone) outputs.push_back(addressOf(index, output));
    }
    return {"extract", {{"inputs", inputs}, {"outputs", outputs}, {"keep_inputs", {}}}};
}

EditKind extractEdit() {
    return Declaration<Cut>({.id = "extract",
                             .title = "Cut",
                             .help = "Keep the part between these tensors",
                             .changesTypes = true})
        .list(&Cut::inputs, {"inputs", "The new inputs. The shape and the type may be auto, or left out",
                             "NAME:[DIMS]:DTYPE"})
        .list(&Cut::outputs, {"outputs", "The new outputs", "NAME:DTYPE"})
        .toggle(&Cut::keepsInputs,
                {"keep_inputs", "Also keep the model's own inputs, where the part needs them"})
        .menu({Section::Cuts, "Cut at named tensors…"})
        .appliedBy(extractPart);
}

}  // namespace scalpel
