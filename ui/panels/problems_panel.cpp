#include "ui/panels/problems_panel.h"

#include <QHeaderView>
#include <QPushButton>
#include <QTreeWidget>

#include "core/base/text.h"
#include "core/edit/fixes.h"
#include "ui/dialogs/edit_dialog.h"
#include "ui/qt_text.h"
#include "ui/theme.h"
#include "ui/widgets.h"

namespace scalpel {
namespace {

constexpr size_t kMostRows = 500;

}  // namespace

ProblemsPanel::ProblemsPanel(Document& document, QWidget* parent)
    : QStackedWidget(parent),
      document_(document),
      message_(wrappingLabel(tr("Checking…"), "faint")),
      list_(new QTreeWidget) {
    setRole(this, "panel");
    message_->setAlignment(Qt::AlignCenter);
    list_->setAccessibleName(tr("Problems"));
    list_->setColumnCount(3);
    list_->setHeaderHidden(true);
    list_->setRootIsDecorated(false);
    list_->header()->setStretchLastSection(false);
    list_->header()->setSectionResizeMode(1, QHeaderView::Stretch);
    list_->setColumnWidth(0, 100);
    list_->setColumnWidth(2, 170);
    addWidget(message_);
    addWidget(list_);
    for (const auto signal : {&QTreeWidget::itemClicked, &QTreeWidget::itemActivated})
        connect(list_, signal, this,
                [this](QTreeWidgetItem* item) { follow(list_->indexOfTopLevelItem(item)); });

    // The pause keeps both cores for the drawing, and for a quick run of edits.
    pause_.setSingleShot(true);
    pause_.setInterval(250);
    connect(&pause_, &QTimer::timeout, this, &ProblemsPanel::check);
    connect(&document, &Document::changed, this, [this](Document::Changes changes) {
        if (!changes.testFlag(Document::Change::Picture)) return;
        list_->setEnabled(isUpToDate());
        if (!isUpToDate()) pause_.start();
    });
}

void ProblemsPanel::check() {
    const SnapshotPtr snapshot = document_.picture()->snapshot();
    job_.start(
        {},
        [snapshot, find = document_.problemFinder()](const Progress& progress) {
            return find(*snapshot, progress);
        },
        [this, snapshot](const Result<Problems>& problems) {
            if (snapshot != document_.picture()->snapshot()) return;
            checked_ = snapshot;
            problems_ = problems.value_or(Problems());
            if (!problems)
                problems_.emplace_back("checker", "The check did not finish. " + problems.error().message);
            fill();
        });
}

void ProblemsPanel::fill() {
    list_->clear();
    list_->setEnabled(true);
    for (size_t row = 0; row < std::min(problems_.size(), kMostRows); ++row) addRow(problems_[row]);
    if (problems_.size() > kMostRows)
        new QTreeWidgetItem(list_, {"", tr("and %1 more, which the check command lists")
                                            .arg(toQt(formatCount(problems_.size() - kMostRows)))});
    message_->setText(
        tr("No problems. The model passes ONNX's full check, and ONNX Runtime has all its operators."));
    setCurrentIndex(problems_.empty() ? 0 : 1);
    emit counted(countErrors(problems_), problems_.size() - countErrors(problems_));
}

void ProblemsPanel::addRow(const Problem& problem) {
    const bool isError = problem.severity == Problem::Severity::Error;
    auto* item = new QTreeWidgetItem(list_, {isError ? tr("Error") : tr("Warning"), toQt(problem.message)});
    item->setIcon(0, themedIcon("warning", isError ? &Theme::danger : &Theme::warning));
    item->setToolTip(1, plainToolTip(item->text(1)));
    item->setSizeHint(0, {0, 30});
    const std::optional<Edit> fix = fixFor(checked_->index(), problem);
    if (!fix) return;
    const bool asks = problem.fix == Problem::Fix::DeclareInput;
    auto* button = new QPushButton(problem.fix == Problem::Fix::ImportDomain
                                       ? tr("Import the domain")
                                       : toQt(requireEditKind(fix->id).title) + (asks ? "…" : ""));
    button->setProperty("link", true);
    // Queued, since the list and this button may be rebuilt while a dialog is open.
    connect(
        button, &QPushButton::clicked, this,
        [this, edit = *fix, asks] { asks ? askAndApply(document_, edit, window()) : document_.apply(edit); },
        Qt::QueuedConnection);
    list_->setItemWidget(item, 2, button);
}

void ProblemsPanel::follow(int row) {
    if (!isUpToDate() || row >= std::ssize(problems_)) return;
    const Problem& problem = problems_[row];
    if (problem.node != kNone) return document_.reveal({.node = problem.node});
    if (problem.value != kNone) document_.reveal({.value = problem.value});
}

}  // namespace scalpel
