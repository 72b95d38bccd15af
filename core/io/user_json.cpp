#include "core/io/user_json.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/load.h"

namespace scalpel {
namespace {

constexpr uint64_t kLargestText = 256 << 20;
constexpr int kDeepest = 16;

}  // namespace

UserJson parseUserJson(std::string_view text) {
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) fail("it is UTF-16. Save it as UTF-8");
    std::vector<std::set<std::string>> keys;
    const auto check = [&](int depth, UserJson::parse_event_t event, const UserJson& word) {
        using enum UserJson::parse_event_t;
        if (depth > kDeepest) fail("it is nested too deeply");
        if (event == object_start) keys.emplace_back();
        if (event == object_end) keys.pop_back();
        if (event == key && !keys.back().insert(word.get<std::string>()).second)
            fail("the key {} stands twice", quote(word.get<std::string>()));
        return true;
    };
    try {
        return UserJson::parse(text, check, true, true);
    } catch (const UserJson::exception& error) {
        const std::string_view cause = error.what();
        fail("it is not valid JSON: {}", elide(printable(cause.substr(cause.find(' ') + 1)), 240));
    }
}

std::string readUserText(const Path& path) {
    const BlobPtr file = wholeFile(path);
    if (file->size() > kLargestText)
        fail("{} is too large: the limit is {}.", quote(path.string()), formatBytes(kLargestText));
    return file->bytes();
}

void failExpecting(const UserJson& json, std::string_view place, std::string_view expected) {
    fail("{} must be {}, not {}", printable(place), expected, elide(printable(json.dump()), 40));
}

void requireObject(const UserJson& json, std::string_view place, std::vector<std::string_view> keys) {
    if (!json.is_object()) failExpecting(json, place, "an object in braces");
    for (const auto& [key, value] : json.items()) {
        if (keys.empty() || key == "comment" || std::ranges::contains(keys, key)) continue;
        const std::string nearest = suggestNearest(key, keys);
        fail("{} has no key {}.{}", printable(place), quote(key),
             nearest.empty() ? " It has " + quoteSome(std::vector<std::string>(keys.begin(), keys.end()), 16)
                             : nearest);
    }
}

std::vector<std::string> requireTexts(const UserJson& json, std::string_view place) {
    if (!json.is_array() || !std::ranges::all_of(json, &UserJson::is_string))
        failExpecting(json, place, "a list of names");
    return json.get<std::vector<std::string>>();
}

std::string withFullStop(std::string clause) {
    if (!clause.ends_with('.') && !clause.ends_with('?')) clause += '.';
    return clause;
}

}  // namespace scalpel
