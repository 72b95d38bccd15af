#include "ui/panels/cost_panel.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QHeaderView>
#include <QPointer>
#include <QPushButton>
#include <QTreeView>

#include "core/base/text.h"
#include "ui/canvas/canvas.h"
#include "ui/kit/fields.h"
#include "ui/kit/legend.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

int columnOf(Measure measure) {
    return CostTable::kFirstMeasure + static_cast<int>(measure);
}

}  // namespace

CostPanel::CostPanel(Document& document, Canvas& canvas, QWidget* parent)
    : QWidget(parent),
      document_(document),
      canvas_(canvas),
      table_(new CostTable(this)),
      summary_(wrappingLabel({})),
      legend_(new Legend),
      grouping_(choiceOf(tr("Rows"), {tr("Nodes"), tr("Layers")}, {})),
      fused_(new QCheckBox(tr("Fused"))),
      list_(new QTreeView) {
    summary_->setAccessibleName(tr("Summary of the cost"));
    fused_->setToolTip(tr("Time the nodes after ONNX Runtime's fusions"));
    auto* again = new QPushButton(tr("Measure"));
    auto* close = new QPushButton(tr("Done"));
    fused_->setMinimumHeight(again->sizeHint().height());
    list_->setAccessibleName(tr("Cost"));
    list_->setModel(table_);
    list_->setRootIsDecorated(false);
    list_->setUniformRowHeights(true);
    list_->setTextElideMode(Qt::ElideMiddle);
    list_->setSortingEnabled(true);
    list_->header()->setSortIndicatorShown(false);
    list_->header()->setStretchLastSection(false);
    list_->header()->setDefaultSectionSize(170);
    list_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    layOutPanel(*this, summary_, {legend_, grouping_, fused_, again, close}, list_);

    connect(again, &QPushButton::clicked, this, [this] { profile(); });
    connect(fused_, &QCheckBox::clicked, this, [this] { profile(); });
    connect(close, &QPushButton::clicked, this, [this] {
        profile_.reset();
        fillTable();
        canvas_.setMarks({});
        emit closed();
    });
    connect(grouping_, &QComboBox::currentIndexChanged, this, &CostPanel::fillTable);
    connect(list_->header(), &QHeaderView::sortIndicatorChanged, this, [this](int column) {
        if (column < CostTable::kFirstMeasure || column == columnOf(measure_)) return;
        measure_ = static_cast<Measure>(column - CostTable::kFirstMeasure);
        list_->sortByColumn(column, Qt::DescendingOrder);
        light();
    });
    connect(list_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this](const QItemSelection& selected) {
                if (!selected.empty()) reveal(selected.front().top());
            });
    connect(&document, &Document::changed, this, [this](Document::Changes changes) {
        if (profile_ && changes.testFlag(Document::Change::Picture)) refresh();
    });
}

void CostPanel::profile(const std::vector<Path>& files) {
    const auto work = [request = ProfileRequest{document_.samples.inputs, files, fused_->isChecked()}](
                          const SnapshotPtr& snapshot, const Progress& progress) {
        return profileModel(snapshot, request, progress);
    };
    document_.run(tr("Profiling"), work, [self = QPointer(this)](const Result<Profile>& profile) {
        if (!self) return;
        if (!profile) return self->document_.tell(profile.error());
        self->take(*profile);
    });
}

void CostPanel::askForFiles() {
    std::vector<Path> files;
    for (const QString& file : QFileDialog::getOpenFileNames(
             window(), tr("A profile of ONNX Runtime or trtexec, or values by node"),
             fromPath(folderOf(document_.file().path())), tr("JSON (*.json)")))
        files.push_back(toPath(file));
    if (!files.empty()) profile(files);
}

bool CostPanel::isCurrent() const {
    return profile_ && document_.picture() && profile_->snapshot->model() == document_.index().model();
}

void CostPanel::take(Profile profile) {
    measure_ = profile.total.microseconds ? Measure::Time : Measure::Macs;
    if (profile.total.ownValue) measure_ = Measure::OwnValue;
    for (const Measure optional : {Measure::Time, Measure::OwnValue})
        list_->setColumnHidden(columnOf(optional), !amountOf(profile.total, optional));
    if (!profile.report.warnings.empty()) document_.tell(Report{.warnings = profile.report.warnings});
    summary_->setToolTip(plainToolTip(toQt(join(profile.report.notes, "\n"))));
    profile_ = std::move(profile);
    fillTable();
    emit opened();
    refresh();
}

void CostPanel::fillTable() {
    table_->show(profile_ ? &*profile_ : nullptr, grouping_->currentIndex() == 1);
    list_->sortByColumn(columnOf(measure_), Qt::DescendingOrder);
}

void CostPanel::showEvent(QShowEvent* /*event*/) {
    light();
}

void CostPanel::refresh() {
    if (!profile_) return;
    summary_->setText(isCurrent() ? toQt(summarise(*profile_))
                                  : tr("This profile is of an earlier state of the model."));
    setRole(summary_, isCurrent() ? "" : "faint");
    legend_->setVisible(isCurrent());
    light();
}

// A closed layer shows the sum of its nodes.
void CostPanel::light() {
    if (!profile_ || !isCurrent() || !isVisible()) return;
    const Diagram& diagram = document_.picture()->diagram();
    std::map<NodeRef, double> amounts;
    for (const Item& item : diagram.items) {
        if (item.node == kNone && item.layer < 0) continue;
        const std::span<const NodeRef> nodes =
            item.layer < 0 ? std::span(&item.node, 1) : diagram.layers->all[item.layer].nodes;
        const std::optional<double> amount = amountOf(profile_->sumOf(nodes), measure_);
        const auto shown =
            std::ranges::find_if(nodes, [&](NodeRef node) { return diagram.itemOfNode[node] >= 0; });
        if (amount && (*amount != 0 || measure_ == Measure::OwnValue) && shown != nodes.end())
            amounts[*shown] = *amount;
    }
    double lowest = 0;
    double highest = 0;
    for (const auto& [node, amount] : amounts)
        std::tie(lowest, highest) = std::pair(std::min(lowest, amount), std::max(highest, amount));
    std::map<NodeRef, Mark> marks;
    for (const auto& [node, amount] : amounts)
        marks[node] = {highest > lowest ? (amount - lowest) / (highest - lowest) : 0,
                       formatMeasure(amount, measure_)};
    legend_->setEnds(toQt(formatMeasure(lowest, measure_)), toQt(formatMeasure(highest, measure_)));
    canvas_.setMarks(std::move(marks));
}

void CostPanel::reveal(int row) {
    if (!isCurrent()) return;
    ViewState& view = document_.viewState();
    const std::vector<NodeRef>& nodes = table_->entryAt(row).nodes;
    const std::vector<Layer>& layers = document_.picture()->diagram().layers->all;
    const auto layer = std::ranges::find(layers, nodes, &Layer::nodes);
    if (layer == layers.end()) return view.reveal({.node = nodes.back()});
    view.revealLayer(static_cast<int>(layer - layers.begin()));
}

}  // namespace scalpel
