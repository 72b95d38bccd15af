#pragma once

#include "core/display/picture.h"
#include "core/io/external_data.h"

// The ways into the user interface. This header needs no Qt.

namespace scalpel {

struct WindowRequest {
    std::vector<Path> models;
    ExternalDataOptions externalData;
    std::optional<bool> isDark;
    std::optional<Path> screenshot;
    std::string noDisplayMessage;
    bool expandsAll = false;
};

// Returns when the window is closed, or when the screenshot is saved.
void runWindow(const WindowRequest& request, Workers& workers);

// Lays out and draws graphs without a display. There can be only one at a time.
class OffscreenRenderer {
public:
    OffscreenRenderer();
    ~OffscreenRenderer();
    OffscreenRenderer(const OffscreenRenderer&) = delete;
    OffscreenRenderer& operator=(const OffscreenRenderer&) = delete;

    PicturePtr layOut(const SnapshotPtr& snapshot, ScopeRef scope, const DisplayOptions& options) const;
    Report write(const Picture& picture, const Path& path, bool isDark) const;

private:
    struct Application;
    std::unique_ptr<Application> application_;
};

// For a program that makes its own QApplication.
void prepareApplication();

}  // namespace scalpel
