#include "ui/main_window.h"

#include <utility>

#include <QCloseEvent>
#include <QGuiApplication>
#include <QMimeData>
#include <QStackedWidget>
#include <QStyleHints>
#include <QTabBar>
#include <QTabWidget>

#include "core/proof/test_case.h"
#include "ui/canvas/canvas.h"
#include "ui/canvas/minimap.h"
#include "ui/document_view.h"
#include "ui/file_actions.h"
#include "ui/menus/actions.h"
#include "ui/panels/find_box.h"
#include "ui/qt_text.h"
#include "ui/status_bar.h"
#include "ui/welcome_page.h"
#include "ui/widgets.h"

namespace scalpel {

MainWindow::MainWindow(Workers& workers, ViewPreferences preferences)
    : workers_(workers),
      preferences_(std::move(preferences)),
      pages_(new QStackedWidget),
      tabs_(new QTabWidget),
      findBox_(new FindBox(this)),
      status_(new StatusBar) {
    applyTheme(preferences_.theme);
    connect(QGuiApplication::styleHints(), &QStyleHints::colorSchemeChanged, this,
            [this] { applyTheme(preferences_.theme); });
    setWindowIcon(QIcon(":/icons/onnx-scalpel.svg"));
    setAcceptDrops(true);
    setContextMenuPolicy(Qt::NoContextMenu);
    resize(QSize(1440, 900).boundedTo(screen()->availableSize() * 0.94));

    auto* welcome = new WelcomePage;
    connect(welcome, &WelcomePage::browseRequested, this, &MainWindow::browse);
    connect(
        welcome, &WelcomePage::openRequested, this, [this](const Path& path) { open(path); },
        Qt::QueuedConnection);
    tabs_->setMovable(true);
    connect(tabs_, &QTabWidget::currentChanged, this, &MainWindow::onTabChanged);
    pages_->addWidget(welcome);
    pages_->addWidget(tabs_);
    setCentralWidget(pages_);
    setStatusBar(status_);
    connect(findBox_, &FindBox::finished, this, [this] {
        if (DocumentView* view = currentView()) view->setFocus();
    });
    buildMenus(*this);
    onTabChanged();
}

MainWindow::~MainWindow() {
    disconnect(this, &MainWindow::currentChanged, nullptr, nullptr);
    tabs_->disconnect(this);
    delete pages_;
}

DocumentView* MainWindow::viewAt(int index) const {
    return qobject_cast<DocumentView*>(tabs_->widget(index));
}

DocumentView* MainWindow::currentView() const {
    return viewAt(tabs_->currentIndex());
}

DocumentView* MainWindow::addView() {
    auto* view = new DocumentView(workers_);
    Document& document = view->document();
    document.setDisplayOptions(preferences_.display);
    view->minimap().setWanted(preferences_.showsMinimap);
    histories_.addStack(&document.history());
    connect(&view->canvas(), &Canvas::menuRequested, this, &MainWindow::canvasMenuRequested);
    connect(&document, &Document::changed, this, [this](Document::Changes changes) {
        if (changes.testFlag(Document::Change::File)) showTitles();
        emit currentChanged();
    });

    const int index = tabs_->addTab(view, {});
    QToolButton* close = iconButton("close", tr("Close this model"));
    connect(close, &QToolButton::clicked, this, [this, view] { closeTab(tabs_->indexOf(view)); });
    tabs_->tabBar()->setTabButton(index, QTabBar::RightSide, close);
    tabs_->setCurrentIndex(index);
    return view;
}

void MainWindow::removeView(DocumentView* view) {
    view->document().cancel();
    view->document().disconnect(this);
    tabs_->removeTab(tabs_->indexOf(view));
    view->deleteLater();
}

void MainWindow::open(const Path& given, const ExternalDataOptions& options) {
    const Path path = modelFileOf(given);
    const auto normal = [](const Path& file) {
        return (folderOf(file) / file.filename()).lexically_normal();
    };
    for (int index = 0; index < tabs_->count(); ++index) {
        if (normal(viewAt(index)->document().path()) == normal(path)) return tabs_->setCurrentIndex(index);
    }
    DocumentView* view = addView();
    view->document().load(path, options, [this, view, path, given](const Result<void>& loaded) {
        if (loaded && !dataSetsOf(given).empty()) view->lab().checkTestCase(given);
        if (loaded) return addRecentFile(path);
        removeView(view);
        if (loaded.error().kind == ErrorKind::Cancelled) return;
        emit openFailed(toQt(loaded.error().message));
        showError(this, tr("Cannot open the model"), toQt(loaded.error().message));
    });
    showTitles();
}

void MainWindow::browse() {
    for (const Path& path : askForModels(this)) open(path);
}

bool MainWindow::closeTab(int index) {
    const QPointer<DocumentView> view = viewAt(index);
    if (!view) return false;
    if (view->document().isModified()) tabs_->setCurrentIndex(index);
    if (!confirmDiscarding(view->document(), this)) return false;
    if (view) removeView(view);
    return true;
}

void MainWindow::closeCurrentTab() {
    closeTab(tabs_->currentIndex());
}

void MainWindow::setPreferences(const ViewPreferences& preferences) {
    if (std::exchange(preferences_, preferences).theme != preferences.theme) applyTheme(preferences.theme);
    storeViewPreferences(preferences);
    for (int index = 0; index < tabs_->count(); ++index) {
        viewAt(index)->document().setDisplayOptions(preferences.display);
        viewAt(index)->minimap().setWanted(preferences.showsMinimap);
    }
}

void MainWindow::onTabChanged() {
    DocumentView* view = currentView();
    Document* document = view ? &view->document() : nullptr;
    pages_->setCurrentIndex(view ? 1 : 0);
    histories_.setActiveStack(document ? &document->history() : nullptr);
    findBox_->setDocument(document);
    findBox_->setEnabled(view != nullptr);
    status_->setDocument(document);
    if (view) view->setFocus();
    showTitles();
    emit currentChanged();
}

void MainWindow::showTitles() {
    QString windowTitle = "Scalpel";
    for (int index = 0; index < tabs_->count(); ++index) {
        const Document& document = viewAt(index)->document();
        const QString title =
            displayName(document.path().filename().string()) + (document.isModified() ? "*" : "");
        tabs_->setTabText(index, withoutMnemonics(title));
        tabs_->setTabToolTip(index, plainToolTip(displayName(document.path().string())));
        if (index == tabs_->currentIndex()) windowTitle.prepend(title + " – ");
    }
    setWindowTitle(windowTitle);
}

void MainWindow::closeEvent(QCloseEvent* event) {
    for (int index = 0; index < tabs_->count(); ++index) {
        if (viewAt(index)->document().isModified()) tabs_->setCurrentIndex(index);
        if (!confirmDiscarding(viewAt(index)->document(), this)) return event->ignore();
    }
    event->accept();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (std::ranges::any_of(event->mimeData()->urls(), &QUrl::isLocalFile)) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
    for (const QUrl& url : event->mimeData()->urls()) {
        if (url.isLocalFile()) open(toPath(url.toLocalFile()));
    }
    event->acceptProposedAction();
}

}  // namespace scalpel
