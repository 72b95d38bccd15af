#pragma once

#include <map>
#include <string>
#include <vector>

namespace scalpel {

using StringList = std::vector<std::string>;

// The values of parameters, by key, as the user wrote them. A switch that is on has no words.
class Arguments {
public:
    Arguments() = default;
    Arguments(std::initializer_list<std::pair<const std::string, StringList>> entries) : entries_(entries) {}

    void set(const std::string& key, StringList words) { entries_[key] = std::move(words); }
    void erase(const std::string& key) { entries_.erase(key); }
    bool has(std::string_view key) const { return entries_.contains(key); }
    const StringList& words(std::string_view key) const;
    std::string word(std::string_view key) const;  // The last one, or an empty one.
    const auto& entries() const { return entries_; }

private:
    std::map<std::string, StringList, std::less<>> entries_;
};

// One step of a history or a recipe: which edit, and with what. core/edit applies it.
struct Edit {
    std::string id;
    Arguments arguments;
};

}  // namespace scalpel
