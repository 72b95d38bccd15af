#include "ui/panels/problems_panel.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QStackedWidget>
#include <QTreeWidget>

#include "core/base/text.h"
#include "ui/dialogs/edit_dialog.h"
#include "ui/kit/built_in.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/theme.h"
#include "ui/kit/widgets.h"
#include "ui/panels/target_choice.h"

namespace scalpel {
namespace {

constexpr size_t kMostRows = 500;

}  // namespace

ProblemsPanel::ProblemsPanel(Document& document, QWidget* parent)
    : QWidget(parent),
      document_(document),
      target_(new TargetChoice),
      basis_(wrappingLabel({}, "faint")),
      select_(new QPushButton(tr("Select the unsupported nodes"))),
      pages_(new QStackedWidget),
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
    pages_->addWidget(message_);
    pages_->addWidget(list_);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(makeBar());
    layout->addWidget(pages_, 1);
    setFocusProxy(target_);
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

QWidget* ProblemsPanel::makeBar() {
    select_->setEnabled(false);
    connect(select_, &QPushButton::clicked, this, &ProblemsPanel::selectUnsupported);
    connect(target_, &TargetChoice::chosen, this, [this] {
        checked_.reset();
        if (document_.picture()) check();
    });
    auto* bar = new QWidget;
    auto* layout = new QHBoxLayout(bar);
    layout->setContentsMargins(12, 6, 12, 6);
    layout->setSpacing(10);
    layout->addWidget(plainLabel(tr("Target")));
    layout->addWidget(target_);
    layout->addWidget(basis_, 1);
    layout->addWidget(select_);
    return bar;
}

void ProblemsPanel::check() {
    using Checked = std::pair<Target, Problems>;
    const SnapshotPtr snapshot = document_.picture()->snapshot();
    job_.start(
        {},
        [snapshot, choice = target_->choice(), find = document_.problemFinder()](const Progress& progress) {
            Checked checked(loadTarget(choice), {});
            checked.second = find(*snapshot, &checked.first, progress);
            return checked;
        },
        [this, snapshot](const Result<Checked>& checked) {
            if (snapshot != document_.picture()->snapshot()) return;
            checked_ = snapshot;
            problems_ = checked ? checked->second : Problems();
            if (!checked)
                problems_.emplace_back("checker", "The check did not finish. " + checked.error().message);
            basis_->setText(checked ? toQt(describeBasis(checked->first)) : "");
            basis_->setToolTip(checked ? plainToolTip(displayName(checked->first.source)) : "");
            fill();
        });
}

void ProblemsPanel::selectUnsupported() {
    if (!isUpToDate()) return document_.tell(Notice::Level::Note, tr("The check is still running."));
    Selection selection;
    for (const NodeRef node :
         unsupportedNodes(problems_, document_.index(), document_.picture()->diagram().scope))
        selection.push_back({.node = node});
    if (selection.empty())
        return document_.tell(Notice::Level::Note, tr("No node of this graph is unsupported."));
    document_.viewState().reveal(selection.front());
    document_.viewState().select(selection);
    document_.tell(Notice::Level::Note,
                   tr("Selected %1. The Surgery menu cuts around them, or replaces them.")
                       .arg(toQt(scalpel::counted(selection.size(), "node"))));
}

void ProblemsPanel::fill() {
    list_->clear();
    list_->setEnabled(true);
    for (size_t row = 0; row < std::min(problems_.size(), kMostRows); ++row) addRow(problems_[row]);
    if (problems_.size() > kMostRows)
        new QTreeWidgetItem(list_, {"", tr("and %1 more, which the check command lists")
                                            .arg(toQt(formatCount(problems_.size() - kMostRows)))});
    message_->setText(
        tr("No problems. The model passes ONNX's full check, and the target has all its operators."));
    select_->setEnabled(!unsupportedNodes(problems_, checked_->index(), kMainScope).empty());
    pages_->setCurrentIndex(problems_.empty() ? 0 : 1);
    emit counted(countErrors(problems_), problems_.size() - countErrors(problems_));
}

void ProblemsPanel::addRow(const Problem& problem) {
    const bool isError = problem.severity == Problem::Severity::Error;
    auto* item = new QTreeWidgetItem(list_, {isError ? tr("Error") : tr("Warning"), toQt(problem.message)});
    item->setIcon(0, themedIcon("warning", isError ? &Theme::danger : &Theme::warning));
    item->setToolTip(1, plainToolTip(item->text(1)));
    item->setSizeHint(0, {0, 30});
    if (!problem.cure) return;
    const Cure& cure = *problem.cure;
    const QString caption = toQt(cure.caption.empty() ? requireEditKind(cure.edit.id).title : cure.caption);
    auto* button = new QPushButton(cure.needsUser ? caption + "…" : caption);
    button->setProperty("link", true);
    // Queued, since the list and this button may be rebuilt while a dialog is open.
    connect(
        button, &QPushButton::clicked, this,
        [this, cure] {
            if (cure.needsUser) {
                askAndApply(document_, cure.edit, window());
            } else {
                document_.apply(cure.edit);
            }
        },
        Qt::QueuedConnection);
    list_->setItemWidget(item, 2, button);
}

void ProblemsPanel::follow(int row) {
    if (!isUpToDate() || row >= std::ssize(problems_)) return;
    const Problem& problem = problems_[row];
    if (problem.node != kNone) return document_.viewState().reveal({.node = problem.node});
    if (problem.value != kNone) document_.viewState().reveal({.value = problem.value});
}

}  // namespace scalpel
