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

// Counts how far the parser has read, which the library does not tell for a value that parses.
struct Cursor {
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = ptrdiff_t;
    using pointer = const char*;
    using reference = const char&;

    const char* at;
    int* line;

    const char& operator*() const { return *at; }
    bool operator==(const Cursor& other) const { return at == other.at; }
    Cursor& operator++() {
        *line += *at++ == '\n' ? 1 : 0;
        return *this;
    }
};

}  // namespace

UserJson parseUserJson(std::string_view text, const JsonListener& listener) {
    using Event = UserJson::parse_event_t;
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
        fail("line 1: it is UTF-16. Save it as UTF-8");
    int line = 1;
    std::vector<std::set<std::string>> keys;
    const auto check = [&](int depth, Event event, const UserJson& value) {
        if (depth > kDeepest) fail("line {}: it is nested too deeply", line);
        if (event == Event::object_start) keys.emplace_back();
        if (event == Event::object_end) keys.pop_back();
        if (event == Event::key && !keys.back().insert(value.get<std::string>()).second)
            fail("line {}: the key {} stands twice", line, quote(value.get<std::string>()));
        if (listener) listener(line, depth, event, value);
        return true;
    };
    try {
        return UserJson::parse(Cursor{text.begin(), &line}, Cursor{text.end(), &line}, check, true, true);
    } catch (const UserJson::exception& error) {
        const std::string_view cause = error.what();
        const size_t dash = cause.find(" - ");
        fail("line {}: it is not valid JSON: {}", line,
             elide(printable(cause.substr(dash == std::string_view::npos ? cause.find(' ') + 1 : dash + 3)),
                   200));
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

std::optional<UnknownKey> findUnknownKey(const UserJson& object, std::string_view owner,
                                         const std::vector<std::string_view>& keys) {
    for (const auto& [key, value] : object.items()) {
        if (key == "comment" || std::ranges::contains(keys, key)) continue;
        std::string hint = suggestNearest(key, keys);
        if (hint.empty())
            hint = " It has " + quoteSome(std::vector<std::string>(keys.begin(), keys.end()), 16);
        return UnknownKey{key, formatted("{} has no key {}.{}", printable(owner), quote(key), hint)};
    }
    return std::nullopt;
}

void requireObject(const UserJson& json, std::string_view place, const std::vector<std::string_view>& keys) {
    if (!json.is_object()) failExpecting(json, place, "an object in braces");
    if (const auto unknown = keys.empty() ? std::nullopt : findUnknownKey(json, place, keys))
        throw Failure(unknown->complaint);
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
