#include "ui/panels/results_panel.h"

#include <algorithm>
#include <ranges>

#include <QHeaderView>
#include <QLineEdit>
#include <QPushButton>
#include <QTreeWidget>

#include "core/base/text.h"
#include "core/io/npz.h"
#include "ui/canvas/canvas.h"
#include "ui/dialogs/file_actions.h"
#include "ui/dialogs/values_dialog.h"
#include "ui/kit/fields.h"
#include "ui/kit/legend.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

constexpr size_t kMostRows = 3000;

constexpr size_t kFewestFilteredRows = 8;

int rowOf(const QTreeWidgetItem& item) {
    return item.data(0, Qt::UserRole).toInt();
}

// Every word must occur, and none that has a minus before it.
bool passes(const Findings::Row& row, const QStringList& words) {
    const QString text = row.name + ' ' + row.verdict + ' ' + row.detail;
    return std::ranges::all_of(words, [&](const QString& word) {
        const bool excludes = word.size() > 1 && word.startsWith('-');
        return text.contains(word.mid(excludes ? 1 : 0), Qt::CaseInsensitive) != excludes;
    });
}

const char* roleOf(const Findings& findings) {
    if (findings.isBad) return "bad";
    return findings.isDoubtful ? "doubtful" : "";
}

}  // namespace

ResultsPanel::ResultsPanel(Document& document, ModelRunner& runner, Canvas& canvas, QWidget* parent)
    : QWidget(parent),
      document_(document),
      canvas_(canvas),
      summary_(wrappingLabel({})),
      legend_(new Legend),
      filter_(lineOf(tr("Filter"), {}, tr("Filter, such as: Conv -weight"))),
      lead_(new QPushButton),
      calibrate_(new QPushButton(tr("Calibrate FP16"))),
      export_(new QPushButton(tr("Export…"))),
      clear_(new QPushButton(tr("Clear"))),
      list_(new QTreeWidget) {
    summary_->setAccessibleName(tr("Summary"));
    calibrate_->setProperty("primary", true);
    filter_->setFixedWidth(200);
    filter_->setClearButtonEnabled(true);
    list_->setAccessibleName(tr("Results"));
    list_->setColumnCount(3);
    list_->setHeaderHidden(true);
    list_->setRootIsDecorated(false);
    list_->setUniformRowHeights(true);
    list_->setTextElideMode(Qt::ElideMiddle);
    list_->setColumnWidth(0, 300);
    list_->setColumnWidth(1, 190);
    layOutPanel(*this, summary_, {legend_, filter_, calibrate_, lead_, export_, clear_}, list_);

    connect(lead_, &QPushButton::clicked, this, [this] { follow({.place = findings_.lead}); });
    connect(filter_, &QLineEdit::textChanged, this, &ResultsPanel::fillList);
    connect(calibrate_, &QPushButton::clicked, &runner, &ModelRunner::calibrate);
    connect(export_, &QPushButton::clicked, this, &ResultsPanel::exportAll);
    connect(clear_, &QPushButton::clicked, this, [this] { take({}); });
    connect(list_, &QTreeWidget::itemSelectionChanged, this, [this] {
        if (!list_->selectedItems().empty()) follow(findings_.rows[rowOf(*list_->selectedItems().front())]);
    });
    connect(list_, &QTreeWidget::itemActivated, this, [this](QTreeWidgetItem* item) { open(rowOf(*item)); });
    connect(&runner, &ModelRunner::found, this, &ResultsPanel::take);
    connect(&document, &Document::changed, this, [this](Document::Changes changes) {
        if (changes.testFlag(Document::Change::Picture)) refresh();
    });
    refresh();
}

bool ResultsPanel::isCurrent() const {
    return findings_.snapshot && document_.picture() &&
           findings_.snapshot->model() == document_.index().model();
}

void ResultsPanel::take(const Findings& findings) {
    list_->clear();
    findings_ = findings;
    if (findings_.rows.size() > kMostRows)
        findings_.summary += tr(" The first %1 are listed.").arg(toQt(formatCount(kMostRows)));
    const QSignalBlocker blocker(filter_);
    filter_->clear();
    fillList();
    refresh();
}

void ResultsPanel::fillList() {
    list_->clear();
    const QStringList words = filter_->text().split(' ', Qt::SkipEmptyParts);
    for (int number = 0;
         number < std::ssize(findings_.rows) && std::cmp_less(list_->topLevelItemCount(), kMostRows);
         ++number) {
        const Findings::Row& row = findings_.rows[number];
        if (!passes(row, words)) continue;
        auto* item = new QTreeWidgetItem(list_, {row.name, row.verdict, row.detail});
        item->setData(0, Qt::UserRole, number);
        item->setToolTip(2, plainToolTip(row.detail));
        if (row.isBad) item->setIcon(1, themedIcon("warning", &Theme::danger));
    }
}

void ResultsPanel::refresh() {
    if (!findings_.snapshot) {
        summary_->setText(
            tr("The Run menu runs the model, probes tensors, and compares it with an earlier state or "
               "another file."));
    } else {
        summary_->setText(isCurrent() ? findings_.summary
                                      : tr("These results are of an earlier state of the model."));
    }
    setRole(summary_, isCurrent() ? roleOf(findings_) : "faint");
    legend_->setEnds(findings_.legend.first, findings_.legend.second);
    legend_->setVisible(isCurrent() && !findings_.legend.first.isEmpty());
    filter_->setVisible(findings_.rows.size() >= kFewestFilteredRows);
    lead_->setText(findings_.leadCaption);
    lead_->setVisible(isCurrent() && !findings_.leadCaption.isEmpty());
    calibrate_->setVisible(isCurrent() && findings_.offersCalibration);
    export_->setVisible(
        std::ranges::any_of(findings_.rows, [](const Findings::Row& row) { return row.values != nullptr; }));
    clear_->setVisible(findings_.snapshot != nullptr);
    if (findings_.snapshot || !canvas_.emphasis().marks.empty())
        canvas_.setMarks(isCurrent() ? findings_.marks : std::map<NodeRef, Mark>());
}

// Another panel may have had its marks on the graph.
void ResultsPanel::showEvent(QShowEvent* /*event*/) {
    if (isCurrent()) canvas_.setMarks(findings_.marks);
}

void ResultsPanel::follow(const Findings::Row& row) {
    if (!isCurrent()) return;
    if (row.place != Match()) document_.viewState().reveal(row.place);
    if (row.layer >= 0 && document_.picture()->diagram().scope == kMainScope)
        document_.viewState().revealLayer(row.layer);
}

void ResultsPanel::open(int row) {
    const Findings::Row chosen = findings_.rows[row];
    if (chosen.values) showValues(document_, chosen.values, chosen.name, window());
}

void ResultsPanel::exportAll() {
    std::vector<TensorPtr> tensors;
    for (const Findings::Row& row : findings_.rows) {
        if (row.values) tensors.push_back(withName(row.values, row.name.toStdString()));
    }
    const auto path = askForTarget(window(), tr("Export the values"),
                                   Path(document_.file().path()).replace_extension("values.npz"),
                                   {tr("NumPy archive (*.npz)")});
    if (!path) return;
    document_.runTask(tr("Exporting"), [tensors, path = *path](const Progress&) {
        writeNpz(tensors, path);
        return Report{{formatted("Exported {}.", quote(path.string()))}};
    });
}

}  // namespace scalpel
