#include "core/edit/surgery/outputs.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/typed_name.h"
#include "core/model/address.h"

namespace scalpel {
namespace {

struct Outputs {
    std::optional<StringList> replacement;
    StringList added;
    std::vector<ValueRef> excluded;
    StringList types;
};

using Tensors = std::vector<ValueRef>;

class OutputEditor {
public:
    OutputEditor(Draft& draft, const Outputs& settings)
        : draft_(draft), index_(draft.index()), main_(index_.scope(kMainScope)), settings_(settings) {
        for (size_t i = 0; i < main_.outputs.size(); ++i)
            existing_.emplace(main_.outputs[i], &main_.graph->outputs[i]);
        const auto isInMain = [&](ValueRef tensor) { return index_.value(tensor).scope == kMainScope; };
        for (const std::string& word : settings.types) {
            for (const TypedName& given : selectTypedNames(index_, word, isInMain, "tensor")) {
                if (!given.element && !given.shape)
                    fail("{} gives no type. Write it like name:float32:[batch,10].", quote(word));
                givenTypes_[given.tensor] = given;
            }
        }
    }

    void apply() {
        const Tensors outputs = choose();
        if (outputs.empty()) fail("A model needs at least one output. Mark another tensor first.");
        for (const auto& [tensor, given] : givenTypes_) {
            if (!std::ranges::contains(outputs, tensor))
                fail("A type is given for {}, which is not an output.", quote(name(tensor)));
        }
        std::vector<ValueInfo> declared;
        StringList added;
        StringList unranked;
        bool changed = outputs != main_.outputs;
        for (const ValueRef tensor : outputs) {
            const auto old = existing_.find(tensor);
            const bool isNew = old == existing_.end();
            ValueInfo& info = declared.emplace_back(isNew ? ValueInfo{name(tensor)} : *old->second);
            if (!isNew && !givenTypes_.contains(tensor)) continue;
            const Type type = typeFor(tensor, isNew ? inferred(tensor) : info.type);
            changed |= std::exchange(info.type, type) != type;
            if (isNew) added.push_back(info.name);
            if (type.isTensor() && !type.shape) unranked.push_back(info.name);
        }
        if (!changed) return;
        draft_.graph(kMainScope).outputs = std::move(declared);
        describe(added, dropOthers(outputs), outputs != main_.outputs);
        if (unranked.empty()) return;
        draft_.report.warnings.push_back(formatted(
            "The rank of {} is unknown. ONNX Runtime accepts that, but ONNX's checker wants a shape. "
            "Enter one in the inspector, or with --output-type NAME:DTYPE:[DIMS].",
            quoteSome(unranked)));
    }

private:
    std::string name(ValueRef tensor) const { return std::string(index_.value(tensor).name); }

    Type inferred(ValueRef tensor) const {
        const Value& value = index_.value(tensor);
        return value.input && value.input->type.isKnown() ? value.input->type : draft_.shapes().type(tensor);
    }

    Tensors requireMarkable(const std::string& word) const {
        const auto isMarkable = [&](ValueRef tensor) {
            const bool isTyped = draft_.shapes().fact(tensor).element != ElementType::Undefined;
            const Value& value = index_.value(tensor);
            return existing_.contains(tensor) ||
                   (value.scope == kMainScope && value.producer != kNone && isTyped);
        };
        Tensors tensors = selectValues(index_, word, isMarkable, "tensor that can be marked");
        for (const ValueRef tensor : tensors) {
            const auto reason = existing_.contains(tensor) ? std::nullopt : whyNotAnOutput(index_, tensor);
            if (reason) throw Failure(*reason);
        }
        return tensors;
    }

    Tensors choose() {
        std::set passed(std::from_range, settings_.excluded);
        Tensors outputs;
        const auto take = [&](ValueRef tensor) {
            if (passed.insert(tensor).second) outputs.push_back(tensor);
        };
        const StringList replacement = settings_.replacement.value_or(StringList());
        marksAll_ = replacement == StringList{"mark", "all"} || replacement == StringList{"mark all"} ||
                    (replacement == StringList{"*"} && isSelector(index_, "*"));
        if (marksAll_ || !settings_.replacement) {
            std::ranges::for_each(main_.outputs, take);
        } else {
            for (const std::string& word : replacement) std::ranges::for_each(requireMarkable(word), take);
        }
        if (marksAll_) std::ranges::for_each(allComputed(passed), take);
        for (const std::string& word : settings_.added) std::ranges::for_each(requireMarkable(word), take);
        return outputs;
    }

    Tensors allComputed(const std::set<ValueRef>& passed) {
        Tensors tensors;
        StringList untyped;
        for (const NodeRef node : main_.nodes) {
            if (index_.node(node).node->is("Constant")) continue;
            for (const ValueRef tensor : index_.node(node).outputs) {
                if (tensor == kNone || passed.contains(tensor) ||
                    index_.lookUp(kMainScope, name(tensor)) != tensor)
                    continue;
                if (draft_.shapes().fact(tensor).element != ElementType::Undefined ||
                    givenTypes_.contains(tensor)) {
                    tensors.push_back(tensor);
                } else {
                    untyped.push_back(name(tensor));
                }
            }
        }
        if (!untyped.empty()) {
            draft_.report.warnings.push_back(formatted("Skipped {} whose element type is unknown: {}.",
                                                       counted(untyped.size(), "tensor"),
                                                       quoteSome(untyped)));
        }
        return tensors;
    }

