#pragma once

#include <QAbstractTableModel>

#include "core/model/tensor_coding.h"

namespace scalpel {

// One page of a tensor's values. A row runs along the last axis, and only the page that is shown is read.
class ValueTable : public QAbstractTableModel {
    Q_OBJECT

public:
    ValueTable(TensorPtr tensor, bool isEditable, QObject* parent);

    int pageCount() const;
    void showPage(int page);

    // What was typed, by position in row-major order.
    const std::map<uint64_t, QString>& changes() const { return changes_; }

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;

signals:
    void failed(const QString& message);

private:
    uint64_t positionOf(const QModelIndex& index) const {
        return first_ + index.row() * columns_ + index.column();
    }

    TensorPtr tensor_;
    NumberReader reader_;
    bool isEditable_;
    std::vector<int64_t> dims_;  // With a last axis of 2 for the parts of complex numbers.
    uint64_t count_;
    uint64_t columns_;
    uint64_t pageSize_;
    uint64_t first_ = 0;
    std::vector<Number> page_;
    std::map<uint64_t, QString> changes_;
};

}  // namespace scalpel
