#include "core/edit/script.h"

#include <absl/strings/str_replace.h>
#include <algorithm>

#include <nlohmann/json.hpp>

#include "core/base/text.h"
#include "core/edit/recipe.h"

namespace scalpel {
namespace {

struct Flag {
    std::string name;
    StringList words;
    bool isList = false;
};

// A word that starts like a flag would be taken for one.
bool canBeTyped(const std::string& word) {
    return !word.empty() && !word.starts_with('-') && printable(word) == word;
}

// Nothing if a command line would make other edits, or these in another order.
std::optional<std::vector<Flag>> asFlags(std::span<const Edit> steps) {
    const auto kindOf = [](const Edit& edit) { return &requireEditKind(edit.id); };
    if (std::ranges::adjacent_find(steps, std::greater_equal(), kindOf) != steps.end()) return std::nullopt;
    std::vector<Flag> flags;
    for (const Edit& edit : steps) {
        const EditKind& kind = *kindOf(edit);
        bool isAsked = !kind.flag.empty();
        if (isAsked) flags.push_back({kind.flag});
        for (const Parameter& parameter : kind.parameters) {
            if (!edit.arguments.has(parameter.key)) continue;
            const StringList& words = edit.arguments.words(parameter.key);
            const auto takesItToo = [&](const Edit& other) {
                return &other != &edit &&
                       std::ranges::contains(kindOf(other)->parameters, parameter.flag, &Parameter::flag);
            };
            if (parameter.isRecorded || words.empty() != (parameter.kind == Parameter::Kind::Switch) ||
                !std::ranges::all_of(words, canBeTyped) || std::ranges::any_of(steps, takesItToo))
                return std::nullopt;
            isAsked |= kind.isStartedBy(parameter);
            flags.push_back({parameter.flag, words, parameter.kind == Parameter::Kind::List});
        }
        if (!isAsked) return std::nullopt;
    }
    return flags;
}

std::string shellWord(std::string_view word) {
    const auto isPlain = [](char letter) {
        return (letter > 0 && std::isalnum(letter) != 0) || std::string_view("_-./:=,@+").contains(letter);
    };
    if (!word.empty() && std::ranges::all_of(word, isPlain)) return std::string(word);
    return formatted("'{}'", absl::StrReplaceAll(word, {{"'", R"('\'')"}}));
}

// JSON's strings are Python's too.
std::string pythonText(const nlohmann::json& value) {
    return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

std::string asCommandLine(std::span<const Edit> steps, const Path& source, const Path& target) {
    std::string command =
        formatted("onnx-scalpel edit {} -o {}", shellWord(source.string()), shellWord(target.string()));
    const std::optional<std::vector<Flag>> flags = asFlags(steps);
    if (!flags) {
        const std::string recipe = shellWord(Path(target).replace_extension("recipe.json").string());
        return formatted("cat > {} <<'END'\n{}END\n{} --recipe {}\n", recipe,
                         formatRecipe({{steps.begin(), steps.end()}}), command, recipe);
    }
    for (const Flag& flag : *flags) {
        command += " \\\n    " + flag.name;
        for (const std::string& word : flag.words) command += ' ' + shellWord(word);
    }
    return command + '\n';
}

std::string asPython(std::span<const Edit> steps, const Path& source, const Path& target) {
    const std::optional<std::vector<Flag>> flags = asFlags(steps);
    std::string text =
        formatted("{}import onnx_scalpel\n\nonnx_scalpel.edit(\n    {},\n    output={},\n",
                  flags ? "" : "import json\n\n", pythonText(source.string()), pythonText(target.string()));
    if (!flags)
        text += formatted("    recipe=json.loads(r\"\"\"{}\"\"\"),\n",
                          formatRecipe({{steps.begin(), steps.end()}}));
    for (const Flag& flag : flags.value_or(std::vector<Flag>())) {
        std::string value = "True";
        if (!flag.words.empty()) value = flag.isList ? pythonText(flag.words) : pythonText(flag.words.back());
        text += formatted("    {}={},\n", absl::StrReplaceAll(flag.name.substr(2), {{"-", "_"}}), value);
    }
    return text + ")\n";
}

}  // namespace scalpel
