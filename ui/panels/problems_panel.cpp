#include "ui/panels/problems_panel.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QStackedWidget>
#include <QTreeWidget>

#include "core/base/text.h"
#include "ui/canvas/canvas.h"
#include "ui/dialogs/edit_dialog.h"
#include "ui/kit/built_in.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/theme.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

constexpr size_t kMostRows = 500;

}  // namespace

ProblemsPanel::ProblemsPanel(Document& document, ModelRunner& comparer, TargetRunner& runner, Canvas& canvas,
                             QWidget* parent)
    : QWidget(parent),
      document_(document),
      canvas_(canvas),
      bar_(new TargetBar(document, comparer, runner)),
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
    layout->addWidget(bar_);
    layout->addWidget(pages_, 1);
    setFocusProxy(bar_);
    message_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    connect(bar_, &TargetBar::selectionRequested, this, &ProblemsPanel::selectUnsupported);
    connect(bar_, &TargetBar::targetChosen, this, [this] {
        checked_.reset();
        compiledModel_.reset();
        if (document_.picture()) check();
    });
    connect(&runner, &TargetRunner::compiled, this, &ProblemsPanel::showCompiled);
    for (const auto signal : {&QTreeWidget::itemClicked, &QTreeWidget::itemActivated})
        connect(list_, signal, this,
                [this](QTreeWidgetItem* item) { follow(list_->indexOfTopLevelItem(item)); });

    // The pause keeps both cores for the drawing, and for a quick run of edits.
    pause_.setSingleShot(true);
    pause_.setInterval(250);
    connect(&pause_, &QTimer::timeout, this, &ProblemsPanel::check);
    // A check of the model before would only take a core from the drawing.
    connect(&document.history(), &History::modelChanged, this, [this] {
        pause_.stop();
        job_.cancel();
    });
    connect(&document, &Document::changed, this, [this](Document::Changes changes) {
        if (!changes.testFlag(Document::Change::Picture)) return;
        list_->setEnabled(isUpToDate());
        if (!isUpToDate()) pause_.start();
        // A new picture has no marks, and the other panels set theirs first.
        QMetaObject::invokeMethod(this, &ProblemsPanel::tint, Qt::QueuedConnection);
    });
}

void ProblemsPanel::check() {
    const SnapshotPtr snapshot = document_.picture()->snapshot();
    if (snapshot->model() == compiledModel_) return fill(snapshot, compiled_);
    using Checked = std::pair<Target, Problems>;
    job_.start(
        {},
        [snapshot, choice = bar_->target(), find = document_.problemFinder()](const Progress& progress) {
            Checked checked(loadTarget(choice), {});
            if (checked.first.operators.empty() && checked.first.adapter) {
                checked.second = {{.kind = "unchecked",
                                   .message = "This target has no table. Compile asks its compiler.",
                                   .severity = Problem::Severity::Warning}};
            } else {
                checked.second = find(snapshot, &checked.first, progress);
            }
            return checked;
        },
        [this, snapshot](const Result<Checked>& checked) {
            if (snapshot != document_.picture()->snapshot()) return;
            if (!checked && checked.error().kind == ErrorKind::Cancelled) return;
            source_ = checked ? displayName(checked->first.source) : QString();
            hasCompiler_ = checked && checked->first.adapter;
            if (snapshot->model() == compiledModel_) return fill(snapshot, compiled_);
            if (checked) return fill(snapshot, {judgeWithoutCompiler(checked->first), checked->second});
            fill(snapshot,
                 {.problems = {{"checker", "The check did not finish. " + checked.error().message}}});
        });
}

void ProblemsPanel::showCompiled(const std::string& target, const ModelPtr& model, const Verdict& verdict) {
    if (target != bar_->target()) return;
    compiledModel_ = model;
    compiled_ = verdict;
    check();
}

void ProblemsPanel::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    tint();
}

