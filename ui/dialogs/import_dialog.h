#pragma once

#include "core/base/report.h"
#include "core/foreign/format.h"

class QWidget;

namespace scalpel {

struct Imported {
    Path model;
    Report report;
};

// Asks for the options, and runs the converter with its log in view. The source may be empty.
std::optional<Imported> askAndImport(const Path& source, std::optional<int> opset, QWidget* parent);

}  // namespace scalpel
