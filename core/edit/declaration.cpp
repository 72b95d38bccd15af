#include "core/edit/declaration.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/edit/node_address.h"
#include "core/model/address.h"
#include "core/model/selectors.h"
#include "core/proof/difference.h"

namespace scalpel {
namespace {

std::string asFlag(std::string_view name) {
    std::string flag = formatted("--{}", name);
    std::ranges::replace(flag, '_', '-');
    return flag;
}

std::string_view usualPlaceholder(Parameter::Type type) {
    switch (type) {
        case Parameter::Type::Integer: return "N";
        case Parameter::Type::File: return "FILE";
        case Parameter::Type::Tensor: return "TENSOR";
        case Parameter::Type::Node: return "NODE";
        default: return "TEXT";
    }
}

void completeParameter(const EditKind& kind, Parameter& parameter) {
    if (parameter.placeholder.empty() && parameter.kind != Parameter::Kind::Switch)
        parameter.placeholder = usualPlaceholder(parameter.type);
    if (parameter.type == Parameter::Type::Choice) parameter.choices = split(parameter.placeholder, '|');
    if (!parameter.flag.empty() || parameter.isRecorded) return;
    const bool isSubject =
        kind.flag.empty() && parameter.isRequired && &parameter == &kind.parameters.front();
    parameter.flag = isSubject ? asFlag(kind.id) : asFlag(formatted("{}-{}", kind.id, parameter.key));
}

}  // namespace

EditKind withDefaults(EditKind kind) {
    if (kind.flag.empty() && kind.parameters.empty()) kind.flag = asFlag(kind.id);
    for (Parameter& parameter : kind.parameters) completeParameter(kind, parameter);
    const auto isIn = [&](Section section) {
        return std::ranges::contains(kind.menu, section, &MenuEntry::section);
    };
    if (kind.isPass() && !isIn(Section::Passes) && !isIn(Section::Cures)) kind.menu.emplace_back();
    for (MenuEntry& entry : kind.menu) {
        if (entry.text.empty())
            entry.text = formatted("{}{}", kind.title, kind.parameters.empty() ? "" : "…");
    }
    return kind;
}

namespace parameter_readers {

bool toggle(const ModelIndex& /*index*/, const Parameter& /*parameter*/, const StringList& /*words*/) {
    return true;
}

std::string text(const ModelIndex& /*index*/, const Parameter& parameter, const StringList& words) {
    if (words.empty()) fail("The parameter {} needs a value.", quote(parameter.key));
    return words.back();
}

StringList list(const ModelIndex& /*index*/, const Parameter& /*parameter*/, const StringList& words) {
    return words;
}

int64_t integer(const ModelIndex& index, const Parameter& parameter, const StringList& words) {
    const std::string word = text(index, parameter, words);
    const auto number = parseInteger(word);
    if (!number) fail("The parameter {} must be a whole number, not {}.", quote(parameter.key), quote(word));
    return *number;
}

double decibels(const ModelIndex& index, const Parameter& parameter, const StringList& words) {
    return parseDecibels(text(index, parameter, words));
}

// A choice may have the key after it, as in then_branch.
std::string choice(const ModelIndex& index, const Parameter& parameter, const StringList& words) {
    const std::string word = text(index, parameter, words);
    StringList quoted;
    for (const std::string& known : parameter.choices) {
        if (word == known || word == formatted("{}_{}", known, parameter.key)) return known;
        quoted.push_back(quote(known));
    }
    const std::string last = std::move(quoted.back());
    quoted.pop_back();
    fail("The {} is {} or {}, not {}.", parameter.key, join(quoted, ", "), last, quote(word));
}

ValueRef tensor(const ModelIndex& index, const Parameter& parameter, const StringList& words) {
    return requireValue(index, text(index, parameter, words));
}

std::vector<ValueRef> tensors(const ModelIndex& index, const Parameter& /*parameter*/,
                              const StringList& words) {
    std::vector<ValueRef> found;
    for (const std::string& word : words) found.append_range(selectValues(index, word));
    return found;
}

NodeRef node(const ModelIndex& index, const Parameter& parameter, const StringList& words) {
    return requireNode(index, text(index, parameter, words));
}

std::vector<NodeRef> nodes(const ModelIndex& index, const Parameter& /*parameter*/, const StringList& words) {
    return requireNodes(index, words);
}

}  // namespace parameter_readers
}  // namespace scalpel
