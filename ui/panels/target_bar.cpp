#include "ui/panels/target_bar.h"

#include <QBoxLayout>
#include <QPointer>
#include <QPushButton>

#include "core/base/text.h"
#include "ui/dialogs/edit_dialog.h"
#include "ui/dialogs/target_dialogs.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"
#include "ui/panels/target_choice.h"

namespace scalpel {
namespace {

// The parameters that a question is not about.
StringList otherKeys(const Edit& edit) {
    StringList keys;
    for (const Parameter& parameter : requireEditKind(edit.id).parameters) {
        if (!parameter.isRequired && !edit.arguments.has(parameter.key)) keys.emplace_back(parameter.key);
    }
    return edit.arguments.entries().empty() ? StringList() : keys;
}

}  // namespace

TargetBar::TargetBar(Document& document, ModelRunner& comparer, TargetRunner& runner, QWidget* parent)
    : QWidget(parent),
      document_(document),
      comparer_(comparer),
      runner_(runner),
      choice_(new TargetChoice),
      basis_(wrappingLabel({}, "faint")),
      compile_(new QPushButton(tr("Compile"))),
      fit_(new QPushButton(tr("Make it fit"))),
      select_(new QPushButton(tr("Select the unsupported nodes"))) {
    basis_->setAccessibleName(tr("Judge"));
    compile_->setToolTip(tr("Ask the target's own compiler, in your Python"));
    fit_->setToolTip(tr("Apply the cures as steps of the history, and compare the results"));
    fit_->setProperty("primary", true);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(12, 6, 12, 6);
    layout->setSpacing(10);
    layout->addWidget(plainLabel(tr("Target")));
    layout->addWidget(choice_);
    layout->addWidget(basis_, 1);
    for (QPushButton* button : {select_, compile_, fit_}) {
        button->setEnabled(false);
        layout->addWidget(button);
    }
    setFocusProxy(choice_);
    connect(choice_, &TargetChoice::chosen, this, &TargetBar::targetChosen);
    connect(select_, &QPushButton::clicked, this, &TargetBar::selectionRequested);
    connect(compile_, &QPushButton::clicked, this, &TargetBar::compile);
    connect(fit_, &QPushButton::clicked, this, &TargetBar::makeItFit);
    connect(&runner, &TargetRunner::reachedStage, this,
            [this](const QString& stage) { basis_->setText(stage + "…"); });
    connect(&runner, &TargetRunner::failed, this, &TargetBar::onFailed);
    // Queued, since a question's edit must wait for the fitting's turn to end.
    connect(&runner, &TargetRunner::fitted, this, &TargetBar::onFitted, Qt::QueuedConnection);
}

std::string TargetBar::target() const {
    return choice_->choice();
}

void TargetBar::showVerdict(const Verdict& verdict, const QString& source, bool hasCompiler,
                            bool hasUnsupportedNodes) {
    showsCompilersVerdict_ = verdict.judge.kind == Judge::Kind::Compiler;
    judgeText_ = verdict.judge.name.empty() ? QString() : toQt(describe(verdict.judge));
    basis_->setText(judgeText_);
    basis_->setToolTip(plainToolTip(source));
    compile_->setEnabled(hasCompiler);
    fit_->setEnabled(countErrors(verdict.problems) > 0);
    select_->setEnabled(hasUnsupportedNodes);
}

void TargetBar::compile() {
    runner_.compile(target());
}

void TargetBar::makeItFit() {
    start_ = document_.history().model();
    asksCompiler_ = showsCompilersVerdict_;
    told_ = {};
    runner_.fit(target(), asksCompiler_);
}

void TargetBar::onFitted(const Fitting& fitting) {
    for (const EditOutcome& step : fitting.steps) told_.warnings.append_range(step.report.warnings);
    if (!fitting.questions.empty()) {
        const QPointer stillOpen(this);
        const Question& question = fitting.questions.front();
        const bool isAnswered =
            askAndApply(document_, question.edit, window(), otherKeys(question.edit), toQt(question.reason));
        if (!stillOpen) return;
        if (isAnswered) return runner_.fit(target(), asksCompiler_);
    }
    const std::string& judge = fitting.verdict.judge.name;
    const size_t steps = std::max<size_t>(document_.history().statesFrom(start_).size(), 1) - 1;
    StringList lines = {
        fitting.fits()
            ? formatted("The model fits {}, after {}. {}", judge, counted(steps, "step"),
                        describe(fitting.verdict.judge))
            : formatted("{} would still refuse the model, after {}. Target ▸ Shrink to the cause may help.",
                        judge, counted(steps, "step"))};
    if (!fitting.fits()) lines.append_range(fitting.verdict.notes);
    lines.append_range(told_.warnings);
    const bool isAllWell = fitting.fits() && told_.warnings.empty();
    document_.tell(isAllWell ? Notice::Level::Report : Notice::Level::Warning, toQt(join(lines, "\n")));
    if (fitting.fits() && steps > 0) comparer_.compareAfterCures(start_);
}

void TargetBar::onFailed(const Error& error, bool askedCompiler) {
    basis_->setText(judgeText_);
    if (!askedCompiler || error.kind == ErrorKind::Cancelled) return document_.tell(error);
    emit document_.noticed({Notice::Level::Error, toQt(error.message), tr("Choose the Python…"), [this] {
                                if (chooseCompilerPython(target(), window())) compile();
                            }});
}

}  // namespace scalpel
