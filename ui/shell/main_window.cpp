#include "ui/shell/main_window.h"

#include <utility>

#include <QCloseEvent>
#include <QGuiApplication>
#include <QMimeData>
#include <QStackedWidget>
#include <QStyleHints>
#include <QTabBar>
#include <QTabWidget>
#include <QTimer>
#include <QToolBar>

#include "core/proof/test_case.h"
#include "ui/canvas/canvas.h"
#include "ui/canvas/minimap.h"
#include "ui/dialogs/file_actions.h"
#include "ui/dialogs/import_dialog.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"
#include "ui/panels/find_box.h"
#include "ui/shell/document_view.h"
#include "ui/shell/menus/actions.h"
#include "ui/shell/status_bar.h"
#include "ui/shell/tensorflow_page.h"
#include "ui/shell/welcome_page.h"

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
    restoreGeometry(storedArrangement("window"));

    auto* welcome = new WelcomePage;
    connect(welcome, &WelcomePage::browseRequested, this, &MainWindow::browse);
    connect(
        welcome, &WelcomePage::openRequested, this, [this](const Path& path) { open(path); },
        Qt::QueuedConnection);
    tabs_->setMovable(true);
    tabs_->tabBar()->setAccessibleName(tr("Open models"));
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
    document.viewState().setDisplayOptions(preferences_.display);
    view->minimap().setWanted(preferences_.showsMinimap);
    histories_.addStack(&document.history());
    connect(&view->canvas(), &Canvas::menuRequested, this, &MainWindow::canvasMenuRequested);
    connect(&document, &Document::changed, this, [this](Document::Changes changes) {
        if (changes.testFlag(Document::Change::File)) showTitles();
        if (changes != Document::Change::Activity) emit currentChanged();
    });

    addTab(view);
    return view;
}

void MainWindow::addTab(QWidget* page) {
    const int index = tabs_->addTab(page, {});
    QToolButton* close = iconButton("close", tr("Close this model"));
    connect(close, &QToolButton::clicked, this, [this, page] { closeTab(tabs_->indexOf(page)); });
    tabs_->tabBar()->setTabButton(index, QTabBar::RightSide, close);
    tabs_->setCurrentIndex(index);
}

void MainWindow::removeTab(TensorFlowPage* page) {
    tabs_->removeTab(tabs_->indexOf(page));
    page->deleteWhenIdle();
}

Path MainWindow::pathAt(int index) const {
    const auto* page = qobject_cast<TensorFlowPage*>(tabs_->widget(index));
    return page ? page->path() : viewAt(index)->document().file().path();
}

void MainWindow::refuseOpening(const QString& message) {
    emit openFailed(message);
    showError(this, tr("Cannot open the model"), message);
}

void MainWindow::openTensorFlow(const Path& path) {
    auto* page = new TensorFlowPage(path);
    connect(page, &TensorFlowPage::failed, this, [this, page](const QString& message) {
        removeTab(page);
        refuseOpening(message);
    });
    connect(page, &TensorFlowPage::importRequested, this,
            [this, path](int opset) { importModel(path, opset); });
    addTab(page);
    addRecentFile(path);
}

void MainWindow::importModel(const Path& source, std::optional<int> opset) {
    const std::optional<Imported> imported = askAndImport(source, opset, this);
    if (!imported) return;
    open(imported->model);
    if (DocumentView* view = currentView())
        view->document().runTask({}, [imported](const Progress&) { return imported->report; });
}

void MainWindow::removeView(DocumentView* view) {
    Document& document = view->document();
    document.disconnect(this);
    tabs_->removeTab(tabs_->indexOf(view));
    // Deleting a document waits for its threads, and one may be stuck on a slow disk.
    const auto deleteWhenIdle = [view, &document] {
        document.cancelAllJobs();
        if (!document.runningJob()) view->deleteLater();
    };
    connect(&document, &Document::changed, view, deleteWhenIdle);
    deleteWhenIdle();
}

void MainWindow::openCopy(const Path& copy, const ExternalDataOptions& options) {
    DocumentView* view = addView();
    view->document().file().load(copy, options, [this, view](const Result<void>& loaded) {
        if (!loaded) removeView(view);
    });
    showTitles();
}