    Type typeFor(ValueRef tensor, Type type) const {
        if (const auto given = givenTypes_.find(tensor); given != givenTypes_.end()) {
            type.element = given->second.element.value_or(type.element);
            if (given->second.shape) type.shape = given->second.shape;
            requireFit(tensor, type);
        }
        if (!type.isKnown()) {
            fail(
                "Nothing in the model tells the element type of {}. Give it with --output-type "
                "NAME:DTYPE:[DIMS].",
                quote(name(tensor)));
        }
        return type;
    }

    // A declaration that contradicts the graph makes ONNX Runtime refuse the model.
    void requireFit(ValueRef tensor, const Type& type) const {
        const Type real = draft_.shapes().type(tensor);
        if (draft_.shapes().fact(tensor).isAssumed || !real.isKnown()) return;
        const auto fits = [](const Dim& a, const Dim& b) {
            return !a.value || !b.value || a.value == b.value;
        };
        if (real.element != type.element ||
            (real.shape && type.shape && !std::ranges::equal(*real.shape, *type.shape, fits))) {
            fail("{} is {}, so it cannot be declared as {}.", quote(name(tensor)), toString(real),
                 toString(type));
        }
    }

    StringList dropOthers(const Tensors& outputs) {
        const std::set<ValueRef> kept(outputs.begin(), outputs.end());
        StringList dropped;
        for (const auto& [tensor, info] : existing_) {
            if (kept.contains(tensor)) continue;
            dropped.push_back(info->name);
            // After an unknown operator, the declaration is the only record of the type.
            const Value& value = index_.value(tensor);
            std::vector<ValueInfo>& infos = draft_.graph(kMainScope).valueInfos;
            const bool isOpaque = value.producer != kNone && !index_.node(value.producer).node->isStandard();
            if (isOpaque && draft_.shapes().fact(tensor).isAssumed &&
                !std::ranges::contains(infos, info->name, &ValueInfo::name)) {
                infos.push_back(*info);
            }
        }
        return dropped;
    }

    void describe(const StringList& added, const StringList& dropped, bool listChanged) {
        const auto some = [](const StringList& names) {
            return names.size() == 1 ? quote(names[0]) : counted(names.size(), "output");
        };
        if (dropped.empty() && !added.empty()) draft_.title = marksAll_ ? "Mark all" : "Mark " + some(added);
        if (added.empty() && !dropped.empty()) draft_.title = "Unmark " + some(dropped);
        if (added.empty() && dropped.empty())
            draft_.title = listChanged ? "Reorder outputs" : "Declare output type";
        StringList parts;
        if (!added.empty()) parts.push_back(formatted("Marked {}.", quoteSome(added)));
        if (!dropped.empty()) parts.push_back(formatted("Unmarked {}.", quoteSome(dropped)));
        parts.push_back(
            formatted("The model has {}.", counted(draft_.graph(kMainScope).outputs.size(), "output")));
        draft_.report.notes.push_back(join(parts, " "));
    }

    Draft& draft_;
    const ModelIndex& index_;
    const Scope& main_;
    const Outputs& settings_;
    std::map<ValueRef, const ValueInfo*> existing_;
    std::map<ValueRef, TypedName> givenTypes_;
    bool marksAll_ = false;
};

void setOutputs(Draft& draft, const Outputs& settings) {
    OutputEditor(draft, settings).apply();
}

}  // namespace

std::optional<std::string> whyNotAnOutput(const ModelIndex& index, ValueRef tensor) {
    const Value& value = index.value(tensor);
    if (!value.isDefined())
        return formatted("{} cannot be an output: nothing in the model produces it.", quote(value.name));
    if (value.scope == kMainScope) return std::nullopt;
    return formatted(
        "{} cannot be an output of the model: it exists only while {} runs, which may be never or "
        "many times. Mark a result of the {} instead.",
        quote(value.name), describeScope(index, value.scope),
        index.scope(value.scope).owner == kNone
            ? "call"
            : printable(index.node(index.scope(value.scope).owner).node->op));
}

EditKind outputsEdit() {
    return Declaration<Outputs>({.id = "outputs",
                                 .title = "Set outputs",
                                 .help = "Choose the tensors that the model returns",
                                 .reach = Reach::Aimed})
        .list(&Outputs::replacement,
              {"replace", "Replace the outputs, in this order. 'mark all' adds every node's", "TENSOR",
               "--outputs"})
        .list(&Outputs::added, {"add", "Add outputs", "TENSOR", "--add-outputs"})
        .tensors(&Outputs::excluded, {"exclude", "Leave these out of the outputs", "", "--exclude-outputs"})
        .list(&Outputs::types, {"types", "Declare the type of an output, such as y:float32:[batch,10]",
                                "NAME:DTYPE:[DIMS]", "--output-type"})
        .menu({.section = Section::Outputs, .text = "Mark &all", .arguments = {{"replace", {"mark", "all"}}}})
        .menu({.section = Section::Outputs, .text = "&Set outputs…", .hasOwnForm = true})
        .appliedBy(setOutputs);
}

}  // namespace scalpel
