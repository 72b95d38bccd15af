#include "ui/panels/matches_panel.h"

#include <ranges>

#include <QListWidget>
#include <QPointer>
#include <QPushButton>

#include "core/base/text.h"
#include "core/edit/rules/rule_writer.h"
#include "ui/canvas/canvas.h"
#include "ui/dialogs/rule_dialog.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

constexpr size_t kMostRows = 3000;
constexpr double kGoodNews = -1;

}  // namespace

MatchesPanel::MatchesPanel(Document& document, ModelRunner& runner, Canvas& canvas, QWidget* parent)
    : QWidget(parent),
      document_(document),
      runner_(runner),
      canvas_(canvas),
      summary_(wrappingLabel({})),
      replace_(new QPushButton(tr("Replace all…"))),
      list_(new QListWidget) {
    summary_->setAccessibleName(tr("Summary of the matches"));
    replace_->setProperty("primary", true);
    auto* close = new QPushButton(tr("Done"));
    list_->setAccessibleName(tr("Matches"));
    list_->setUniformItemSizes(true);
    list_->setTextElideMode(Qt::ElideMiddle);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    layOutPanel(*this, summary_, {replace_, close}, list_);

    connect(replace_, &QPushButton::clicked, this, &MatchesPanel::replaceAll);
    connect(close, &QPushButton::clicked, this, &MatchesPanel::stop);
    connect(list_, &QListWidget::currentRowChanged, this, &MatchesPanel::reveal);
    connect(&document, &Document::changed, this, [this](Document::Changes changes) {
        if (!pattern_ || !changes.testFlag(Document::Change::Picture)) return;
        if (isCurrent()) return light();
        search();
    });
}

void MatchesPanel::findLikeSelection() {
    const ModelIndex& index = document_.index();
    const std::vector<NodeRef> selected = document_.viewState().selectedNodes();
    std::vector<NodeRef> nodes = index.scope(index.node(selected.front()).scope).order;
    std::erase_if(nodes, [&](NodeRef node) { return !std::ranges::contains(selected, node); });
    const Result<Function> pattern = attempt([&] { return patternLike(index, nodes); });
    if (!pattern) return document_.tell(pattern.error());
    pattern_ = *pattern;
    search();
    emit opened();
}

bool MatchesPanel::isCurrent() const {
    return searched_ && searched_->model() == document_.index().model();
}

void MatchesPanel::search() {
    if (!pattern_) return;
    searched_ = nullptr;
    summary_->setText(tr("Searching…"));
    replace_->setEnabled(false);
    list_->clear();
    using Found = std::pair<SnapshotPtr, std::vector<RuleMatch>>;
    const auto work = [pattern = *pattern_](const SnapshotPtr& snapshot, const Progress& progress) {
        return Found{snapshot, findMatches(*snapshot, pattern, progress)};
    };
    document_.study(tr("Searching"), work,
                    [self = QPointer(this), body = pattern_->body](const Result<Found>& found) {
                        if (!self || !self->pattern_ || self->pattern_->body != body) return;
                        if (!found) return self->summary_->setText(toQt(found.error().message));
                        std::tie(self->searched_, self->matches_) = *found;
                        self->showMatches();
                    });
}

void MatchesPanel::showMatches() {
    list_->clear();
    for (const RuleMatch& match : matches_ | std::views::take(kMostRows))
        list_->addItem(
            toQt(formatted("{}   {}", list_->count() + 1, describeSpan(searched_->index(), match))));
    if (matches_.empty()) {
        summary_->setText(tr("Nothing is like those nodes now."));
    } else {
        summary_->setText(
            toQt(formatted("{} of {}. Weights may differ; attributes and single numbers are the same.",
                           countedMatches(matches_.size()), counted(matches_.front().nodes.size(), "node"))));
    }
    replace_->setEnabled(!matches_.empty());
    light();
}

void MatchesPanel::light() {
    if (!isCurrent()) return;
    std::map<NodeRef, Mark> marks;
    for (size_t i = 0; i < matches_.size(); ++i) {
        marks[matches_[i].nodes.front()] = {kGoodNews, std::to_string(i + 1)};
        for (const NodeRef node : matches_[i].nodes) marks.try_emplace(node, kGoodNews);
    }
    canvas_.setMarks(std::move(marks));
}

void MatchesPanel::reveal(int row) {
    if (row < 0 || !isCurrent()) return;
    document_.viewState().reveal({.node = matches_[row].nodes.front()});
}

void MatchesPanel::replaceAll() {
    if (!pattern_) return;
    const QPointer stillOpen(this);
    const Function pattern = *pattern_;
    const ModelPtr before = document_.history().model();
    if (!askAndReplaceAll(document_, pattern, matches_.size(), window()) || !stillOpen) return;
    if (before == document_.history().model()) return;
    stop();
    emit document_.noticed({Notice::Level::Report,
                            tr("The matches are replaced. Are the results still the same?"), tr("Compare"),
                            [this, before] { runner_.compare(before, std::nullopt); }});
}

void MatchesPanel::stop() {
    pattern_.reset();
    searched_ = nullptr;
    canvas_.setMarks({});
    emit closed();
}

}  // namespace scalpel
