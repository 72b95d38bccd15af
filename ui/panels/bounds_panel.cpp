#include "ui/panels/bounds_panel.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QPushButton>
#include <QTreeWidget>

#include "core/analysis/labels.h"
#include "core/base/text.h"
#include "core/model/address.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/theme.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

enum Column : uint8_t { kTensor, kSizes, kSource, kTarget, kSeen, kBound };

constexpr size_t kMostRows = 200;
constexpr size_t kMostTargets = 100;

void setCell(QTreeWidgetItem* row, Column column, const std::string& text) {
    row->setText(column, toQt(text));
    row->setToolTip(column, plainToolTip(toQt(text)));
}

QWidget* cellWith(const QList<QWidget*>& widgets) {
    auto* cell = new QWidget;
    auto* layout = new QHBoxLayout(cell);
    layout->setContentsMargins(2, 0, 2, 0);
    layout->setSpacing(6);
    for (QWidget* widget : widgets) layout->addWidget(widget);
    return cell;
}

QLineEdit* numberField(const QString& name) {
    auto* field = new QLineEdit;
    field->setAccessibleName(name);
    field->setPlaceholderText(BoundsPanel::tr("at most"));
    field->setFixedWidth(92);
    return field;
}

// Twice as much, and then round.
Number withHeadroom(Number largest) {
    const Number wanted = std::max<Number>(2 * largest, 1);
    const Number step = std::pow(10.0L, std::floor(std::log10(wanted)));
    return std::ceil(wanted / step) * step;
}

}  // namespace

bool BoundsPanel::Entry::holdsTypedText() const {
    return field && !field->text().isEmpty() && field->text() != suggestion && field->text() != boundText;
}

BoundsPanel::BoundsPanel(Document& document, ModelRunner& runner, QWidget* parent)
    : QWidget(parent),
      document_(document),
      table_(new QTreeWidget),
      nothingToDo_(
          wrappingLabel(tr("No size in this model depends on run-time data without a cap."), "faint")),
      footer_(new QWidget),
      basis_(wrappingLabel({}, "faint")),
      common_(numberField(tr("Bound for all"))),
      allReaders_(new QCheckBox(tr("Clamp for all readers"))) {
    setRole(this, "panel");
    table_->setAccessibleName(tr("Unbounded sizes"));
    table_->setHeaderLabels({tr("Tensor"), tr("Sizes"), tr("Value comes from"), tr("Put the bound on"),
                             tr("Largest seen"), tr("Bound")});
    table_->header()->setMinimumSectionSize(60);
    table_->setRootIsDecorated(false);
    table_->setTextElideMode(Qt::ElideMiddle);
    table_->header()->setStretchLastSection(false);
    table_->header()->setSectionResizeMode(QHeaderView::Stretch);
    table_->header()->setSectionResizeMode(kBound, QHeaderView::Fixed);
    table_->setColumnWidth(kBound, 226);
    table_->header()->setSectionResizeMode(kSeen, QHeaderView::Fixed);
    table_->setColumnWidth(kSeen, 100);
    table_->header()->setSectionResizeMode(kSizes, QHeaderView::ResizeToContents);
    connect(table_, &QTreeWidget::itemSelectionChanged, this, [this] {
        const QModelIndexList rows = table_->selectionModel()->selectedRows();
        if (!rows.empty()) document_.viewState().reveal({.value = entries_[rows.front().row()].tensor});
    });
    nothingToDo_->setMargin(12);
    nothingToDo_->setAlignment(Qt::AlignTop);

    allReaders_->setToolTip(tr("Otherwise only the operators that the tensor sizes get the clamped value."));
    auto* applyAll = new QPushButton(tr("Bound all"));
    applyAll->setProperty("primary", true);
    connect(applyAll, &QPushButton::clicked, this, &BoundsPanel::boundAll);
    connect(common_, &QLineEdit::returnPressed, this, &BoundsPanel::boundAll);
    auto* controls = new QHBoxLayout(footer_);
    controls->setContentsMargins(12, 6, 12, 8);
    controls->setSpacing(8);
    basis_->setAccessibleName(tr("Measured on"));
    basis_->hide();
    auto* remarks = new QVBoxLayout;
    remarks->setSpacing(0);
    remarks->addWidget(wrappingLabel(toQt(kBoundCaveat), "faint"));
    remarks->addWidget(basis_);
    controls->addLayout(remarks, 1);
    auto* measure = new QPushButton(tr("Measure"));
    measure->setToolTip(tr("Run the model on the sample inputs, and suggest bounds with headroom."));
    connect(measure, &QPushButton::clicked, &runner, &ModelRunner::measureSizes);
    connect(&runner, &ModelRunner::measured, this, &BoundsPanel::takeMeasurement);
    for (QWidget* control : QList<QWidget*>{measure, allReaders_, common_, applyAll})
        controls->addWidget(control);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    for (QWidget* part : QList<QWidget*>{table_, nothingToDo_, footer_}) {
        layout->addWidget(part);
        part->hide();
    }
    connect(&document, &Document::changed, this, [this, &runner](Document::Changes changes) {
        if (changes.testFlag(Document::Change::Picture)) {
            rebuild();
            const ModelPtr model = document_.index().model();
            if (std::exchange(measured_, model).lock() != model && wantsNewMeasurement())
                runner.measureSizes();
        }
        if (changes.testFlag(Document::Change::Selection)) showSelection();
    });
}

