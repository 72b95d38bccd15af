#pragma once

#include <QWidget>

#include "core/foreign/tensorflow_ops.h"
#include "ui/kit/job.h"

class QLabel;
class QSpinBox;
class QTreeWidget;

namespace scalpel {

// The tab of a TensorFlow model: its operators, and which of them will not convert.
class TensorFlowPage : public QWidget {
    Q_OBJECT

public:
    explicit TensorFlowPage(Path path, QWidget* parent = nullptr);

    const Path& path() const { return path_; }
    bool isReading() const { return job_.isRunning(); }

    // Deleting it at once would wait for the reading, which may be stuck on a slow disk.
    void deleteWhenIdle();

signals:
    void failed(const QString& message);
    void importRequested(int opset);

private:
    void read(const Path& table);
    void fill();

    Path path_;
    std::vector<TfOperator> operators_;
    QLabel* heading_;
    QLabel* summary_;
    QSpinBox* opset_;
    QTreeWidget* list_;
    Job job_;
};

}  // namespace scalpel
