#include <algorithm>
#include <set>
#include <unordered_set>

#include "core/analysis/catalogue.h"
#include "core/analysis/problems/problems.h"
#include "core/base/text.h"
#include "core/model/address.h"
#include "core/model/reach.h"
#include "core/runtime/runtime_types.h"

namespace scalpel {
namespace {

using enum Problem::Severity;

Cure cureBy(std::string edit) {
    return {{std::move(edit)}};
}

class Inspection {
public:
    explicit Inspection(const Shapes& shapes) : shapes_(shapes), index_(*shapes.index) {}

    Problems run() {
        checkVersions();
        for (ScopeRef scope = 0; scope < std::ssize(index_.scopes()); ++scope) {
            checkOrder(scope);
            checkNodes(scope);
            checkDeclarations(scope);
            checkUse(scope);
        }
        for (ValueRef value = 0; value < std::ssize(index_.values()); ++value) {
            checkDefinition(value);
            checkData(value);
        }
        return std::move(problems_);
    }

private:
    std::string nameOf(ValueRef value) const { return quote(index_.value(value).name); }
    std::string nodeText(NodeRef node) const { return describe(*index_.node(node).node); }

    void checkVersions() {
        const Model& model = *index_.model();
        if (model.irVersion < 1) problems_.push_back({"version", "The model has no IR version."});
        if (model.irVersion > kNewestRuntimeIrVersion)
            problems_.push_back(
                {"version", formatted("The IR version is {}, and ONNX Runtime knows {} at most.",
                                      model.irVersion, kNewestRuntimeIrVersion)});
        if (index_.standardOpset(kMainScope) > kNewestRuntimeOpset)
            problems_.push_back(
                {"version", formatted("The opset is {}, and ONNX Runtime knows {} at most.",
                                      index_.standardOpset(kMainScope), kNewestRuntimeOpset)});
        std::set<std::string_view> keys;
        for (const KeyValue& entry : model.metadata) {
            if (!keys.insert(entry.key).second)
                problems_.push_back(
                    {"metadata", formatted("The metadata has the key {} twice.", quote(entry.key))});
        }
    }

    void checkOrder(ScopeRef ref) {
        const Scope& scope = index_.scope(ref);
        if (scope.order == scope.nodes && !scope.hasCycle) return;
        // In a cycle, even the best order has a node that reads what comes after it.
        std::unordered_set<NodeRef> passed;
        for (const NodeRef node : scope.hasCycle ? scope.order : scope.nodes) {
            const std::vector<ValueRef> read = index_.node(node).reads();
            const auto early = std::ranges::find_if(read, [&](ValueRef v) {
                return index_.value(v).scope == ref && index_.value(v).producer != kNone &&
                       !passed.contains(index_.value(v).producer);
            });
            passed.insert(node);
            if (early == read.end()) continue;
            if (!scope.hasCycle)
                return problems_.push_back(
                    {"unsorted",
                     formatted("The nodes are out of order: {} is stored before the node that makes {}.",
                               nodeText(node), nameOf(*early)),
                     node, kNone, cureBy("toposort")});
            problems_.push_back({"cycle",
                                 formatted("There is a cycle: {} reads {}, which depends on its result.",
                                           nodeText(node), nameOf(*early)),
                                 node});
        }
    }

    void checkNodes(ScopeRef scope) {
        std::unordered_set<std::string_view> names;
        std::set<std::string_view> domains;
        for (const NodeRef ref : index_.scope(scope).nodes) {
            const Node& node = *index_.node(ref).node;
            if (!node.name.empty() && !names.insert(node.name).second)
                problems_.push_back(
                    {"duplicate_name",
                     formatted("Two nodes are called {}, which ONNX Runtime refuses.", quote(node.name)), ref,
                     kNone, cureBy("unique_names")});
            if (opsetVersion(index_.opsets(scope), node.domain) > 0 || !domains.insert(node.domain).second)
                continue;
            std::optional<Cure> cure;
            if (!node.isStandard() && !index_.scope(scope).function)
                cure = Cure{{"opset", {{"opsets", {node.domain + ":1"}}}}, "Import the domain"};
            problems_.push_back({"opset",
                                 formatted("No opset is imported for the domain {}, which {} is in.",
                                           quote(node.isStandard() ? "ai.onnx" : node.domain), nodeText(ref)),
                                 ref, kNone, cure});
        }
    }

    void checkDeclarations(ScopeRef ref) {
        const Scope& scope = index_.scope(ref);
        const bool isFunction = scope.function && scope.owner == kNone;
        if (scope.graph->name.empty() && !isFunction)
            problems_.push_back({"declaration",
                                 formatted("There is no name for {}.", describeScope(index_, ref)),
                                 scope.owner});
        for (const auto list : {&Graph::inputs, &Graph::outputs, &Graph::valueInfos}) {
            for (const ValueInfo& info : scope.graph->*list) {
                const ValueRef value = index_.lookUp(ref, info.name);
                if (value == kNone) continue;
                const Type real = shapes_.type(value);
                const bool isFed = ref == kMainScope && list == &Graph::inputs;
                const bool isIncomplete = !info.type.isKnown() || (info.type.isTensor() && !info.type.shape);
                if (ref == kMainScope && list != &Graph::valueInfos && isIncomplete) {
                    std::optional<Cure> cure;
                    if (!isFed && real.isKnown() && real.shape) cure = cureBy("drop_stale_types");
                    problems_.push_back(
                        {"declaration",
                         formatted("The {} {} is declared without {}.", isFed ? "input" : "output",
                                   nameOf(value), info.type.isKnown() ? "a shape" : "an element type"),
                         kNone, value, cure});
                } else if (isStale(shapes_, value, info.type)) {
                    problems_.push_back({"stale_type",
                                         formatted("{} is declared as {}, but is {}.", nameOf(value),
                                                   toString(info.type), toString(real)),
                                         kNone, value, cureBy("drop_stale_types")});
                }
            }
        }
        for (const ValueRef output : scope.outputs) {
            if (index_.value(output).scope != ref)
                problems_.push_back(
                    {"undefined",
                     formatted("{} is returned by {}, which does not make it. An Identity would.",
                               nameOf(output), describeScope(index_, ref)),
                     scope.owner});
        }
    }

