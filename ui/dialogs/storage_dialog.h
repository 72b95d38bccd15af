#pragma once

#include "core/io/save.h"

class QWidget;

namespace scalpel {

// Asks where a save should put the weights.
std::optional<SaveOptions> askForStorage(const Model& model, QWidget* parent);

}  // namespace scalpel
