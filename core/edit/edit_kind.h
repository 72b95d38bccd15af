#pragma once

#include "core/rewrite/draft.h"

// What is known about an edit. Its flags, recipe keys, form, menu entries and reference table are made from
// this.

namespace scalpel {

struct Samples;

// For an edit that learns from the sample inputs. It puts what it has learnt among the arguments that are
// recorded, so that those give the same result without the inputs.
struct Sampling {
    const Samples& samples;
    Arguments& recorded;
};

struct Parameter {
    enum class Kind : uint8_t { Switch, Word, List };
    enum class Type : uint8_t { Text, Integer, Choice, File, Tensor, Node };

    std::string_view key;
    std::string_view help;
    std::string_view placeholder;  // By default it follows from the type.
    std::string flag;              // By default --EDIT-KEY, or --EDIT for a first one that is required.
    bool isRequired = false;
    bool isRecorded = false;  // Scalpel fills it in, so it has no flag and no field.
    std::string_view alias;   // Another spelling of the flag.

    // A Declaration sets these.
    Kind kind = Kind::Switch;
    Type type = Type::Text;
    StringList choices;
};

struct MenuEntry {
    // Where it stands. Passes and Quick are in the Transform menu, Cures in Target, Outputs in Edit, the last
    // three in Compose, and the rest in Surgery.
    enum class Section : uint8_t {
        Passes,
        Quick,
        Cures,
        Outputs,
        Cuts,
        Removals,
        Changes,
        Presets,
        Weights,
        Model,
        Merging,
        Before,
        After
    };
    // What must be selected.
    enum class Needs : uint8_t {
        Nothing,
        Anything,
        OneThing,
        Nodes,
        OneNode,
        If,
        OneTensor,
        Several,
        Weight,
        Input
    };

    Section section = Section::Passes;
    // With & before the mnemonic, and an ellipsis if a form asks for more. By default the edit's title.
    std::string text;
    Needs needs = Needs::Nothing;
    std::string_view selects;  // The parameter that gets the selection. A form shows it only if it is a list.
    std::string_view keys;     // "Ctrl+Shift+F"
    Arguments arguments;
    // Further arguments for the form to start with.
    Arguments (*suggest)(const Snapshot& snapshot, std::span<const ValueRef> selected) = nullptr;
    StringList hidden;        // The parameters that the form leaves out.
    bool hasOwnForm = false;  // The window has a better one than what is made from the parameters.
    std::string_view icon;    // With one, it is in the toolbar too.
    std::string_view toolText;

    bool asks() const { return text.ends_with("…"); }
};

struct EditKind {
    enum class Reach : uint8_t {
        Pass,    // It works on the whole model.
        Aimed,   // It changes what the user names, and the model must still load.
        ByHand,  // The same, but it may be half of a job, so a model that no longer loads is only warned of.
    };

    std::string_view id;
    std::string_view title;
    std::string_view help;
    Reach reach = Reach::ByHand;
    std::string flag;           // That asks for the edit. Empty if its parameters do.
    bool changesTypes = false;  // So those that the file declares are brought up to date afterwards.
    // Takes what the edit would read from a file into its arguments, which are then recorded.
    void (*record)(Arguments&) = nullptr;

    // A Declaration sets these.
    std::vector<Parameter> parameters;
    std::vector<MenuEntry> menu;
    std::function<void(Draft&, const Sampling&)> apply;
    bool readsSamples = false;

    bool isPass() const { return reach == Reach::Pass; }
    const Parameter* parameter(std::string_view key) const;

    // Whether its flag asks for the edit, or only modifies it.
    bool isStartedBy(const Parameter& parameter) const;
};

// In the order in which the command line applies them.
std::span<const EditKind> editKinds();

const EditKind& requireEditKind(std::string_view id);

}  // namespace scalpel
