#pragma once

#include "core/edit/edit.h"

// A recipe is a list of edits as JSON. docs/recipes.md has the format, which users store: it may only grow.

namespace scalpel {

struct Recipe {
    std::vector<Edit> steps;
    std::string source;       // The model that it was made on. A replay does not need it.
    std::string sourceStamp;  // In a journal: which state of that file.
    // In a journal: how that file was opened.
    std::string dataFolder;
    bool ignoresData = false;
    std::string sourceCopy;  // In a journal: what the steps start from, if a save has overwritten that.
};

std::string formatRecipe(const Recipe& recipe);

// A failure's message is a clause that starts with the line: "line 3: there is no edit called …".
Recipe parseRecipe(std::string_view text);

Recipe readRecipe(const Path& path);
void writeRecipe(const Recipe& recipe, const Path& path);

}  // namespace scalpel