void BoundsPanel::rebuild() {
    std::map<std::string, QString> typed;
    for (const Entry& entry : entries_) {
        if (entry.holdsTypedText() && entry.field->isModified()) typed[entry.address] = entry.field->text();
    }
    const QSignalBlocker blocker(table_);
    table_->clear();
    entries_.clear();
    const Sizes& sizes = document_.picture()->snapshot()->sizes();
    for (const UnboundedSize& size : sizes.unbounded | std::views::take(kMostRows)) addUnbounded(size);
    for (const Clamp& clamp : sizes.bounded | std::views::take(kMostRows)) addBounded(clamp);
    for (const Entry& entry : entries_) {
        if (!entry.field || !typed.contains(entry.address)) continue;
        entry.field->setText(typed[entry.address]);
        entry.field->setModified(true);
    }
    showSeen();
    table_->setVisible(!entries_.empty());
    footer_->setVisible(!entries_.empty());
    nothingToDo_->setVisible(entries_.empty());
}

QTreeWidgetItem* BoundsPanel::addRow(ValueRef tensor, std::span<const Use> readers, const QIcon& icon) {
    auto* row = new QTreeWidgetItem(table_);
    entries_.push_back({tensor, addressOf(document_.index(), tensor)});
    row->setIcon(kTensor, icon);
    row->setSizeHint(kTensor, {0, 34});
    setCell(row, kTensor, printable(entries_.back().address));
    setCell(row, kSizes, describeReaders(document_.index(), readers));
    return row;
}

void BoundsPanel::addField(QTreeWidgetItem* row, const QString& number, QWidget* extra) {
    Entry& entry = entries_.back();
    entry.field = numberField(tr("Bound for %1").arg(displayName(entry.address)));
    entry.field->setText(number);
    auto* button = new QPushButton(extra ? tr("Change") : tr("Bound"));
    const auto apply = [this, entry] {
        if (entry.field->text().trimmed().isEmpty()) return entry.field->setFocus();
        bound({wordFor(entry)});
    };
    connect(button, &QPushButton::clicked, this, apply);
    connect(entry.field, &QLineEdit::returnPressed, this, apply);
    table_->setItemWidget(
        row, kBound,
        cellWith(extra ? QList<QWidget*>{entry.field, button, extra} : QList<QWidget*>{entry.field, button}));
}

void BoundsPanel::addUnbounded(const UnboundedSize& size) {
    const ModelIndex& index = document_.index();
    QTreeWidgetItem* row = addRow(size.tensor, size.readers, themedIcon("warning", &Theme::warning));
    setCell(row, kSource, describeSource(index, size.path.front()));
    if (!size.canBound) {
        setCell(row, kTarget, size.obstacle);
        row->setText(kBound, tr("No Min can bound it"));
        return;
    }
    auto* target = new QComboBox;
    target->setAccessibleName(tr("Tensor to put the bound on"));
    target->setToolTip(tr("A tensor further up the path keeps all that follows it consistent."));
    target->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    for (const ValueRef step : size.path | std::views::reverse | std::views::take(kMostTargets)) {
        target->addItem(
            step == size.tensor ? tr("this tensor") : toQt(elide(printable(addressOf(index, step)), 60)),
            step);
    }
    connect(target, &QComboBox::activated, this,
            [this, target] { document_.viewState().reveal({.value = target->currentData().toInt()}); });
    entries_.back().target = target;
    table_->setItemWidget(row, kTarget, cellWith({target}));
    addField(row, {}, nullptr);
}

void BoundsPanel::addBounded(const Clamp& clamp) {
    const Snapshot& snapshot = *document_.picture()->snapshot();
    QTreeWidgetItem* row = addRow(clamp.tensor, snapshot.index().value(clamp.result).uses, {});
    const std::vector<ValueRef> path =
        snapshot.sizes().ranges.path(hull(snapshot.sizes().ranges.intervals[clamp.tensor]).trail);
    if (!path.empty()) setCell(row, kSource, describeSource(snapshot.index(), path.front()));
    entries_.back().bound = clamp.bound;
    entries_.back().boundText = toQt(formatBound(snapshot.shapes(), clamp));
    QToolButton* remove = iconButton("close", tr("Remove this bound"));
    connect(remove, &QToolButton::clicked, this, [this, address = entries_.back().address] {
        document_.apply({"unbound", {{"tensors", {address}}}});
    });
    addField(row, entries_.back().boundText, remove);
}

