#include "ui/panels/cost_table.h"

#include <algorithm>

#include "core/analysis/labels.h"
#include "core/base/text.h"
#include "core/proof/latency.h"
#include "ui/kit/qt_text.h"

namespace scalpel {
namespace {

Measure measureAt(int column) {
    return static_cast<Measure>(column - CostTable::kFirstMeasure);
}

int alignmentOf(int column) {
    return static_cast<int>(Qt::AlignVCenter |
                            (column < CostTable::kFirstMeasure ? Qt::AlignLeft : Qt::AlignRight));
}

}  // namespace

QStringList measureNames() {
    return {QObject::tr("Time"), QObject::tr("Multiply-accumulates"), QObject::tr("Parameters"),
            QObject::tr("Activations"), QObject::tr("Your value")};
}

std::optional<double> amountOf(const Cost& cost, Measure measure) {
    switch (measure) {
        case Measure::Time: return cost.microseconds;
        case Measure::Macs: return cost.macs;
        case Measure::Parameters: return cost.parameters;
        case Measure::Activations: return cost.activationBytes;
        case Measure::OwnValue: break;
    }
    return cost.ownValue;
}

std::string formatMeasure(double amount, Measure measure) {
    if (measure == Measure::Time) return formatMicroseconds(amount);
    if (measure == Measure::OwnValue) return roughly(amount);
    return (measure == Measure::Activations ? formatBytes : formatAmount)(static_cast<uint64_t>(amount));
}

void CostTable::show(const Profile* profile, bool byLayer) {
    beginResetModel();
    entries_.clear();
    if (profile) {
        total_ = profile->total;
        const ModelIndex& index = profile->snapshot->index();
        const Layers layers = byLayer ? findLayers(index, kMainScope) : Layers();
        for (int layer = 0; layer < std::ssize(layers.all); ++layer) {
            const Layer& each = layers.all[layer];
            entries_.push_back({toQt(each.path), toQt(counted(each.operatorCount, "node")), each.nodes,
                                profile->sumOf(each.nodes)});
        }
        for (NodeRef ref = 0; !byLayer && ref < std::ssize(index.nodes()); ++ref) {
            const Node& node = *index.node(ref).node;
            if (!node.is("Constant") && !index.scope(index.node(ref).scope).function)
                entries_.push_back(
                    {displayName(nodeLabel(node)), displayName(node.op), {ref}, profile->nodes[ref]});
        }
    }
    endResetModel();
}

int CostTable::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(entries_.size());
}

int CostTable::columnCount(const QModelIndex& /*parent*/) const {
    return kFirstMeasure + static_cast<int>(measureNames().size());
}

QVariant CostTable::data(const QModelIndex& index, int role) const {
    if (role == Qt::TextAlignmentRole) return alignmentOf(index.column());
    if (role != Qt::DisplayRole) return {};
    const Entry& entry = entries_[index.row()];
    if (index.column() < kFirstMeasure) return index.column() == 0 ? entry.name : entry.kind;
    const Measure measure = measureAt(index.column());
    const std::optional<double> amount = amountOf(entry.cost, measure);
    if (!amount) return measure == Measure::OwnValue ? "" : "?";
    if (measure == Measure::OwnValue) return toQt(formatMeasure(*amount, measure));
    if (*amount == 0) return "";
    return toQt(formatted("{}  ({:.1f}%)", formatMeasure(*amount, measure),
                          100 * *amount / amountOf(total_, measure).value_or(*amount)));
}

QVariant CostTable::headerData(int section, Qt::Orientation /*orientation*/, int role) const {
    if (role == Qt::TextAlignmentRole) return alignmentOf(section);
    if (role != Qt::DisplayRole) return {};
    QString name = (QStringList{QObject::tr("Name"), QObject::tr("Kind")} + measureNames()).value(section);
    // The style's own arrow would lie on a name that is aligned to the right.
    if (section != sortedColumn_) return name;
    return (order_ == Qt::AscendingOrder ? "↑ " : "↓ ") + name;
}

void CostTable::sort(int column, Qt::SortOrder order) {
    beginResetModel();
    sortedColumn_ = column;
    order_ = order;
    const auto isLess = [column](const Entry& a, const Entry& b) {
        if (column < kFirstMeasure) return column == 0 ? a.name < b.name : a.kind < b.kind;
        return amountOf(a.cost, measureAt(column)) < amountOf(b.cost, measureAt(column));
    };
    std::ranges::stable_sort(entries_, [&](const Entry& a, const Entry& b) {
        return order == Qt::AscendingOrder ? isLess(a, b) : isLess(b, a);
    });
    endResetModel();
}

}  // namespace scalpel
