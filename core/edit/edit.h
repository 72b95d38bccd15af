#pragma once

#include "core/rewrite/draft.h"

namespace scalpel {

// The values of an edit's parameters, by key, as words. A switch that is on has no words.
class Arguments {
public:
    Arguments() = default;
    Arguments(std::initializer_list<std::pair<const std::string, StringList>> entries) : entries_(entries) {}

    void set(const std::string& key, StringList words) { entries_[key] = std::move(words); }
    bool has(std::string_view key) const { return entries_.contains(key); }
    const StringList& words(std::string_view key) const;
    std::string word(std::string_view key) const;  // The last one, or an empty one.
    const std::string& required(std::string_view key) const;
    int64_t integer(std::string_view key, int64_t fallback) const;
    const auto& entries() const { return entries_; }

private:
    std::map<std::string, StringList, std::less<>> entries_;
};

// One step of a history: which edit, and with what.
struct Edit {
    std::string id;
    Arguments arguments;
};

struct Parameter {
    enum class Kind : uint8_t { Switch, Word, List };

    std::string_view key;
    Kind kind = Kind::Switch;
    std::string_view flag;
    std::string_view placeholder;
    std::string_view help;
    bool startsEdit = true;  // On the command line. Otherwise it only modifies the edit.
};

// A row of the registry. Menus and command-line flags are made from these.
struct EditKind {
    std::string_view id;
    std::string_view title;
    std::string_view help;
    std::string_view flag;  // That asks for the edit. Empty if its parameters do.
    std::vector<Parameter> parameters;
    void (*apply)(Draft&, const Arguments&) = nullptr;
    bool isPass = false;        // It works on the whole model, and is in the Transform menu.
    bool changesTypes = false;  // So those that the file declares are brought up to date afterwards.
};

// In the order in which the command line applies them.
std::span<const EditKind> editKinds();

const EditKind& requireEditKind(std::string_view id);

struct EditOutcome {
    SnapshotPtr snapshot;  // The one given, if the edit changed nothing.
    std::string title;
    Report report;
    std::vector<std::string> skipped;  // The errors that left a part undone. They are among the warnings too.
};

Result<EditOutcome> applyEdit(const SnapshotPtr& snapshot, const Edit& edit, const Progress& progress = {});

// One of a list. If that has several edits, the error names the step.
Result<EditOutcome> applyStep(const SnapshotPtr& snapshot, std::span<const Edit> edits, size_t step,
                              const Progress& progress = {});

// All or nothing.
Result<std::vector<EditOutcome>> applyEdits(SnapshotPtr snapshot, std::span<const Edit> edits,
                                            const Progress& progress = {});

// "x:float32:[batch,3]", as the edits read it.
std::string typedName(std::string_view name, const Type& type);

}  // namespace scalpel
