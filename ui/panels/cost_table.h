#pragma once

#include <QAbstractTableModel>

#include "core/workflow/profiling.h"

namespace scalpel {

// What a cost can be ranked by. They are columns of the table, in this order.
enum class Measure : uint8_t { Time, Macs, Parameters, Activations, OwnValue };

QStringList measureNames();
std::optional<double> amountOf(const Cost& cost, Measure measure);
std::string formatMeasure(double amount, Measure measure);

// The nodes of a profile, or its layers.
class CostTable : public QAbstractTableModel {
public:
    static constexpr int kFirstMeasure = 2;  // After the name and the operator.

    struct Entry {
        QString name;
        QString kind;
        std::vector<NodeRef> nodes;
        Cost cost;
    };

    using QAbstractTableModel::QAbstractTableModel;

    void show(const Profile* profile, bool byLayer);
    const Entry& entryAt(int row) const { return entries_[row]; }

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    void sort(int column, Qt::SortOrder order) override;

private:
    std::vector<Entry> entries_;
    Cost total_;
    int sortedColumn_ = -1;
    Qt::SortOrder order_ = Qt::DescendingOrder;
};

}  // namespace scalpel
