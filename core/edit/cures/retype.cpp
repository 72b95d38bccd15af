#include <algorithm>

#include "core/analysis/catalogue.h"
#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/pass_report.h"
#include "core/io/npy.h"
#include "core/model/selectors.h"
#include "core/rewrite/builder.h"
#include "core/rewrite/rewire.h"
#include "core/rewrite/unused.h"

namespace scalpel {
namespace {

struct Retyping {
    std::string types;
    StringList operators;
    bool changesEnds = false;
};

// They pick or move values, so a truth value survives as 0 or 1.
bool onlyMovesValues(const Node& node) {
    return node.isOneOf({"Concat", "Equal", "Expand", "Flatten", "Gather", "GatherElements", "GatherND",
                         "Identity", "Pad", "ReduceMax", "ReduceMin", "Reshape", "Slice", "Split", "Squeeze",
                         "Tile", "Transpose", "Unsqueeze", "Where"});
}

// Their types say what their bits mean, or what they return.
bool dependsOnType(const Node& node) {
    return node.op.starts_with("Bit") || node.op.ends_with("uantizeLinear") ||
           node.op.starts_with("QLinear") || node.op.ends_with("Integer") || node.op.ends_with("Like") ||
           node.op.contains("Sequence") || node.op.starts_with("Optional") || node.is("Bernoulli");
}

struct TypeChange {
    ElementType from = ElementType::Undefined;
    ElementType to = ElementType::Undefined;
};

TypeChange parseTypeChange(const std::string& word) {
    const StringList names = split(word, ':');
    if (names.size() != 2) fail("{} does not give two types. Write it like float64:float32.", quote(word));
    const ElementType from = parseElementType(names[0]);
    const ElementType to = parseElementType(names[1]);
    const bool areFloats = isFloat(from) && isFloat(to) && std::min(traits(from).bits, traits(to).bits) >= 16;
    const bool areIntegers = (isInteger(from) || from == ElementType::Bool) && isInteger(to) &&
                             std::min(traits(from).bits, traits(to).bits) >= 8;
    if (from == to || !(areFloats || areIntegers))
        fail("{} cannot stand for {}. A float becomes another float, and an integer or bool another integer.",
             toString(to), toString(from));
    return {from, to};
}

// The model's inputs and outputs get the new type and keep their names. Casts lead to the nodes as they are.
void retypeEnds(Draft& draft, const TypeChange& change) {
    const ModelIndex& index = draft.index();
    const Scope& main = index.scope(kMainScope);
    const auto changes = [&](const ValueInfo& info) {
        return info.type.isTensor() && info.type.element == change.from;
    };
    StringList names;
    for (size_t i = 0; i < main.inputs.size(); ++i) {
        const Value& input = index.value(main.inputs[i]);
        if (!changes(*input.input) || input.initializer || input.isOutput) continue;
        draft.graph(kMainScope).inputs[i].type.element = change.to;
        const Gap gap = openGapBefore(draft, main.inputs[i], input.uses,
                                      formatted("{}_{}", input.name, toString(change.from)));
        Builder(draft, startOf(kMainScope)).cast(gap.source, change.from, gap.result);
        names.push_back(gap.source);
    }
    for (size_t i = 0; i < main.outputs.size(); ++i) {
        const Value& output = index.value(main.outputs[i]);
        if (!changes(main.graph->outputs[i]) || output.producer == kNone) continue;
        draft.graph(kMainScope).outputs[i].type.element = change.to;
        if (std::ranges::contains(names, output.name)) continue;
        const std::string inner = draft.freshName(formatted("{}_{}", output.name, toString(change.from)));
        renameInNodes(draft, main.outputs[i], inner);
        names.emplace_back(output.name);
        Builder(draft, afterNode(index, output.producer)).cast(inner, change.to, names.back());
    }
    if (names.empty()) return;
    std::erase_if(draft.graph(kMainScope).valueInfos,
                  [&](const ValueInfo& info) { return std::ranges::contains(names, info.name); });
    draft.report.warnings.push_back(
        formatted("Callers must now give or take {} as {}.", quoteSome(names, 8), toString(change.to)));
    draft.commit();
}

// A changed node reads and makes twins of its tensors, in the new type. A Cast leads back for other readers.
class Retyper {
public:
    Retyper(Draft& draft, const TypeChange& change, const StringList& operators)
        : draft_(draft),
          shapes_(draft.shapes()),
          index_(draft.index()),
          operators_(operators),
          from_(change.from),
          to_(change.to) {}

