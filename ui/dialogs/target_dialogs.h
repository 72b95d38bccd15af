#pragma once

#include "ui/document/target_runner.h"

class QWidget;

namespace scalpel {

// Returns whether the user has chosen one.
bool chooseCompilerPython(const std::string& target, QWidget* parent);

// Asks what fails, shrinks the model in the background, saves the result, and offers to `open` it.
void askAndReduce(Document& document, const std::string& target, const CompileRequest& compiler,
                  const std::function<void(const Path&)>& open, QWidget* parent);

}  // namespace scalpel