void ProblemsPanel::tint() {
    if (!isVisible() || !isUpToDate() || verdict_.judge.kind != Judge::Kind::Compiler) return;
    const ModelIndex& index = document_.index();
    std::map<NodeRef, Mark> marks;
    for (const Problem& problem : verdict_.problems) {
        if (problem.severity != Problem::Severity::Error) continue;
        const Mark mark = problem.kind == "target_cpu" ? Mark{0.5, "CPU"} : Mark{2, "refused"};
        for (NodeRef node = problem.node; node != kNone; node = index.scope(index.node(node).scope).owner)
            marks.try_emplace(node, mark);
    }
    canvas_.setMarks(std::move(marks));
}

void ProblemsPanel::selectUnsupported() {
    if (!isUpToDate()) return document_.tell(Notice::Level::Note, tr("The check is still running."));
    Selection selection;
    for (const NodeRef node :
         unsupportedNodes(verdict_.problems, document_.index(), document_.picture()->diagram().scope))
        selection.push_back({.node = node});
    if (selection.empty())
        return document_.tell(Notice::Level::Note, tr("No node of this graph is unsupported."));
    document_.viewState().reveal(selection.front());
    document_.viewState().select(selection);
    document_.tell(Notice::Level::Note,
                   tr("Selected %1. The Surgery menu cuts around them, or replaces them.")
                       .arg(toQt(scalpel::counted(selection.size(), "node"))));
}

void ProblemsPanel::fill(const SnapshotPtr& snapshot, Verdict verdict) {
    if (verdict_.judge.kind == Judge::Kind::Compiler && isVisible()) canvas_.setMarks({});
    checked_ = snapshot;
    verdict_ = std::move(verdict);
    const Problems& problems = verdict_.problems;
    list_->clear();
    list_->setEnabled(true);
    for (const Problem& problem : problems | std::views::take(kMostRows)) addRow(problem);
    if (problems.size() > kMostRows)
        new QTreeWidgetItem(list_, {"", tr("and %1 more, which the check command lists")
                                            .arg(toQt(formatCount(problems.size() - kMostRows)))});
    StringList lines = {
        verdict_.judge.kind == Judge::Kind::Compiler
            ? formatted("No problems. {} takes the whole model.", verdict_.judge.name)
            : "No problems. The model passes ONNX's full check, and the target has all its operators."};
    lines.append_range(verdict_.notes);
    if (!verdict_.command.empty()) lines.push_back("To build it yourself: " + verdict_.command);
    message_->setText(toQt(join(lines, "\n")));
    bar_->showVerdict(verdict_, source_, hasCompiler_,
                      !unsupportedNodes(problems, checked_->index(), kMainScope).empty());
    pages_->setCurrentIndex(problems.empty() ? 0 : 1);
    tint();
    const size_t errors = countErrors(problems);
    const std::string judge = verdict_.judge.name.empty() ? "The target" : printable(verdict_.judge.name);
    const std::string_view basis = verdict_.judge.kind == Judge::Kind::Table ? ", by its table" : "";
    if (errors > 0) {
        emit judged(toQt(formatted("{} refuses it{}: {}. F8 lists them.", judge, basis,
                                   scalpel::counted(errors, "error"))),
                    true);
    } else if (problems.empty()) {
        emit judged(toQt(formatted("{} takes it{}", judge, basis)), false);
    } else {
        emit judged(
            toQt(formatted("{}: no errors, and {}", judge, scalpel::counted(problems.size(), "warning"))),
            false);
    }
    emit counted(countErrors(problems), problems.size() - countErrors(problems));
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
        [this, cure, reason = toQt(problem.message)] {
            if (cure.needsUser) {
                askAndApply(document_, cure.edit, window(), {}, reason);
            } else {
                document_.apply(cure.edit);
            }
        },
        Qt::QueuedConnection);
    list_->setItemWidget(item, 2, button);
}

void ProblemsPanel::follow(int row) {
    if (!isUpToDate() || row >= std::ssize(verdict_.problems)) return;
    const Problem& problem = verdict_.problems[row];
    if (problem.node != kNone) return document_.viewState().reveal({.node = problem.node});
    if (problem.value != kNone) document_.viewState().reveal({.value = problem.value});
}

}  // namespace scalpel
