#pragma once

#include "core/analysis/overview.h"
#include "ui/document/document.h"

namespace scalpel {

class PropertySheet;

// What the inspector shows of a model beyond its header. The numbers are worked out in the background.
struct OverviewSheet {
    SnapshotPtr snapshot;
    Overview numbers;
    std::vector<std::pair<std::string, size_t>> operators;

    void addNumbers(PropertySheet& sheet) const;
    void addOperators(PropertySheet& sheet, Document& document) const;
};

}  // namespace scalpel