void MainWindow::open(const Path& given, const ExternalDataOptions& options) {
    const Path path = modelFileOf(given);
    const auto normal = [](const Path& file) {
        return (folderOf(file) / file.filename()).lexically_normal();
    };
    for (int index = 0; index < tabs_->count(); ++index) {
        if (normal(pathAt(index)) == normal(path)) return tabs_->setCurrentIndex(index);
    }
    if (const auto format = recogniseForeignModel(path)) {
        if (isTensorFlowGraph(*format)) return openTensorFlow(path);
        // Later, so that the window is up before its dialog.
        return QTimer::singleShot(0, this, [this, path] { importModel(path); });
    }
    DocumentView* view = addView();
    view->document().file().load(path, options, [this, view, path, given](const Result<void>& loaded) {
        if (loaded && !dataSetsOf(given).empty()) view->runner().checkTestCase(given);
        if (loaded) return addRecentFile(path);
        removeView(view);
        if (loaded.error().kind != ErrorKind::Cancelled) refuseOpening(toQt(loaded.error().message));
    });
    showTitles();
}

void MainWindow::browse() {
    for (const Path& path : askForModels(this)) open(path);
}

bool MainWindow::closeTab(int index) {
    const QPointer<DocumentView> view = viewAt(index);
    if (auto* page = qobject_cast<TensorFlowPage*>(tabs_->widget(index))) removeTab(page);
    if (!view) return index >= 0;
    if (view->document().hasEditsToLose()) tabs_->setCurrentIndex(index);
    if (!confirmDiscarding(view->document(), this)) return false;
    if (view) removeView(view);
    return true;
}

void MainWindow::closeCurrentTab() {
    closeTab(tabs_->currentIndex());
}

void MainWindow::setPreferences(const ViewPreferences& preferences) {
    const bool choosesTheme = std::exchange(preferences_, preferences).theme != preferences.theme;
    if (choosesTheme) applyTheme(preferences.theme);
    // A theme from the command line is for this run only.
    storeViewPreferences({preferences.display, preferences.showsMinimap,
                          choosesTheme ? preferences.theme : loadViewPreferences().theme});
    for (DocumentView* view : findChildren<DocumentView*>()) {
        view->document().viewState().setDisplayOptions(preferences.display);
        view->minimap().setWanted(preferences.showsMinimap);
    }
}

void MainWindow::onTabChanged() {
    DocumentView* view = currentView();
    Document* document = view ? &view->document() : nullptr;
    pages_->setCurrentIndex(tabs_->count() > 0 ? 1 : 0);
    histories_.setActiveStack(document ? &document->history() : nullptr);
    findBox_->setDocument(document);
    findBox_->setEnabled(view != nullptr);
    status_->setDocument(document);
    if (tabs_->currentWidget()) tabs_->currentWidget()->setFocus();
    showTitles();
    emit currentChanged();
}

void MainWindow::showTitles() {
    QString windowTitle = "Scalpel";
    for (int index = 0; index < tabs_->count(); ++index) {
        const Path path = pathAt(index);
        const bool isModified = viewAt(index) && viewAt(index)->document().file().isModified();
        const QString title =
            displayName((path.has_filename() ? path : path.parent_path()).filename().string()) +
            (isModified ? "*" : "");
        tabs_->setTabText(index, withoutMnemonics(title));
        tabs_->setTabToolTip(index, plainToolTip(displayName(path.string())));
        if (index == tabs_->currentIndex()) windowTitle.prepend(title + " – ");
    }
    setWindowTitle(windowTitle);
}

// The tools give up their labels before Find would be pushed out.
void MainWindow::resizeEvent(QResizeEvent* event) {
    auto* tools = findChild<QToolBar*>();
    tools->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    const int slack = (findBox_->sizeHint().width() - findBox_->minimumWidth()) * 3 / 4;
    if (tools->sizeHint().width() - slack > width()) tools->setToolButtonStyle(Qt::ToolButtonIconOnly);
    QMainWindow::resizeEvent(event);
}

void MainWindow::closeEvent(QCloseEvent* event) {
    std::set<const Document*> discarded;
    for (int index = 0; index < tabs_->count(); ++index) {
        if (!viewAt(index)) continue;
        Document& document = viewAt(index)->document();
        const bool isSettled = !document.hasEditsToLose() && !document.file().isSaving();
        if (isSettled || discarded.contains(&document)) continue;
        tabs_->setCurrentIndex(index);
        if (!confirmDiscarding(document, this)) return event->ignore();
        if (document.hasEditsToLose()) discarded.insert(&document);
        // An earlier tab may have been edited while this one was saved.
        index = -1;
    }
    storeArrangement("window", saveGeometry());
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
