#pragma once

#include <string>
#include <vector>

namespace scalpel {

// What a load, an edit or a save has to tell the user, one sentence or two to an entry.
struct Report {
    std::vector<std::string> notes;
    std::vector<std::string> warnings;

    void add(const Report& later) {
        notes.append_range(later.notes);
        warnings.append_range(later.warnings);
    }
};

}  // namespace scalpel