std::string BoundsPanel::wordFor(const Entry& entry) const {
    entry.field->setModified(false);
    const ValueRef target = entry.target ? entry.target->currentData().toInt() : entry.tensor;
    return addressOf(document_.index(), target) + ":" + entry.field->text().trimmed().toStdString();
}

void BoundsPanel::bound(const StringList& words) {
    Edit edit{"bound", {{"bounds", words}}};
    if (allReaders_->isChecked()) edit.arguments.set("all_readers", {});
    document_.apply(std::move(edit));
    // A field would take Ctrl+Z for itself.
    table_->setFocus();
}

// A row that has a number of its own keeps it.
void BoundsPanel::boundAll() {
    StringList words;
    for (const Entry& entry : entries_) {
        if (entry.field && entry.field->isModified() && !entry.field->text().trimmed().isEmpty())
            words.push_back(wordFor(entry));
    }
    if (!common_->text().trimmed().isEmpty()) words.push_back(common_->text().trimmed().toStdString());
    if (words.empty()) return common_->setFocus();
    bound(words);
}

void BoundsPanel::takeMeasurement(const Measurement& measurement) {
    std::vector<bool> wasKnownToBind;
    wasKnownToBind.reserve(entries_.size());
    for (const Entry& entry : entries_) wasKnownToBind.push_back(binds(entry));
    seen_ = measurement.sizes;
    measured_ = measurement.model;
    basis_->setText(tr("Inputs of the measurement: %1.").arg(toQt(describe(measurement.inputs))));
    basis_->show();
    showSeen();
    // A bound that was set below the largest size in full view of it is the user's choice, and stays.
    for (size_t row = 0; row < entries_.size(); ++row) {
        Entry& entry = entries_[row];
        if (!entry.bound || (wasKnownToBind[row] && entry.suggestion.isEmpty())) continue;
        suggest(entry, binds(entry) ? readingFor(entry)->largest : std::nullopt);
    }
}

// A tensor may be bounded for some of its readers and not for others.
const SizeReading* BoundsPanel::readingFor(const Entry& entry) const {
    const SizeReading* found = nullptr;
    for (const SizeReading& reading : seen_) {
        if (reading.address == entry.address && (!found || reading.bound == entry.bound)) found = &reading;
    }
    return found;
}

bool BoundsPanel::binds(const Entry& entry) const {
    const SizeReading* reading = entry.bound ? readingFor(entry) : nullptr;
    if (!reading) return false;
    return reading->bound == entry.bound ? reading->binds : reading->largest > entry.bound;
}

// A bound below what was seen is tried at once, to tell what it does to the model. So is one on a tensor that
// the last measurement did not look at.
bool BoundsPanel::wantsNewMeasurement() const {
    return !seen_.empty() && std::ranges::any_of(entries_, [this](const Entry& entry) {
        return entry.bound && (binds(entry) || !readingFor(entry));
    });
}

void BoundsPanel::showSeen() {
    for (int position = 0; position < std::ssize(entries_); ++position) {
        Entry& entry = entries_[position];
        QTreeWidgetItem* row = table_->topLevelItem(position);
        const SizeReading* reading = readingFor(entry);
        const std::optional<Number> largest = reading ? reading->largest : std::nullopt;
        row->setText(kSeen, largest ? toQt(roughly(*largest)) : QString());
        if (entry.target) suggest(entry, largest);
        if (!entry.bound) continue;
        const bool isTooLow = binds(entry);
        row->setIcon(kTensor,
                     isTooLow ? themedIcon("warning", &Theme::danger) : themedIcon("tick", &Theme::success));
        row->setText(kTarget, isTooLow ? tr("the bound of %1 binds").arg(entry.boundText) : tr("bounded"));
    }
}

// It replaces an earlier suggestion, but nothing that was typed.
void BoundsPanel::suggest(Entry& entry, std::optional<Number> largest) {
    if (entry.holdsTypedText()) return;
    const bool isUsable = largest && std::isfinite(*largest);
    entry.suggestion = isUsable ? toQt(roughly(withHeadroom(*largest))) : QString();
    entry.field->setText(isUsable ? entry.suggestion : entry.boundText);
    entry.field->setModified(isUsable);
}

void BoundsPanel::showSelection() {
    const ValueRef selected = document_.viewState().selection().size() == 1
                                  ? document_.viewState().selection().front().value
                                  : kNone;
    const auto entry = std::ranges::find(entries_, selected, &Entry::tensor);
    const QSignalBlocker blocker(table_);
    if (entry == entries_.end()) return table_->clearSelection();
    table_->setCurrentItem(table_->topLevelItem(static_cast<int>(entry - entries_.begin())));
}

void BoundsPanel::startTyping() {
    const QModelIndexList rows = table_->selectionModel()->selectedRows();
    QLineEdit* field = rows.empty() ? nullptr : entries_[rows.front().row()].field;
    (field ? field : common_)->setFocus(Qt::TabFocusReason);
}

}  // namespace scalpel
