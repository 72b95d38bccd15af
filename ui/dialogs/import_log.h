#pragma once

#include "core/foreign/import.h"

class QWidget;

namespace scalpel {

// Shows the converter's log as it grows, with a button to cancel. After a failure the log stays until it is
// closed, and then the failure is thrown.
Report importWithLog(const ImportRequest& request, QWidget* parent);

}  // namespace scalpel
