#pragma once

#include "ui/document/document.h"

class QWidget;

namespace scalpel {

// Completes an edit that makes a node: the operator comes from a catalogue with its documentation, and the
// form is for its inputs and attributes. The first inputs start as `inputs`, and the choice at `op`.
void chooseOperator(Document& document, Edit edit, ScopeRef scope, const StringList& inputs,
                    const QString& op, QWidget* parent);

}  // namespace scalpel
