#pragma once

#include "core/proof/ofrecord_inputs.h"

class QWidget;

namespace scalpel {

// Changes `inputs` if the user accepts. Without a folder, there is no data set.
void chooseOfRecords(const ModelIndex& index, std::optional<OfRecordInputs>& inputs, QWidget* parent);

}  // namespace scalpel
