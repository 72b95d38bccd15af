#include <QClipboard>
#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMessageBox>
#include <QMimeData>
#include <QSettings>

#include "core/io/load.h"
#include "tests/support/runtime.h"
#include "tests/ui/desk.h"
#include "ui/dialogs/file_actions.h"

using namespace scalpel;
using namespace scalpel::test;

class WindowTest : public QObject, Desk {
    Q_OBJECT

    void openSample(const std::string& name) {
        std::filesystem::copy_file(Path(SCALPEL_SAMPLES) / name, at(name));
        user_->open(at(name));
    }

    size_t unboundedCount() const { return user_->picture().snapshot()->sizes().unbounded.size(); }

private slots:
    void init() { setUp(); }
    void cleanup() { user_.reset(); }

    void markBoundUndoRedoAndSave() {
        Driver& user = *user_;
        openSample("speech.onnx");
        QCOMPARE(user.canvas().scale(), 1.0);
        QCOMPARE(unboundedCount(), 1);

        const QPointF before = user.producer("text");
        user.point(user.edge("text"));
        user.click(user.canvas().pinPosition().value_or(QPointF()));
        QCOMPARE(user.outputs(), QStringList({"audio", "text"}));
        QVERIFY(QLineF(user.producer("text"), before).length() < 1);
        QVERIFY(user.window.windowTitle().startsWith("speech.onnx*"));

        QTest::mouseClick(Driver::find<QLineEdit>(&user.window, "Bound for frame_count"), Qt::LeftButton);
        user.type("200");
        user.press(Qt::Key_Return);
        QCOMPARE(unboundedCount(), 0);
        QCOMPARE(user.document().history().text(0), "Mark 'text'");
        QCOMPARE(user.document().history().text(1), "Bound 'frame_count' by 200");

        user.press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(unboundedCount(), 1);
        user.press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(user.outputs(), QStringList("audio"));
        QVERIFY(!user.document().file().isModified());
        user.press(Qt::Key_Z, Qt::ControlModifier | Qt::ShiftModifier);
        user.press(Qt::Key_Z, Qt::ControlModifier | Qt::ShiftModifier);

        user.onDialog([&](QDialog& dialog) {
            auto* name = dialog.findChild<QLineEdit*>("fileNameEdit");
            // Offscreen, the field has no focus, and so typing would not replace the selected file.
            dynamic_cast<QFileDialog&>(dialog).selectFile("edited");
            QTest::keyClick(name, Qt::Key_Return);
        });
        user.press(Qt::Key_S, Qt::ControlModifier | Qt::ShiftModifier);
        QVERIFY(user.window.windowTitle().startsWith("edited.onnx "));

        const FloatOutputs results = runSpeechModel(at("edited.onnx"), 1);
        QCOMPARE(results.at("audio"), runSpeechModel(at("speech.onnx"), 1).at("audio"));
        QCOMPARE(results.at("text").size(), 5 * 16);
        QCOMPARE(runSpeechModel(at("edited.onnx"), 0.001F).at("audio").size(), 200 * 8);
    }

    void undoReachesBackPastASaveOverTheSource() {
        openSample("speech.onnx");
        user_->click(user_->edge("text"));
        user_->press(Qt::Key_O);
        user_->press(Qt::Key_S, Qt::ControlModifier);
        QCOMPARE(orThrow(loadModel(at("speech.onnx"))).model->graph->outputs.size(), 2);
        user_->press(Qt::Key_Z, Qt::ControlModifier);
        QVERIFY(user_->document().file().isModified());
        user_->press(Qt::Key_S, Qt::ControlModifier);
        QCOMPARE(wholeFile(at("speech.onnx"))->bytes(), wholeFile(SCALPEL_SAMPLES "/speech.onnx")->bytes());
    }

    void aSaveDuringASaveAsLeavesTheSourceAlone() {
        openSample("speech.onnx");
        user_->click(user_->edge("text"));
        user_->press(Qt::Key_O);
        user_->document().file().save(at("other.onnx"), {}, [](const Result<void>&) {});
        QVERIFY(!saveDocument(user_->document(), &user_->window));
        user_->settle();
        QCOMPARE(user_->document().file().path(), at("other.onnx"));
        QCOMPARE(wholeFile(at("speech.onnx"))->bytes(), wholeFile(SCALPEL_SAMPLES "/speech.onnx")->bytes());
    }

