#include "app/edit_flags.h"

#include <algorithm>
#include <set>

#include "app/json.h"
#include "core/base/text.h"

namespace scalpel {
namespace {

Edit editFromFlags(const EditKind& kind, const Invocation& invocation) {
    Edit edit{std::string(kind.id)};
    for (const Parameter& parameter : kind.parameters) {
        if (invocation.has(parameter.flag))
            edit.arguments.set(std::string(parameter.key), invocation.options.words(parameter.flag));
    }
    return edit;
}

// The flag that asks for the edit, or an empty one if none that does is given.
std::string_view startingFlag(const EditKind& kind, const Invocation& invocation) {
    if (invocation.has(kind.flag)) return kind.flag;
    for (const Parameter& parameter : kind.parameters) {
        if (kind.isStartedBy(parameter) && invocation.has(parameter.flag)) return parameter.flag;
    }
    return {};
}

// Two edits may share a flag, so it is idle only if neither is wanted.
void refuseIdleFlags(const Invocation& invocation, const std::set<std::string_view>& taken) {
    for (const EditKind& kind : editKinds()) {
        for (const Parameter& parameter : kind.parameters) {
            if (!invocation.has(parameter.flag) || taken.contains(parameter.flag)) continue;
            const std::string& needed = kind.flag.empty() ? kind.parameters.front().flag : kind.flag;
            fail("{} has no effect without {}.", parameter.flag, needed);
        }
    }
}

std::string menuPath(const MenuEntry& entry) {
    std::string_view menu = "Surgery";
    if (entry.section == MenuEntry::Section::Passes || entry.section == MenuEntry::Section::Quick)
        menu = "Transform";
    if (entry.section == MenuEntry::Section::Cures) menu = "Target";
    if (entry.section == MenuEntry::Section::Outputs) menu = "Edit";
    if (entry.section >= MenuEntry::Section::Merging) menu = "Compose";
    if (entry.section == MenuEntry::Section::Presets) menu = "Surgery ▸ Presets";
    std::string path = formatted("{} ▸ {}", menu, entry.text);
    std::erase(path, '&');
    if (entry.asks()) path.resize(path.rfind("…"));
    return entry.keys.empty() ? path : formatted("{} ({})", path, entry.keys);
}

Json asJson(const Parameter& parameter) {
    return {{"key", parameter.key},
            {"flag", parameter.flag},
            {"placeholder", parameter.placeholder},
            {"is_list", parameter.kind == Parameter::Kind::List},
            {"is_required", parameter.isRequired},
            {"help", parameter.help}};
}

}  // namespace

std::vector<Option> editFlags() {
    std::vector<Option> options;
    for (const EditKind& kind : editKinds()) {
        const std::string_view group = kind.reach == EditKind::Reach::ByHand ? "Edits by hand" : "Edits";
        if (!kind.flag.empty()) options.push_back({kind.flag, Parameter::Kind::Switch, "", kind.help, group});
        for (const Parameter& parameter : kind.parameters) {
            if (parameter.isRecorded || std::ranges::contains(options, parameter.flag, &Option::flag))
                continue;
            // Among many flags, "The nodes" says less than what is done to them.
            const bool namesEdit = kind.reach == EditKind::Reach::ByHand && parameter.isRequired &&
                                   &parameter == &kind.parameters.front();
            options.push_back({parameter.flag, parameter.kind, parameter.placeholder,
                               namesEdit ? kind.help : parameter.help, group, parameter.alias});
        }
    }
    return options;
}

std::vector<Edit> editsFromFlags(const Invocation& invocation) {
    std::vector<Edit> edits;
    std::set<std::string_view> taken;
    for (const EditKind& kind : editKinds()) {
        const std::string_view starter = startingFlag(kind, invocation);
        if (starter.empty()) continue;
        for (const Parameter& parameter : kind.parameters) {
            if (parameter.isRequired && !invocation.has(parameter.flag))
                fail("{} needs {}.", starter, parameter.flag);
            taken.insert(parameter.flag);
        }
        edits.push_back(editFromFlags(kind, invocation));
    }
    refuseIdleFlags(invocation, taken);
    return edits;
}

std::string asFlags(const Edit& edit) {
    const EditKind& kind = requireEditKind(edit.id);
    StringList words;
    if (!kind.flag.empty()) words.push_back(kind.flag);
    for (const auto& [key, values] : edit.arguments.entries()) {
        words.push_back(kind.parameter(key)->flag);
        // What the user must fill in is named by the end of the placeholder, as N is in SYMBOL=N.
        const std::string_view placeholder = kind.parameter(key)->placeholder;
        const std::string_view blank = placeholder.substr(placeholder.find_last_of("=]") + 1);
        for (const std::string& value : values)
            words.push_back(
                quote(value.ends_with('=') || value.ends_with(':') ? value + std::string(blank) : value));
    }
    for (const Parameter& parameter : kind.parameters) {
        if (parameter.isRequired && !edit.arguments.has(parameter.key))
            words.push_back(formatted("{} {}", parameter.flag, parameter.placeholder));
    }
    return join(words, " ");
}

std::string describeEdits() {
    Json edits = Json::array();
    for (const EditKind& kind : editKinds()) {
        Json parameters = Json::array();
        for (const Parameter& parameter : kind.parameters) parameters.push_back(asJson(parameter));
        Json menu = Json::array();
        for (const MenuEntry& entry : kind.menu) menu.push_back(menuPath(entry));
        edits.push_back({{"id", kind.id},
                         {"help", kind.help},
                         {"flag", kind.flag},
                         {"menu", menu},
                         {"parameters", parameters}});
    }
    return toText(edits);
}

}  // namespace scalpel
