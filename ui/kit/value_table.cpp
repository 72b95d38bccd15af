#include "ui/kit/value_table.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/edit/surgery/literals.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/theme.h"

namespace scalpel {
namespace {

constexpr uint64_t kPageValues = 32 << 10;
constexpr int64_t kWidestRow = 4096;
constexpr uint64_t kWrappedColumns = 8;

}  // namespace

ValueTable::ValueTable(TensorPtr tensor, bool isEditable, QObject* parent)
    : QAbstractTableModel(parent),
      tensor_(std::move(tensor)),
      reader_(*tensor_),
      isEditable_(isEditable),
      dims_(tensor_->dims),
      count_(tensor_->element == ElementType::String ? tensor_->strings.size() : reader_.count()) {
    if (reader_.element() != tensor_->element) dims_.push_back(2);
    const bool wraps = dims_.size() < 2 || dims_.back() > kWidestRow || dims_.back() < 1;
    columns_ = wraps ? std::clamp<uint64_t>(count_, 1, kWrappedColumns) : dims_.back();
    pageSize_ = std::min<uint64_t>(kPageValues / columns_, 1000) * columns_;
}

int ValueTable::pageCount() const {
    return static_cast<int>(std::clamp<uint64_t>((count_ + pageSize_ - 1) / pageSize_, 1, INT32_MAX));
}

void ValueTable::showPage(int page) {
    beginResetModel();
    first_ = page * pageSize_;
    const auto read = attempt([&] { return reader_.read(first_, pageSize_); });
    page_ = read.value_or(std::vector<Number>());
    endResetModel();
    if (!read) emit failed(toQt(read.error().message));
}

int ValueTable::rowCount(const QModelIndex& parent) const {
    return parent.isValid()
               ? 0
               : static_cast<int>((std::min(pageSize_, count_ - first_) + columns_ - 1) / columns_);
}

int ValueTable::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(columns_);
}

QVariant ValueTable::data(const QModelIndex& index, int role) const {
    const uint64_t position = positionOf(index);
    const auto changed = changes_.find(position);
    if (role == Qt::TextAlignmentRole) return QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter);
    if (role == Qt::BackgroundRole && changed != changes_.end())
        return currentTheme().wash(currentTheme().accent);
    if ((role != Qt::DisplayRole && role != Qt::EditRole) || position >= count_) return {};
    if (changed != changes_.end()) return changed->second;
    if (tensor_->element == ElementType::String) return displayName(tensor_->strings[position]);
    return position - first_ < page_.size() ? toQt(formatNumber(page_[position - first_], reader_.element()))
                                            : QString();
}

// A row is headed by the index of its first value.
QVariant ValueTable::headerData(int section, Qt::Orientation orientation, int role) const {
    if (role != Qt::DisplayRole) return {};
    const bool isWholeAxis = !dims_.empty() && std::cmp_equal(dims_.back(), columns_);
    if (orientation == Qt::Horizontal) return (isWholeAxis ? "" : "+") + QString::number(section);
    QStringList parts;
    uint64_t rest = first_ + section * columns_;
    for (const int64_t declared : dims_ | std::views::reverse) {
        // A damaged tensor may have strings all the same.
        const int64_t dim = std::max<int64_t>(declared, 1);
        parts.prepend(parts.empty() && isWholeAxis ? ":" : QString::number(rest % dim));
        rest /= dim;
    }
    return '[' + parts.join(", ") + ']';
}

Qt::ItemFlags ValueTable::flags(const QModelIndex& index) const {
    return QAbstractTableModel::flags(index).setFlag(Qt::ItemIsEditable,
                                                     isEditable_ && positionOf(index) < count_);
}

bool ValueTable::setData(const QModelIndex& index, const QVariant& value, int role) {
    if (value == data(index, role)) return false;
    if (tensor_->element != ElementType::String) {
        const auto parsed =
            attempt([&] { return parseElement(value.toString().toStdString(), reader_.element()); });
        emit failed(parsed ? QString() : toQt(parsed.error().message));
        if (!parsed) return false;
    }
    changes_[positionOf(index)] = value.toString();
    emit dataChanged(index, index);
    return true;
}

}  // namespace scalpel
