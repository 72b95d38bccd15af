#pragma once

#include "ui/document/document.h"

// Copying and pasting nodes between the tabs, and copying the history as a script.

namespace scalpel {

// Other programs get the names. For a paste here, the selected nodes go along with their weights.
void copySelection(const Document& document);

// The nodes come to stand beside the model, with inputs and outputs of their own.
void pasteNodes(Document& document);

enum class Script : uint8_t { CommandLine, Python };
void copyHistory(Document& document, Script script);

}  // namespace scalpel
