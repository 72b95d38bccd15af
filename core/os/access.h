#pragma once

#include "core/os/file.h"

namespace scalpel {

// Who may read and write a file.
struct Access {
    uint32_t owner = 0;
    uint32_t group = 0;
    uint32_t mode = 0;

    // Lets in only those whom `other` lets in too. The owner keeps their rights.
    void narrowTo(const Access& other);
};

// Follows a link. Nothing if there is no such file.
std::optional<Access> accessOf(const Path& path);

// As far as this user may. What cannot be given is made stricter.
void giveAccess(int descriptor, Access access);

// Puts an empty file at `path`. An OutputFile takes the access of the file that it replaces, so what is
// written there later is at no moment open to anyone else.
void reserveFile(const Path& path, const Access& access);

}  // namespace scalpel
