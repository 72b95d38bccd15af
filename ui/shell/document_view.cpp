#include "ui/shell/document_view.h"

#include <utility>

#include <QBoxLayout>
#include <QPushButton>
#include <QTabBar>
#include <QTabWidget>

#include "ui/canvas/canvas.h"
#include "ui/canvas/minimap.h"
#include "ui/kit/widgets.h"
#include "ui/panels/bounds_panel.h"
#include "ui/panels/breadcrumb.h"
#include "ui/panels/cost_panel.h"
#include "ui/panels/cut_bar.h"
#include "ui/panels/history_panel.h"
#include "ui/panels/inspector.h"
#include "ui/panels/matches_panel.h"
#include "ui/panels/outline.h"
#include "ui/panels/problems_panel.h"
#include "ui/panels/results_panel.h"
#include "ui/panels/side_panel.h"

namespace scalpel {
namespace {

constexpr int kOpenPanelHeight = 206;

const char* roleOf(Notice::Level level) {
    if (level == Notice::Level::Error) return "error";
    return level == Notice::Level::Warning ? "warning" : "report";
}

}  // namespace

DocumentView::DocumentView(Workers& workers, QWidget* parent)
    : QSplitter(Qt::Vertical, parent),
      document_(workers),
      canvas_(new Canvas(document_)),
      minimap_(new Minimap(*canvas_)),
      bounds_(new BoundsPanel(document_, runner_)),
      problems_(new ProblemsPanel(document_, runner_, *targetRunner_, *canvas_)),
      cutBar_(new CutBar(document_, *canvas_)),
      panels_(new QTabWidget),
      banner_(new QWidget),
      bannerText_(wrappingLabel({})),
      offer_(new QPushButton) {
    auto* columns = new QSplitter(this);
    columns->addWidget(new Outline(document_));
    columns->addWidget(makeCentre());
    auto* inspector = new Inspector(document_);
    connect(problems_, &ProblemsPanel::judged, inspector, &Inspector::showVerdict);
    columns->addWidget(inspector);
    columns->setHandleWidth(1);
    columns->setStretchFactor(1, 1);
    columns->setCollapsible(1, false);
    columns->setSizes({220, 800, 310});
    rememberSizes(*columns, "columns");

    panels_->tabBar()->setAccessibleName(tr("Panels"));
    panels_->addTab(bounds_, tr("Unbounded"));
    panels_->addTab(problems_, tr("Problems"));
    panels_->addTab(history_ = new HistoryPanel(document_), tr("History"));
    auto* results = new ResultsPanel(document_, runner_, *canvas_);
    panels_->addTab(results, tr("Results"));
    connect(&runner_, &ModelRunner::found, this, [this, results] { showPanel(results); });
    addPassingPanel(matches_ = new MatchesPanel(document_, runner_, *canvas_), tr("Matches"));
    addPassingPanel(cost_ = new CostPanel(document_, *canvas_), tr("Cost"));
    connect(problems_, &ProblemsPanel::counted, this, [this](size_t errors, size_t warnings) {
        panels_->setTabText(panels_->indexOf(problems_), tr("Problems (%1)").arg(errors + warnings));
        panels_->setTabIcon(panels_->indexOf(problems_),
                            errors > 0 ? themedIcon("warning", &Theme::danger) : QIcon());
    });
    panels_->setMinimumHeight(panels_->tabBar()->sizeHint().height());
    connect(panels_, &QTabWidget::tabBarClicked, this, [this](int index) {
        const bool closes =
            index == panels_->currentIndex() && panels_->height() > 2 * panels_->minimumHeight();
        if (closes) {
            setSizes({height(), 1});
        } else {
            showPanel(panels_->widget(index));
        }
    });
    addWidget(panels_);
    setHandleWidth(1);
    setChildrenCollapsible(false);
    setStretchFactor(0, 1);
    setSizes({1000, 1});
    rememberSizes(*this, "panels");
    setFocusProxy(canvas_);
    // Otherwise each change of its tab's title would have all of it painted again.
    setAutoFillBackground(true);

    connect(&document_, &Document::changed, this, &DocumentView::onChanged);
    connect(&document_, &Document::noticed, this, &DocumentView::showBanner);
}

// The panels refer to the document, which as a member would go before them.
DocumentView::~DocumentView() {
    while (count() > 0) delete widget(0);
}

// Its tab is there only while it has something to show.
template <class PassingPanel>
void DocumentView::addPassingPanel(PassingPanel* panel, const QString& title) {
    const int tab = panels_->addTab(panel, title);
    panels_->setTabVisible(tab, false);
    connect(panel, &PassingPanel::opened, this, [this, tab, panel] {
        panels_->setTabVisible(tab, true);
        showPanel(panel);
    });
    connect(panel, &PassingPanel::closed, this, [this, tab] {
        panels_->setCurrentWidget(history_);
        panels_->setTabVisible(tab, false);
        canvas_->setFocus();
    });
}

QWidget* DocumentView::makeCentre() {
    QToolButton* dismiss = iconButton("close", tr("Dismiss"));
    connect(dismiss, &QToolButton::clicked, banner_, &QWidget::hide);
    bannerText_->setAccessibleName(tr("Message"));
    auto* bannerLayout = new QHBoxLayout(banner_);
    bannerLayout->setContentsMargins(14, 8, 8, 8);
    bannerLayout->addWidget(bannerText_, 1);
    bannerLayout->addWidget(offer_);
    connect(offer_, &QPushButton::clicked, this, [this] {
        banner_->hide();
        accept_();
    });
    bannerLayout->addWidget(dismiss, 0, Qt::AlignTop);
    banner_->hide();

    // The banner is below the graph, so that nothing moves when it comes and goes.
    auto* centre = new QWidget;
    auto* layout = new QVBoxLayout(centre);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    auto* own = new QVBoxLayout;
    own->addWidget(new Breadcrumb(document_));
    own->addWidget(canvas_, 1);
    auto* graphs = new QHBoxLayout;
    graphs->setSpacing(1);
    own->setSpacing(0);
    graphs->addWidget(new SidePanel(document_, runner_, *canvas_), 1);
    graphs->addLayout(own, 1);
    layout->addLayout(graphs, 1);
    layout->addWidget(banner_);
    layout->addWidget(cutBar_);
    connect(canvas_, &Canvas::escaped, cutBar_, &CutBar::cancel);
    connect(canvas_, &Canvas::escaped, banner_, [this] {
        if (!document_.viewState().isFocused()) banner_->hide();
    });
    return centre;
}

void DocumentView::onChanged(Document::Changes changes) {
    if (changes.testFlag(Document::Change::File)) banner_->hide();
    if (!changes.testFlag(Document::Change::Picture)) return;
    const size_t unbounded = document_.picture()->snapshot()->sizes().unbounded.size();
    const QString title = tr("Unbounded (%1)").arg(unbounded);
    if (title != panels_->tabText(0)) panels_->setTabText(0, title);
    if (!std::exchange(hasShownPicture_, true) && unbounded > 0) showPanel(bounds_);
    const bool showsTrouble = !banner_->isHidden() && banner_->property("role") != "report";
    if (document_.viewState().isFocused() && !showsTrouble) {
        showBanner({Notice::Level::Report, tr("Only what feeds or follows the focus is shown."),
                    tr("Show all"), [this] {
                        if (document_.viewState().isFocused()) document_.viewState().toggleFocus();
                    }});
    } else if (offer_->text() == tr("Show all")) {
        banner_->hide();
    }
}

void DocumentView::showBanner(const Notice& notice) {
    if (notice.level == Notice::Level::Note) return;
    // A long report would leave a small window no room for the graph.
    const QStringList lines = notice.text.split('\n');
    if (notice.level == Notice::Level::Report && notice.offer.isEmpty() && lines.size() > 3) {
        showBanner({notice.level, lines.front(), tr("Details"), [this, text = notice.text] {
                        bannerText_->setText(text);
                        offer_->hide();
                        banner_->show();
                    }});
        return;
    }
    setRole(banner_, roleOf(notice.level));
    bannerText_->setText(notice.text);
    offer_->setText(notice.offer);
    offer_->setVisible(!notice.offer.isEmpty());
    accept_ = notice.accept;
    banner_->show();
}

void DocumentView::showPanel(QWidget* panel) {
    panels_->setCurrentWidget(panel);
    if (panels_->height() < kOpenPanelHeight) setSizes({height() - kOpenPanelHeight, kOpenPanelHeight});
}

void DocumentView::showBounds() {
    showPanel(bounds_);
    bounds_->startTyping();
}

void DocumentView::showProblems() {
    showPanel(problems_);
    problems_->setFocus();
}

TargetBar& DocumentView::targetBar() const {
    return problems_->bar();
}

void DocumentView::selectUnsupported() {
    problems_->selectUnsupported();
}

void DocumentView::showHistory() {
    showPanel(history_);
    history_->setFocus();
}

}  // namespace scalpel