    void marksAndReordersASelection() {
        openSample("classifier.onnx");
        user_->click(user_->edge("stem"));
        user_->click(user_->producer("pooled"), Qt::ControlModifier);
        user_->press(Qt::Key_C, Qt::ControlModifier);
        QCOMPARE(QApplication::clipboard()->text(), "stem\nMaxPool_2");
        Driver::clickButton(&user_->window, "Outputs of the model");
        user_->settle();
        QCOMPARE(user_->outputs(), QStringList({"probabilities", "stem", "pooled"}));

        auto* list = Driver::find<QListWidget>(&user_->window, "Outputs");
        QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, list->visualItemRect(list->item(2)).center());
        user_->press(Qt::Key_Up, Qt::AltModifier);
        QCOMPARE(user_->outputs(), QStringList({"probabilities", "pooled", "stem"}));
        user_->press(Qt::Key_O);
        QCOMPARE(user_->outputs(), QStringList({"probabilities", "stem"}));
    }

    void reorderingKeepsMarksThatAreNotDrawnYet() {
        openText(
            "g (float x) => (float a, float b, float c) { t = Neg(x) a = Exp(t) b = Sin(t) c = Cos(t) }");
        user_->document().apply({"outputs", {{"add", {"t"}}, {"exclude", {"b"}}}});
        Driver::find<QListWidget>(&user_->window, "Outputs")->model()->moveRow({}, 2, {}, 0);
        user_->settle();
        QCOMPARE(user_->outputs(), QStringList({"c", "a", "t"}));
    }

    void foldsASelectionAndThenTheRest() {
        openText("g (float x) => (float y) <float w = {2}> { a = Neg(w) b = Exp(a) y = Mul(x, b) }");
        const auto choose = [this](const QString& text) {
            for (QAction* action : user_->window.findChildren<QAction*>()) {
                if (action->text().remove('&') == text) action->trigger();
            }
            user_->settle();
        };
        user_->click(user_->producer("a"));
        choose("Fold the selection");
        QCOMPARE(user_->picture().index().nodes().size(), 2);
        choose("Fold constants now");
        QCOMPARE(user_->picture().index().nodes().size(), 1);
        user_->press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(user_->picture().index().nodes().size(), 2);
    }

    void theOutputListIsReadyForTyping() {
        openSample("classifier.onnx");
        user_->onDialog([](QDialog& dialog) {
            QTest::keyClicks(dialog.focusWidget(), "stem");
            QTest::keyClick(dialog.focusWidget(), Qt::Key_Return);
            dialog.accept();
        });
        Driver::clickButton(&user_->window, "Set outputs…");
        user_->settle();
        QCOMPARE(user_->outputs(), QStringList({"stem", "probabilities"}));
    }

    void asksForATypeThatNobodyKnows() {
        openText("g (float[2] x) => (float[2] y) { t = Mystery(x) y = Relu(t) }");
        user_->click(user_->producer("t"));
        user_->onDialog([](QDialog& dialog) {
            dialog.findChild<QComboBox*>()->setCurrentText("float32");
            QTest::keyClicks(dialog.findChild<QLineEdit*>(), "n, 4");
            Driver::clickButton(&dialog, "Declare");
        });
        user_->press(Qt::Key_O);
        QCOMPARE(toString(user_->picture().index().model()->graph->outputs.back().type), "float32[n,4]");
    }

    void entersBodiesAndExplainsWhyTheyCannotBeMarked() {
        openSample("control_flow.onnx");
        user_->doubleClick(user_->producer("final"));
        user_->click(user_->edge("mixed"));
        user_->press(Qt::Key_O);
        QVERIFY(banner().contains("exists only while the body of Loop"));
        user_->doubleClick(user_->producer("next"));
        QCOMPARE(user_->document().viewState().trail(),
                 std::vector<std::string>({"main", "final.body", "local.Swish"}));
        user_->press(Qt::Key_Backspace);
        QCOMPARE(user_->document().viewState().trail().back(), "final.body");
        Driver::clickButton(&user_->window, "main");
        user_->settle();
        QCOMPARE(user_->picture().diagram().scope, kMainScope);
        QCOMPARE(user_->document().history().count(), 0);
    }

    void findsInsideSubgraphsAndWalksByKeys() {
        openSample("control_flow.onnx");
        user_->press(Qt::Key_F, Qt::ControlModifier);
        user_->type("MATMUL batchx8");
        user_->press(Qt::Key_Return);
        QTRY_COMPARE(user_->document().viewState().trail().back(), "final.body");
        user_->settle();
        QCOMPARE(user_->document().viewState().selectedTensors(), std::vector{user_->tensor("mixed")});
        user_->press(Qt::Key_Down);
        QCOMPARE(user_->document().viewState().selectedTensors(), std::vector{user_->tensor("next")});
    }

    void pansZoomsAndSelectsABox() {
        openSample("classifier.onnx");
        const QPointF before = user_->producer("stem");
        user_->drag({20, 300}, {60, 330});
        QCOMPARE(user_->producer("stem"), before + QPointF(40, 30));
        user_->drag(user_->producer("stem") - QPointF(200, 0), user_->producer("pooled"), Qt::ShiftModifier);
        QCOMPARE(user_->document().viewState().selection().size(), 3);
        user_->press(Qt::Key_Up, Qt::ShiftModifier);
        QCOMPARE(user_->canvas().scale(), 1.25);
        user_->press(Qt::Key_0, Qt::ControlModifier);
        QVERIFY(user_->canvas()
                    .visibleArea()
                    .adjusted(-2, -2, 2, 2)
                    .contains(toQt(user_->picture().geometry().bounds)));
    }

    void aTagLeadsToItsOtherEnd() {
        QString chain = "g (float[2] t0) => (float[2] y) {";
        for (int i = 1; i < 80; ++i) chain += QString(" t%1 = Relu(t%2)").arg(i).arg(i - 1);
        openText(chain + " y = Add(t79, t0) }");
        const std::vector<layout::Tag>& tags = user_->picture().geometry().tags;
        QCOMPARE(tags.size(), 2);
        QVERIFY(!user_->canvas().visibleArea().contains(toQt(tags[1].rect)));
        user_->click(user_->canvas().toScreen(toQt(tags[0].rect.centre())));
        QVERIFY(user_->canvas().visibleArea().contains(toQt(tags[1].rect)));
    }

    void asksBeforeClosingWithEdits() {
        openSample("classifier.onnx");
        user_->click(user_->edge("stem"));
        user_->press(Qt::Key_O);
        user_->onDialog([](QDialog& dialog) { Driver::clickButton(&dialog, "Cancel"); });
        QVERIFY(!user_->window.close());
        user_->settle();
        user_->onDialog([](QDialog& dialog) { Driver::clickButton(&dialog, "Save"); });
        user_->press(Qt::Key_W, Qt::ControlModifier);
        QVERIFY(!user_->window.currentView());
        QCOMPARE(orThrow(loadModel(at("classifier.onnx"))).model->graph->outputs.size(), 2);
        Driver::clickButton(&user_->window, "classifier.onnx");
        QTRY_VERIFY(user_->window.currentView());
    }

    void aThemeForOneRunIsNotStored() {
        MainWindow dark(workers(), {.theme = ThemeChoice::Dark});
        dark.setPreferences({.showsMinimap = false, .theme = ThemeChoice::Dark});
        QVERIFY(!loadViewPreferences().showsMinimap);
        QCOMPARE(loadViewPreferences().theme, ThemeChoice::System);
    }

    void aFocusDoesNotHideAWarning() {
        openText("g (float[3] x) => (float[3] y) { t = Neg(x) y = Exp(t) }");
        user_->document().viewState().select({{.value = user_->tensor("t")}});
        user_->document().viewState().toggleFocus();
        user_->settle();
        user_->document().apply({"bound", {{"bounds", {"t:4"}}}});
        user_->settle();
        QVERIFY2(banner().contains("needs no bound"), qPrintable(banner()));
    }

    void closingAsksAboutAnEditThatStillRuns() {
        openText("g (float[3] x) => (float[3] y) { t = Neg(x) y = Exp(t) }");
        user_->onDialog([](QDialog& dialog) { dialog.reject(); });
        user_->document().apply({"outputs", {{"add", {"t"}}}});
        QVERIFY(!user_->window.close());
        user_->settle();
        QCOMPARE(user_->outputs(), QStringList({"y", "t"}));
        user_->document().history().undo();
        QVERIFY(!user_->document().hasEditsToLose());
    }

    void aFailedSaveKeepsTheEdits() {
        openSample("classifier.onnx");
        user_->click(user_->edge("stem"));
        user_->press(Qt::Key_O);
        std::filesystem::permissions(at("classifier.onnx"), std::filesystem::perms::owner_read);
        user_->press(Qt::Key_S, Qt::ControlModifier);
        QVERIFY(user_->window.findChild<QMessageBox*>()->text().contains("read-only"));
        QVERIFY(user_->document().file().isModified());
    }

    void opensDroppedFilesAndShowsMarkupAsText() {
        writeWholeFile(at("<b>page.onnx"), "<!DOCTYPE html><html></html>");
        QMimeData data;
        data.setUrls({QUrl::fromLocalFile(SCALPEL_SAMPLES "/speech.onnx"),
                      QUrl::fromLocalFile(folder_->filePath("<b>page.onnx"))});
        QDragEnterEvent enter(QPointF(300, 300), Qt::CopyAction, &data, Qt::LeftButton, {});
        QDropEvent drop({300, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
        QApplication::sendEvent(user_->window.windowHandle(), &enter);
        QApplication::sendEvent(user_->window.windowHandle(), &drop);
        QTRY_VERIFY(user_->window.findChild<QMessageBox*>());
        user_->settle();
        QVERIFY(user_->window.findChild<QMessageBox*>()->text().contains("HTML page"));
        QCOMPARE(user_->window.findChild<QMessageBox*>()->textFormat(), Qt::PlainText);
        QCOMPARE(user_->outputs(), QStringList("audio"));
    }
};

QTEST_MAIN(WindowTest)
#include "window_test.moc"
