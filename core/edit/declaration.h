#pragma once

#include "core/edit/edit.h"

namespace scalpel {

// Each turns the words of a parameter into its value, and fails with the cause.
namespace parameter_readers {
bool toggle(const ModelIndex& index, const Parameter& parameter, const StringList& words);
std::string text(const ModelIndex& index, const Parameter& parameter, const StringList& words);
StringList list(const ModelIndex& index, const Parameter& parameter, const StringList& words);
int64_t integer(const ModelIndex& index, const Parameter& parameter, const StringList& words);
double decibels(const ModelIndex& index, const Parameter& parameter, const StringList& words);
std::string choice(const ModelIndex& index, const Parameter& parameter, const StringList& words);
ValueRef tensor(const ModelIndex& index, const Parameter& parameter, const StringList& words);
std::vector<ValueRef> tensors(const ModelIndex& index, const Parameter& parameter, const StringList& words);
NodeRef node(const ModelIndex& index, const Parameter& parameter, const StringList& words);
std::vector<NodeRef> nodes(const ModelIndex& index, const Parameter& parameter, const StringList& words);
}  // namespace parameter_readers

// Gives it the flags, placeholders and menu entry that it does not spell out.
EditKind withDefaults(EditKind kind);

struct NoSettings {};

// Declares an edit, and ties each parameter to a member of `Settings`. A member whose parameter is not given
// keeps its default, so an optional one tells whether it was. Tensors and nodes are numbers of the draft as
// it starts.
template <class Settings = NoSettings>
class Declaration {
public:
    explicit Declaration(EditKind kind) : kind_(std::move(kind)) {}

    Declaration& toggle(bool Settings::* member, const Parameter& parameter) {
        return add(member, parameter, Kind::Switch, Type::Text, parameter_readers::toggle);
    }
    Declaration& text(auto member, const Parameter& parameter) {
        return add(member, parameter, Kind::Word, Type::Text, parameter_readers::text);
    }
    Declaration& list(auto member, const Parameter& parameter) {
        return add(member, parameter, Kind::List, Type::Text, parameter_readers::list);
    }
    Declaration& integer(auto member, const Parameter& parameter) {
        return add(member, parameter, Kind::Word, Type::Integer, parameter_readers::integer);
    }
    Declaration& decibels(auto member, const Parameter& parameter) {
        return add(member, parameter, Kind::Word, Type::Text, parameter_readers::decibels);
    }
    // The placeholder lists the choices, as in "then|else".
    Declaration& choice(auto member, const Parameter& parameter) {
        return add(member, parameter, Kind::Word, Type::Choice, parameter_readers::choice);
    }
    Declaration& file(auto member, const Parameter& parameter) {
        return add(member, parameter, Kind::Word, Type::File, parameter_readers::text);
    }
    Declaration& tensor(auto member, const Parameter& parameter) {
        return add(member, parameter, Kind::Word, Type::Tensor, parameter_readers::tensor);
    }
    Declaration& tensors(auto member, const Parameter& parameter) {
        return add(member, parameter, Kind::List, Type::Tensor, parameter_readers::tensors);
    }
    Declaration& node(auto member, const Parameter& parameter) {
        return add(member, parameter, Kind::Word, Type::Node, parameter_readers::node);
    }
    // They must be in one graph, and come producers first.
    Declaration& nodes(auto member, const Parameter& parameter) {
        return add(member, parameter, Kind::List, Type::Node, parameter_readers::nodes);
    }

    Declaration& menu(MenuEntry entry) {
        kind_.menu.push_back(std::move(entry));
        return *this;
    }

    EditKind appliedBy(void (*function)(Draft&)) {
        kind_.apply = [function](Draft& draft, const Sampling& /*sampling*/) { function(draft); };
        return withDefaults(std::move(kind_));
    }

    EditKind appliedBy(void (*function)(Draft&, const Settings&)) {
        return withSettings([function](Draft& draft, const Settings& settings, const Sampling& /*sampling*/) {
            function(draft, settings);
        });
    }

    EditKind appliedBy(void (*function)(Draft&, const Settings&, const Sampling&)) {
        kind_.readsSamples = true;
        return withSettings(function);
    }

private:
    EditKind withSettings(auto function) {
        EditKind kind = withDefaults(std::move(kind_));
        kind.apply = [function, readers = std::move(readers_), parameters = kind.parameters](
                         Draft& draft, const Sampling& sampling) {
            const Arguments& arguments = sampling.recorded;
            Settings settings;
            for (size_t i = 0; i < readers.size(); ++i) {
                if (arguments.has(parameters[i].key))
                    readers[i](settings, draft.index(), parameters[i], arguments.words(parameters[i].key));
            }
            function(draft, settings, sampling);
        };
        return kind;
    }

    using Kind = Parameter::Kind;
    using Type = Parameter::Type;
    using Reader = std::function<void(Settings&, const ModelIndex&, const Parameter&, const StringList&)>;

    Declaration& add(auto member, const Parameter& parameter, Kind kind, Type type, auto read) {
        Parameter& added = kind_.parameters.emplace_back(parameter);
        added.kind = kind;
        added.type = type;
        readers_.emplace_back([member, read](Settings& settings, const auto&... source) {
            settings.*member = read(source...);
        });
        return *this;
    }

    EditKind kind_;
    std::vector<Reader> readers_;  // One for each parameter.
};

// Short names for declarations.
using Reach = EditKind::Reach;
using Section = MenuEntry::Section;
using Needs = MenuEntry::Needs;

}  // namespace scalpel