    // Returns how many nodes it has changed.
    size_t run() {
        size_t count = 0;
        for (const Scope& scope : index_.scopes()) {
            // A function's types are those of each call.
            if (scope.function) continue;
            for (const NodeRef ref : scope.order) {
                draft_.progress().throwIfCancelled();
                if (index_.node(ref).node->is("Cast") ? retypeCast(ref) : retypeNode(ref)) ++count;
            }
        }
        reportLeft(draft_, left_, "alone");
        return count;
    }

private:
    bool hasOldType(ValueRef value) const {
        return value != kNone && shapes_.fact(value).element == from_ && shapes_.fact(value).wrappers.empty();
    }

    std::string nameOf(ValueRef value) const { return std::string(index_.value(value).name); }
    std::string twinName(ValueRef value) const {
        return draft_.freshName(formatted("{}_{}", nameOf(value), toString(to_)));
    }

    bool isChosen(const Node& node) const {
        const auto isMeant = [&](const std::string& word) { return matchesOperator(word, node.op); };
        return operators_.empty() || std::ranges::any_of(operators_, isMeant);
    }

    // False for a constant that the new type cannot hold.
    bool canHaveTwin(ValueRef value) const {
        const TensorPtr constant = index_.constant(value);
        return !constant || attempt([&] { return convertElements(constant, to_); }).has_value();
    }

    std::string twinOf(ValueRef value) {
        if (const auto known = twins_.find(value); known != twins_.end()) return known->second;
        Builder builder(draft_, afterDefinition(index_, value));
        const std::string name = twinName(value);
        if (const TensorPtr constant = index_.constant(value)) {
            builder.define(withName(convertElements(constant, to_), name));
        } else {
            builder.cast(nameOf(value), to_, name);
        }
        return twins_[value] = name;
    }

    std::vector<size_t> inputsToChange(const IndexedNode& entry, const OperatorInfo& schema) const {
        std::vector<size_t> slots;
        for (size_t slot = 0; slot < entry.inputs.size(); ++slot) {
            // The ends of a Slice are often the largest int64, and ONNX's inference reads only int64 axes.
            const bool isLimit = (entry.node->isOneOf({"Slice", "CenterCropPad"}) && slot > 0) ||
                                 (entry.node->is("Pad") && slot == 3);
            const OperandInfo* formal = schema.input(slot);
            if (formal && hasOldType(entry.input(slot)) && formal->takes({to_}) && !isLimit)
                slots.push_back(slot);
        }
        return slots;
    }

