#include "core/edit/recipe.h"

#include <algorithm>
#include <charconv>

#include "core/base/text.h"
#include "core/io/user_json.h"

namespace scalpel {
namespace {

using Json = UserJson;

constexpr int kFormat = 1;

// JSON holds only UTF-8, and a name may be any bytes.
Json wordToJson(const std::string& word) {
    Json text = word;
    if (attempt([&] { return text.dump(); })) return text;
    std::string hex;
    for (const char byte : word) hex += formatted("{:02x}", static_cast<uint8_t>(byte));
    return {{"hex", hex}};
}

std::string wordFromJson(const Json& json) {
    if (json.is_string()) return json.get<std::string>();
    if (json.is_number()) return json.dump();
    if (!json.is_object() || json.size() != 1 || !json.contains("hex") || !json["hex"].is_string())
        fail("it takes text or a number, not {}", elide(json.dump(), 40));
    const auto hex = json["hex"].get<std::string>();
    std::string word;
    for (size_t i = 0; i < hex.size(); i += 2) {
        uint8_t byte = 0;
        if (i + 2 > hex.size() || std::from_chars(&hex[i], &hex[i] + 2, byte, 16).ptr != &hex[i] + 2)
            fail("{} is not pairs of hexadecimal digits", quote(hex));
        word += static_cast<char>(byte);
    }
    return word;
}

// The keys under which the edit names a file.
StringList fileKeysOf(const Edit& edit) {
    StringList keys;
    for (const Parameter& parameter : requireEditKind(edit.id).parameters) {
        if (parameter.type == Parameter::Type::File && !edit.arguments.word(parameter.key).empty())
            keys.emplace_back(parameter.key);
    }
    return keys;
}

// The edit read a relative path from the working folder, which a replay does not know.
Path asSeenFrom(const Path& folder, const Path& given) {
    const Path file = std::filesystem::absolute(given);
    const Path near = file.lexically_relative(folder);
    const bool liesBelow = !near.empty() && *near.begin() != "..";
    return liesBelow ? near : file;
}

class Parser {
public:
    Recipe parse(std::string_view text) {
        const Json root = parseJson(text);
        if (!root.is_object()) fail(R"(line 1: a recipe is like {{"format": 1, "steps": [...]}})");
        if (root.contains("format") && root["format"] != kFormat)
            failAt(-1, "format",
                   formatted("its format is {}, and this version of Scalpel reads format {}",
                             elide(root["format"].dump(), 20), kFormat));
        requireKnownKeys(root, -1,
                         {"format", "steps", "source", "source_stamp", "source_data", "source_data_ignored",
                          "source_copy"},
                         "a recipe");
        if (!root.contains("steps") || !root["steps"].is_array())
            failAt(-1, "steps", R"(it needs a list called "steps")");
        Recipe recipe;
        const auto read = [&](const char* key) {
            return root.contains(key) ? at(-1, key, [&] { return wordFromJson(root[key]); }) : "";
        };
        recipe.source = read("source");
        recipe.sourceStamp = read("source_stamp");
        recipe.dataFolder = read("source_data");
        recipe.sourceCopy = read("source_copy");
        recipe.ignoresData = root.contains("source_data_ignored") && root["source_data_ignored"] == true;
        for (const Json& step : root["steps"])
            recipe.steps.push_back(parseStep(step, std::ssize(recipe.steps)));
        return recipe;
    }

private:
    Json parseJson(std::string_view text) {
        int64_t step = -1;
        return parseUserJson(text, [&](int line, int depth, Json::parse_event_t event, const Json& value) {
            if (depth == 2 &&
                (event == Json::parse_event_t::object_start || event == Json::parse_event_t::value))
                lines_[{++step, ""}] = line;
            if (event != Json::parse_event_t::key) return;
            if (depth == 1 && value == "steps") step = -1;
            if (depth == 1 || depth == 3) lines_[{depth == 1 ? -1 : step, value.get<std::string>()}] = line;
        });
    }

    [[noreturn]] void failAt(int64_t step, const std::string& key, std::string_view cause) const {
        auto found = lines_.find({step, key});
        if (found == lines_.end()) found = lines_.find({step, ""});
        fail("line {}: {}", found == lines_.end() ? 1 : found->second, cause);
    }

