#include "ui/shell/entry.h"

#include <clocale>
#include <iostream>

#include <QApplication>
#include <QBuffer>
#include <QDir>
#include <QFontDatabase>
#include <QTimer>

#include "core/base/text.h"
#include "core/foreign/format.h"
#include "core/os/process.h"
#include "ui/canvas/export.h"
#include "ui/panels/inspector.h"
#include "ui/shell/document_view.h"
#include "ui/shell/main_window.h"
#include "ui/shell/recovery.h"
#include "ui/shell/tensorflow_page.h"

namespace scalpel {
namespace {

// Qt would take flags such as -style for itself, so it gets none. From the name it learns the program's
// folder.
struct NoArguments {
    std::string name = QFileInfo(ownProgram()).canonicalFilePath().toStdString();
    std::array<char*, 2> values = {name.data(), nullptr};
    int count = 1;
};

// Qt aborts if it cannot reach the display that the environment names, and lectures if no locale is set.
template <class Kind>
std::unique_ptr<Kind> startQt(NoArguments& arguments, const std::string& failureMessage) {
    static std::string message;
    message = failureMessage;
    const QtMessageHandler usual =
        qInstallMessageHandler([](QtMsgType type, const QMessageLogContext&, const QString&) {
            if (type != QtFatalMsg) return;
            std::cerr << "error: " << message << '\n';
            std::_Exit(2);
        });
    auto application = std::make_unique<Kind>(arguments.count, arguments.values.data());
    qInstallMessageHandler(usual);
    return application;
}

void takeScreenshot(MainWindow& window, const Path& path) {
    std::string failure;
    QObject::connect(&window, &MainWindow::openFailed,
                     [&](const QString& message) { failure = message.toStdString(); });
    const auto isBusy = [](DocumentView* view) { return view->document().runningJob() != nullptr; };
    while (failure.empty() &&
           (std::ranges::any_of(window.findChildren<DocumentView*>(), isBusy) ||
            std::ranges::any_of(window.findChildren<Inspector*>(), &Inspector::isCounting) ||
            std::ranges::any_of(window.findChildren<TensorFlowPage*>(), &TensorFlowPage::isReading))) {
        QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
    if (!failure.empty()) throw Failure(failure);
    QApplication::processEvents();
    QBuffer png;
    window.grab().save(&png, "PNG");
    writeWholeFile(path, png.data().toStdString());
}

}  // namespace

void prepareApplication() {
    // Qt adopts the user's locale, in which ONNX's text parser might read 1.5 as 1.
    std::ignore = std::setlocale(LC_NUMERIC, "C");
    QCoreApplication::setOrganizationName("onnx-scalpel");
    QCoreApplication::setApplicationName("onnx-scalpel");
    QCoreApplication::setApplicationVersion(SCALPEL_VERSION);
    QGuiApplication::setDesktopFileName("onnx-scalpel");
    // The bundle brings its own, since few systems have Inter.
    const QDir fonts(QCoreApplication::applicationDirPath() + "/../share/onnx-scalpel/fonts");
    for (const QFileInfo& font : fonts.entryInfoList(QDir::Files))
        QFontDatabase::addApplicationFont(font.filePath());
    if (!qobject_cast<QApplication*>(QCoreApplication::instance())) return;
    keepFreedMemory();
    QApplication::setStyle("Fusion");
    QApplication::setFont(interfaceFont());
}

void runWindow(const WindowRequest& request, Workers& workers) {
    NoArguments arguments;
    const auto application = startQt<QApplication>(arguments, request.noDisplayMessage);
    prepareApplication();
    ViewPreferences preferences = loadViewPreferences();
    if (request.isDark) preferences.theme = *request.isDark ? ThemeChoice::Dark : ThemeChoice::Light;
    MainWindow window(workers, preferences);
    for (const Path& model : request.models) {
        // Its dialog would wait for an answer.
        const auto format = request.screenshot ? recogniseForeignModel(model) : std::nullopt;
        if (format && !isTensorFlowGraph(*format))
            fail("{} must be imported before it can be drawn.", quote(model.string()));
        window.open(model, request.externalData);
        if (request.expandsAll && window.currentView())
            window.currentView()->document().viewState().resetLayers(true);
    }
    window.show();
    if (request.screenshot) return takeScreenshot(window, *request.screenshot);
    QTimer::singleShot(0, &window, [&window] { offerRecovery(window); });
    QApplication::exec();
}

struct OffscreenRenderer::Application {
    NoArguments arguments;
    std::unique_ptr<QGuiApplication> qt =
        startQt<QGuiApplication>(arguments, "Qt's offscreen platform is not installed.");
};

OffscreenRenderer::OffscreenRenderer() {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    application_ = std::make_unique<Application>();
    prepareApplication();
}

OffscreenRenderer::~OffscreenRenderer() = default;

PicturePtr OffscreenRenderer::layOut(const SnapshotPtr& snapshot, ScopeRef scope,
                                     const DisplayOptions& options) const {
    layout::Engine engine(snapshot->workers());
    return makePicture(snapshot, scope, options, graphTextMeasure(), engine, {});
}

Report OffscreenRenderer::write(const Picture& picture, const Path& path, bool isDark) const {
    return exportPicture(picture, path, isDark ? darkTheme() : lightTheme());
}

}  // namespace scalpel