    bool retypeNode(NodeRef ref) {
        const IndexedNode& entry = index_.node(ref);
        const Node& node = *entry.node;
        const bool isPossible = node.isStandard() && entry.bodies.empty() && !dependsOnType(node) &&
                                (from_ != ElementType::Bool || onlyMovesValues(node));
        if (!isPossible || !isChosen(node)) return false;
        const auto schema = lookUpOperator(node, index_.opsets(entry.scope));
        const std::vector<size_t> slots = inputsToChange(entry, *schema);
        if (!std::ranges::all_of(slots, [&](size_t slot) { return canHaveTwin(entry.input(slot)); })) {
            left_[formatted("it reads a constant that does not fit {}", toString(to_))].push_back(
                describe(node));
            return false;
        }
        std::set<std::string> variables;
        for (const size_t slot : slots) {
            const std::string twin = twinOf(entry.input(slot));
            draft_.node(ref).inputs[slot] = twin;
            variables.insert(schema->input(slot)->typeVariable);
        }
        // An integer that would have wrapped around must still do so, in the Cast that leads back.
        const bool mayExceedOldType = isInteger(from_) && !holdsAll(from_, to_) && !onlyMovesValues(node);
        for (size_t slot = 0; slot < entry.outputs.size(); ++slot) {
            const OperandInfo* formal = schema->output(slot);
            if (!formal || !hasOldType(entry.output(slot)) || !variables.contains(formal->typeVariable))
                continue;
            retypeResult(ref, slot);
            if (mayExceedOldType) twins_.erase(entry.output(slot));
        }
        return !slots.empty();
    }

    bool retypeCast(NodeRef ref) {
        const IndexedNode& entry = index_.node(ref);
        if (entry.input(0) == kNone || entry.output(0) == kNone) return false;
        const auto twin = twins_.find(entry.input(0));
        if (twin != twins_.end()) draft_.node(ref).inputs[0] = twin->second;
        // A Cast to a narrower type rounds or wraps, and so must stay.
        if (!hasOldType(entry.output(0)) || !holdsAll(from_, to_)) return false;
        if (shapes_.fact(entry.input(0)).element == to_) {
            twins_[entry.output(0)] = nameOf(entry.input(0));
            return false;
        }
        if (!isChosen(*entry.node)) return false;
        draft_.node(ref).set(castTo(to_));
        retypeResult(ref, 0);
        return true;
    }

    void retypeResult(NodeRef ref, size_t slot) {
        const ValueRef value = index_.node(ref).output(slot);
        const std::string twin = twins_[value] = twinName(value);
        draft_.node(ref).outputs[slot] = twin;
        Builder(draft_, afterNode(index_, ref)).cast(twin, from_, nameOf(value));
    }

    Draft& draft_;
    const Shapes& shapes_;
    const ModelIndex& index_;
    const StringList& operators_;
    ElementType from_;
    ElementType to_;
    std::map<ValueRef, std::string> twins_;
    LeftAlone left_;
};

void retype(Draft& draft, const Retyping& settings) {
    const TypeChange change = parseTypeChange(settings.types);
    const std::string from = toString(change.from);
    const std::string to = toString(change.to);
    if (settings.changesEnds) retypeEnds(draft, change);
    const SnapshotPtr withCasts = draft.snapshot();
    const size_t count = Retyper(draft, change, settings.operators).run();
    removeOrphans(draft, withCasts->index());
    draft.title = formatted("Compute {} as {}", from, to);
    draft.report.notes.push_back(formatted("{} went from {} to {}.", counted(count, "node"), from, to));
    if (count == 0 || holdsAll(change.to, change.from)) return;
    draft.report.warnings.push_back(
        isFloat(change.to) ? formatted("{} has fewer digits than {}, and a smaller range.", to, from)
                           : formatted("A value that does not fit {} now gives wrong results.", to));
}

}  // namespace

EditKind retypeEdit() {
    return Declaration<Retyping>(
               {.id = "retype",
                .title = "Compute in another type",
                .help = "Have nodes compute in a type that the target has, with Casts around them",
                .reach = Reach::Aimed,
                .changesTypes = true})
        .text(&Retyping::types, {.key = "types",
                                 .help = "The old type and the new one, such as float64:float32",
                                 .placeholder = "FROM:TO",
                                 .isRequired = true})
        .list(&Retyping::operators, {"operators", "Only the nodes of these operators", "OP", "--retype-ops"})
        .toggle(&Retyping::changesEnds, {"ends", "Also change the model's inputs and outputs"})
        .menu({.section = Section::Cures, .text = "Compute in another type…"})
        .appliedBy(retype);
}

}  // namespace scalpel