    template <class Read>
    auto at(int64_t step, const std::string& key, const Read& read) const -> decltype(read()) {
        auto result = attempt(read);
        if (!result) failAt(step, key, formatted("{}: {}", quote(key), result.error().message));
        return *result;
    }

    void requireKnownKeys(const Json& object, int64_t step, const std::vector<std::string_view>& keys,
                          std::string_view owner) const {
        if (const auto unknown = findUnknownKey(object, owner, keys))
            failAt(step, unknown->key, unknown->complaint);
    }

    Edit parseStep(const Json& json, int64_t step) const {
        if (!json.is_object() || !json.contains("edit"))
            failAt(step, "", R"(a step is like {"edit": "fold"}, and this one has no key "edit")");
        const EditKind& kind =
            *at(step, "edit", [&] { return &requireEditKind(wordFromJson(json["edit"])); });
        std::vector<std::string_view> keys = {"edit"};
        for (const Parameter& parameter : kind.parameters) keys.push_back(parameter.key);
        requireKnownKeys(json, step, keys, "the edit " + quote(kind.id));
        Edit edit{std::string(kind.id)};
        for (const Parameter& parameter : kind.parameters) {
            const std::string key(parameter.key);
            if (!json.contains(key) || (parameter.kind == Parameter::Kind::Switch && json[key] == false))
                continue;
            edit.arguments.set(key, at(step, key, [&] { return parseValue(json[key], parameter.kind); }));
        }
        return edit;
    }

    static StringList parseValue(const Json& json, Parameter::Kind kind) {
        if (kind == Parameter::Kind::Switch && json != true) fail("it takes true or false");
        if (kind == Parameter::Kind::Switch) return {};
        if (kind == Parameter::Kind::Word || !json.is_array()) return {wordFromJson(json)};
        StringList words;
        for (const Json& item : json) words.push_back(wordFromJson(item));
        return words;
    }

    std::map<std::pair<int64_t, std::string>, int> lines_;  // By step, or -1 outside them, and key.
};

}  // namespace

std::string formatRecipe(const Recipe& recipe) {
    Json root = {{"format", kFormat}};
    if (!recipe.source.empty()) root["source"] = wordToJson(recipe.source);
    if (!recipe.sourceStamp.empty()) root["source_stamp"] = recipe.sourceStamp;
    if (!recipe.dataFolder.empty()) root["source_data"] = wordToJson(recipe.dataFolder);
    if (recipe.ignoresData) root["source_data_ignored"] = true;
    if (!recipe.sourceCopy.empty()) root["source_copy"] = wordToJson(recipe.sourceCopy);
    Json& steps = root["steps"] = Json::array();
    for (const Edit& edit : recipe.steps) {
        Json& step = steps.emplace_back(Json{{"edit", edit.id}});
        for (const Parameter& parameter : requireEditKind(edit.id).parameters) {
            if (!edit.arguments.has(parameter.key)) continue;
            Json& value = step[std::string(parameter.key)] = Json::array();
            for (const std::string& word : edit.arguments.words(parameter.key))
                value.push_back(wordToJson(word));
            if (parameter.kind == Parameter::Kind::Switch) value = true;
            if (parameter.kind == Parameter::Kind::Word)
                value = wordToJson(edit.arguments.word(parameter.key));
        }
    }
    return root.dump(2) + '\n';
}

Recipe parseRecipe(std::string_view text) {
    return Parser().parse(text);
}

Recipe readRecipe(const Path& path) {
    const std::string text = readUserText(path);
    Result<Recipe> recipe = attempt([&] { return parseRecipe(text); });
    if (!recipe) fail("The recipe {}, {}", quote(path.string()), withFullStop(recipe.error().message));
    // A recipe and its arrays move together.
    for (Edit& edit : recipe->steps) {
        for (const std::string& key : fileKeysOf(edit))
            edit.arguments.set(key, {folderOf(path) / edit.arguments.word(key)});
    }
    return *recipe;
}

void writeRecipe(const Recipe& recipe, const Path& path) {
    Recipe portable = recipe;
    for (Edit& edit : portable.steps) {
        for (const std::string& key : fileKeysOf(edit))
            edit.arguments.set(key, {asSeenFrom(folderOf(path), edit.arguments.word(key))});
    }
    prepareTarget(path);
    writeWholeFile(path, formatRecipe(portable));
}

}  // namespace scalpel
