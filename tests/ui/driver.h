#pragma once

#include <deque>

#include <QAbstractButton>
#include <QApplication>
#include <QDialog>
#include <QLineEdit>
#include <QTest>
#include <QTimer>
#include <QToolButton>

#include "core/model/address.h"
#include "tests/support/models.h"
#include "ui/canvas/canvas.h"
#include "ui/shell/document_view.h"
#include "ui/shell/main_window.h"

namespace scalpel::test {

// Fails the test if a part of a panel appears as a window of its own, which would take the keyboard.
class StrayWindowWatch : public QObject {
public:
    StrayWindowWatch() { qApp->installEventFilter(this); }

protected:
    bool eventFilter(QObject* watched, QEvent* event) override {
        const auto* widget = event->type() == QEvent::Show ? qobject_cast<QWidget*>(watched) : nullptr;
        if (widget && widget->windowType() == Qt::Window && !widget->parent() &&
            !qobject_cast<const QMainWindow*>(widget)) {
            const std::string text =
                formatted("A {} appeared as a window.", widget->metaObject()->className());
            QTest::qFail(text.c_str(), __FILE__, __LINE__);
        }
        return false;
    }
};

// Uses the real window as a person does. A step that cannot be done throws, which fails the test.
class Driver {
public:
    Driver() {
        window.show();
        QObject::connect(&watch_, &QTimer::timeout, &watch_, [this] {
            auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
            if (!dialog || responses_.empty()) return;
            const Respond respond = responses_.front();
            responses_.pop_front();
            respond(*dialog);
        });
        watch_.start(5);
    }

    MainWindow window{workers(), {}};

    Document& document() const { return window.currentView()->document(); }
    Canvas& canvas() const { return window.currentView()->canvas(); }
    const Picture& picture() const { return *document().picture(); }

    void open(const Path& path) {
        window.open(path);
        settle();
    }

    void settle() {
        const auto isIdle = [this] { return !window.currentView() || !document().runningJob(); };
        if (!QTest::qWaitFor(isIdle, 60'000)) fail("The window stays busy.");
        QApplication::processEvents();  // New widgets appear on the next turn of the loop.
        window.activateWindow();
        if (!QApplication::activeModalWidget()) std::ignore = QTest::qWaitForWindowActive(&window);
    }

    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
        QTest::keyClick(window.windowHandle(), key, modifiers);
        settle();
    }

    void type(const QString& text) {
        QTest::keyClicks(QApplication::focusWidget(), text);
        settle();
    }

    void point(const QPointF& onCanvas) { QTest::mouseMove(window.windowHandle(), inWindow(onCanvas)); }

    void click(const QPointF& onCanvas, Qt::KeyboardModifiers modifiers = {}) {
        point(onCanvas);
        QTest::mouseClick(window.windowHandle(), Qt::LeftButton, modifiers, inWindow(onCanvas), 500);
        settle();
    }

    void doubleClick(const QPointF& onCanvas) {
        QTest::mouseDClick(window.windowHandle(), Qt::LeftButton, {}, inWindow(onCanvas));
        settle();
    }

    void drag(const QPointF& from, const QPointF& to, Qt::KeyboardModifiers modifiers = {}) {
        QTest::mousePress(window.windowHandle(), Qt::LeftButton, modifiers, inWindow(from), 500);
        point(to);
        QTest::mouseRelease(window.windowHandle(), Qt::LeftButton, modifiers, inWindow(to));
    }

    ValueRef tensor(const std::string& address) const { return requireValue(picture().index(), address); }

    // Where the label of an edge is on the canvas, and the header of the node that makes it.
    QPointF edge(const std::string& address) const {
        return canvas().toScreen(
            toQt(picture().labelRect(picture().diagram().wireOfValue[tensor(address)]).centre()));
    }
    QPointF producer(const std::string& address) const {
        const layout::Rect rect = picture().itemRect(picture().itemShowing(tensor(address)));
        return canvas().toScreen({rect.centre().x, rect.y + 10});
    }

    QStringList outputs() const {
        QStringList names;
        for (const ValueInfo& output : picture().index().model()->graph->outputs)
            names << QString::fromStdString(output.name);
        return names;
    }

    // A visible control, by its accessible name or its caption.
    template <class Widget>
    static Widget* find(QWidget* parent, const QString& name) {
        for (Widget* widget : parent->findChildren<Widget*>()) {
            const bool isNamed =
                widget->accessibleName() == name || widget->property("text").toString().remove('&') == name;
            if (isNamed && widget->isVisible()) return widget;
        }
        fail("There is no control called {}.", name.toStdString());
    }

    static void clickButton(QWidget* parent, const QString& name) {
        auto* button = find<QAbstractButton>(parent, name);
        QTest::mouseClick(button, Qt::LeftButton, {}, {8, button->height() / 2});
    }

    // Finds a command in the palette, as a user without a mouse would.
    void command(const QString& name) {
        responses_.emplace_front([name](QDialog& palette) {
            QTest::keyClicks(find<QLineEdit>(&palette, "Command"), name);
            QTest::keyClick(find<QLineEdit>(&palette, "Command"), Qt::Key_Return);
        });
        press(Qt::Key_P, Qt::ControlModifier | Qt::ShiftModifier);
        settle();
    }

    void chooseFile(const Path& path) {
        onDialog([path](QDialog& dialog) {
            dialog.findChild<QLineEdit*>("fileNameEdit")->setText(QString::fromStdString(path));
            QMetaObject::invokeMethod(&dialog, "accept");
        });
    }

    const Node& nodeMaking(const std::string& address) const {
        return *picture().index().node(picture().index().value(tensor(address)).producer).node;
    }

    // Each of these answers one modal dialog, in turn, from inside that dialog's own event loop.
    using Respond = std::function<void(QDialog&)>;
    void onDialog(const Respond& respond) { responses_.push_back(respond); }

private:
    QPoint inWindow(const QPointF& onCanvas) const {
        return canvas().viewport()->mapTo(&window, onCanvas).toPoint();
    }

    std::deque<Respond> responses_;
    QTimer watch_;
    StrayWindowWatch strayWindows_;
};

}  // namespace scalpel::test
