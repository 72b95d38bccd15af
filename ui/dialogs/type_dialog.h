#pragma once

#include "core/model/type.h"

class QWidget;

namespace scalpel {

// Asks for an output's type, starting from what is known. Returns it as "name:dtype:[dims]".
std::optional<std::string> askForType(const std::string& name, const Type& known, QWidget* parent);

}  // namespace scalpel
