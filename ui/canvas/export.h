#pragma once

#include "core/base/report.h"
#include "core/display/picture.h"
#include "ui/kit/theme.h"

namespace scalpel {

// As SVG, PNG or PDF, by the name's ending. Any thread may call it.
Report exportPicture(const Picture& picture, const Path& path, const Theme& theme);

}  // namespace scalpel