    void checkUse(ScopeRef ref) {
        const Scope& scope = index_.scope(ref);
        if (!index_.model()->training.empty()) return;
        const std::vector<bool> isLive = findUpstream(index_, ref, scope.outputs);
        const auto isDead = [&](NodeRef node) { return !isLive[node]; };
        if (const auto count = std::ranges::count_if(scope.nodes, isDead); count > 0) {
            const NodeRef first = *std::ranges::find_if(scope.nodes, isDead);
            problems_.push_back({"unused",
                                 formatted("No output depends on {}{}.", nodeText(first),
                                           count > 1 ? " and " + counted(count - 1, "more node") : ""),
                                 first, kNone, cureBy("cleanup"), Warning});
        }
        std::vector<std::string> unread;
        for (const TensorPtr& tensor : scope.graph->initializers) {
            const ValueRef value = index_.lookUp(ref, tensor->name);
            if (index_.value(value).uses.empty() && !index_.value(value).isOutput && index_.constant(value))
                unread.push_back(tensor->name);
        }
        if (!unread.empty())
            problems_.push_back({"unused", formatted("Nothing reads {}.", quoteSome(unread)), kNone,
                                 index_.lookUp(ref, unread.front()), cureBy("cleanup"), Warning});
    }

    void checkDefinition(ValueRef ref) {
        const Value& value = index_.value(ref);
        const Scope& scope = index_.scope(value.scope);
        if (!value.isDefined()) {
            const NodeRef reader = value.uses.empty() ? kNone : value.uses.front().reader;
            std::optional<Cure> cure;
            if (!scope.function && reader != kNone) {
                const std::string guess = addressOf(index_, ref) + ":float32:[?]";
                cure = Cure{.edit = {"declare_input", {{"input", {guess}}}}, .needsUser = true};
            }
            return problems_.push_back(
                {"undefined",
                 formatted("Nothing makes {}, which {}.", nameOf(ref),
                           reader == kNone ? "is an output" : nodeText(reader) + " reads"),
                 reader, ref, cure});
        }
        if (index_.lookUp(value.scope, value.name) != ref)
            problems_.push_back({"duplicate_name",
                                 formatted("{} is defined twice, the second time by {}.", nameOf(ref),
                                           nodeText(value.producer)),
                                 value.producer, kNone, cureBy("unique_names")});
        if (value.producer != kNone && hidesOuterValue(index_, ref))
            problems_.push_back(
                {"duplicate_name",
                 formatted("{} hides a tensor of the same name in a graph around it.", nameOf(ref)),
                 value.producer, kNone, cureBy("unique_names")});
        if (value.initializer && !value.input && index_.model()->irVersion < 4)
            problems_.push_back(
                {"declaration",
                 formatted("Below IR version 4, the initializer {} must be an input too.", nameOf(ref)),
                 kNone, ref});
    }

    void checkData(ValueRef ref) {
        const TensorPtr tensor = index_.storedValue(ref);
        if (!tensor) return;
        if (!tensor->isReadable()) {
            const std::string_view location = tensor->external->location();
            if (tensor->external->state != ExternalData::State::Ignored &&
                absentFiles_.insert(location).second)
                problems_.push_back(
                    {"missing_data",
                     formatted("The data file {} is missing, too short, or in a place that runtimes refuse.",
                               quote(location)),
                     kNone, ref});
        } else if (tensor->encoding == Encoding::Raw && rawSize(*tensor) &&
                   tensor->storedSize() != rawSize(*tensor)) {
            problems_.push_back({"weights",
                                 formatted("{} is {}, but has {} of values.", nameOf(ref),
                                           toString(tensor->type()), counted(tensor->storedSize(), "byte")),
                                 kNone, ref});
        }
    }

    const Shapes& shapes_;
    const ModelIndex& index_;
    std::set<std::string_view> absentFiles_;
    Problems problems_;
};

}  // namespace

bool isStale(const Shapes& shapes, ValueRef value, const Type& declared) {
    const Type real = shapes.type(value);
    if (shapes.fact(value).isAssumed || !real.isKnown() || !declared.isKnown()) return false;
    const auto fits = [](const Dim& a, const Dim& b) {
        return !a.value || !b.value || a.value == b.value || a.value < 0;
    };
    return real.element != declared.element ||
           (real.wrappers.empty() != declared.wrappers.empty() &&
            shapes.index->value(value).producer != kNone) ||
           (real.shape && declared.shape && !std::ranges::equal(*declared.shape, *real.shape, fits));
}

Problems findStructuralProblems(const Shapes& shapes) {
    return Inspection(shapes).run();
}

}  // namespace scalpel
