#include "core/os/access.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/text.h"

namespace scalpel {
namespace {

// To another group, the group's rights say nothing: its members count as anybody else.
uint32_t modeForAnotherGroup(uint32_t mode) {
    const uint32_t othersAsGroup = (mode & S_IRWXO) << 3;
    return mode & (S_IRWXU | othersAsGroup | S_IRWXO);
}

}  // namespace

void Access::narrowTo(const Access& other) {
    const uint32_t allowed = other.group == group ? other.mode : modeForAnotherGroup(other.mode);
    mode &= allowed | S_IRWXU;
}

std::optional<Access> accessOf(const Path& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return std::nullopt;
    return Access{status.st_uid, status.st_gid, status.st_mode & 0777};
}

void giveAccess(int descriptor, Access access) {
    constexpr auto kSameOwner = static_cast<uid_t>(-1);
    const bool hasGroup = fchown(descriptor, access.owner, access.group) == 0 ||
                          fchown(descriptor, kSameOwner, access.group) == 0;
    fchmod(descriptor, hasGroup ? access.mode : modeForAnotherGroup(access.mode));
}

void reserveFile(const Path& path, const Access& access) {
    unlink(path.c_str());
    const int descriptor = open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
    if (descriptor < 0) {
        const std::string cause = lowercase(std::generic_category().message(errno));
        fail("Cannot write {}: {}.", quote(path.string()), cause);
    }
    giveAccess(descriptor, access);
    close(descriptor);
}

}  // namespace scalpel
