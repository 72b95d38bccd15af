#pragma once

#include <QWidget>

#include "ui/kit/job.h"
#include "ui/kit/value_table.h"

class QTableView;

namespace scalpel {

// A tensor's statistics and histogram, which are computed in the background, above a paged table of its
// values.
class TensorView : public QWidget {
    Q_OBJECT

public:
    TensorView(const TensorPtr& tensor, bool isEditable, QWidget* parent = nullptr);

    const ValueTable& values() const { return *values_; }

private:
    ValueTable* values_;
    Job job_;
};

}  // namespace scalpel
