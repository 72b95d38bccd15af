#pragma once

#include "core/base/report.h"
#include "core/model/model.h"

// ONNX's text syntax, as in .onnxtxt files.

namespace scalpel {

// Windows editors and shells add a byte-order mark, or write UTF-16.
std::string toPlainUtf8(std::string text);

bool isTextFormPath(const Path& path);
bool looksLikeModelText(const Blob& source);

// A failure's message is a clause that gives the line.
Model parseModelText(std::string text);

// The syntax cannot hold everything. What is left out is reported; text that would read back as a different
// computation is refused.
std::string printModelText(const Model& model, Report& report);

}  // namespace scalpel
