#pragma once

#include <nlohmann/json.hpp>

#include "core/os/file.h"

// JSON as people write it: comments and a byte order mark are fine. A failure's message is a clause.

namespace scalpel {

using UserJson = nlohmann::ordered_json;

// The listener hears of each key and value, with the line that it ends on.
using JsonListener =
    std::function<void(int line, int depth, UserJson::parse_event_t event, const UserJson& value)>;
UserJson parseUserJson(std::string_view text, const JsonListener& listener = {});

// The text of a file that is small enough to be such a document.
std::string readUserText(const Path& path);

// What is wrong with the first key that is not among these, if there is one. "comment" is always allowed.
struct UnknownKey {
    std::string key;
    std::string complaint;
};
std::optional<UnknownKey> findUnknownKey(const UserJson& object, std::string_view owner,
                                         const std::vector<std::string_view>& keys);

// These name `place`, such as "operators.Conv", if the value is not what they expect.
void requireObject(const UserJson& json, std::string_view place,
                   const std::vector<std::string_view>& keys = {});
std::vector<std::string> requireTexts(const UserJson& json, std::string_view place);
[[noreturn]] void failExpecting(const UserJson& json, std::string_view place, std::string_view expected);

// The clause of a failure, as the end of a sentence.
std::string withFullStop(std::string clause);

}  // namespace scalpel
