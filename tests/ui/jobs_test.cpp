// The jobs of docs/jobs, done on the samples. With SCALPEL_PICTURES, it saves their pictures in that
// folder.

#include <QAccessible>
#include <QComboBox>
#include <QMenuBar>
#include <QPlainTextEdit>
#include <QSplitter>
#include <QTreeWidget>

#include "core/edit/recipe.h"
#include "tests/ui/desk.h"
#include "ui/panels/find_box.h"
#include "ui/panels/problems_panel.h"

namespace scalpel::test {

class JobsTest : public QObject, Desk {
    Q_OBJECT

    void openSample(const std::string& name) {
        std::filesystem::copy_file(Path(SCALPEL_SAMPLES) / name, at(name));
        user_->open(at(name));
    }

    void find(const QString& words) {
        user_->press(Qt::Key_F, Qt::ControlModifier);
        user_->type(words);
        user_->press(Qt::Key_Return);
        QTRY_VERIFY(user_->canvas().hasFocus());
    }

    void acceptDialog() {
        user_->onDialog([](QDialog& dialog) { dialog.accept(); });
    }

    QString summary() const { return Driver::find<QLabel>(&user_->window, "Summary")->text(); }

    void waitForProblems() {
        QTRY_VERIFY_WITH_TIMEOUT(user_->window.findChild<ProblemsPanel*>()->isUpToDate(), 60'000);
    }

    void takePicture(const QString& name) {
        if (!qEnvironmentVariableIsSet("SCALPEL_PICTURES")) return;
        waitForProblems();
        QVERIFY(user_->window.grab().save(qEnvironmentVariable("SCALPEL_PICTURES") + '/' + name + ".png"));
    }

    static QStringList unnamedControls(const QWidget& top) {
        QStringList unnamed;
        for (QWidget* widget : top.findChildren<QWidget*>()) {
            const bool isPart = widget->parentWidget()->inherits("QAbstractSpinBox") ||
                                widget->parentWidget()->inherits("QComboBox");
            if (!widget->isVisible() || (widget->focusPolicy() & Qt::TabFocus) == 0 || widget->focusProxy() ||
                isPart)
                continue;
            const QAccessibleInterface* face = QAccessible::queryAccessibleInterface(widget);
            if (!face || face->text(QAccessible::Name).isEmpty())
                unnamed << top.windowTitle() + ": " + widget->metaObject()->className();
        }
        return unnamed;
    }

private slots:
    void init() {
        setUp();
        user_->window.resize(1280, 720);
    }
    void cleanup() { user_.reset(); }

    void exposeATensor() {
        openSample("classifier.onnx");
        find("pooled");
        user_->press(Qt::Key_O);
        user_->press(Qt::Key_P);
        QCOMPARE(user_->outputs(), QStringList({"probabilities", "pooled"}));
        QVERIFY(Driver::find<QTreeWidget>(&user_->window, "Results")
                    ->topLevelItem(0)
                    ->text(2)
                    .startsWith("2,048 values"));
        takePicture("expose");
    }

    void prepareASpeechModel() {
        openSample("speech.onnx");
        Driver::clickButton(&user_->window, "Measure");
        user_->settle();
        user_->document().viewState().reveal({.value = user_->tensor("frame_count")});
        takePicture("tensorrt");
        QTest::keyClick(Driver::find<QLineEdit>(&user_->window, "Bound for frame_count"), Qt::Key_Return);
        user_->settle();
        acceptDialog();
        user_->press(Qt::Key_K, Qt::ControlModifier);
        QVERIFY2(summary().startsWith("The results match."), qPrintable(summary()));
        QVERIFY(user_->picture().snapshot()->sizes().unbounded.empty());
    }

    void fitAClassifierToAnNpu() {
        openSample("classifier.onnx");
        user_->press(Qt::Key_F8);
        QTest::keyClick(Driver::find<QComboBox>(&user_->window, "Target"), Qt::Key_Q);
        waitForProblems();
        takePicture("qualcomm");
        user_->onDialog([](QDialog& dialog) {
            Driver::find<QPlainTextEdit>(&dialog, "Sizes")->setPlainText("batch=1");
            dialog.accept();
        });
        Driver::clickButton(&user_->window, "Make it fit");
        QVERIFY(awaitedBanner().startsWith("The model fits QNN, after 1 step."));
        user_->settle();
        QVERIFY2(summary().startsWith("The results match."), qPrintable(summary()));
    }

    void cutADetector() {
        openSample("detector.onnx");
        user_->document().viewState().reveal({.value = user_->tensor("boxes")});
        user_->press(Qt::Key_C);
        user_->document().viewState().reveal({.value = user_->tensor("scores")});
        user_->press(Qt::Key_C);
        takePicture("cut");
        Driver::clickButton(&user_->window, "Keep this part");
        user_->settle();
        QCOMPARE(user_->outputs(), QStringList({"boxes", "scores"}));
    }

    void makeTheBatchDynamic() {
        openSample("detector.onnx");
        user_->document().apply({"extract", {{"outputs", {"boxes", "scores"}}}});
        user_->settle();
        acceptDialog();
        user_->command("Set the batch");
        QCOMPARE(typeOf(user_->picture().snapshot(), "boxes"), "float32[batch,64,4]");
        user_->document().viewState().reveal({.value = user_->tensor("boxes")});
        takePicture("batch");
    }

    void findAnOverflow() {
        openSample("detector.onnx");
        user_->document().apply({{"extract", {{"outputs", {"boxes", "scores"}}}}, {"fp16"}}, nullptr);
        user_->settle();
        acceptDialog();
        user_->press(Qt::Key_K, Qt::ControlModifier);
        Driver::clickButton(&user_->window, "Go to the first divergence");
        QCOMPARE(user_->document().viewState().selectedAddresses(), StringList{"energy"});
        takePicture("fp16");
        Driver::clickButton(&user_->window, "Calibrate FP16");
        user_->settle();
        QVERIFY2(summary().startsWith("The results match."), qPrintable(summary()));
    }

    void quantiseWithoutLosingAccuracy() {
        openSample("classifier.onnx");
        std::filesystem::copy(Path(SCALPEL_SAMPLES) / "pictures", at("pictures"));
        const Path folder = std::filesystem::current_path();
        std::filesystem::current_path(at(""));
        const auto restore = qScopeGuard([&] { std::filesystem::current_path(folder); });
        user_->onDialog([](QDialog& dialog) {
            Driver::find<QPlainTextEdit>(&dialog, "Files")->setPlainText("pictures");
            dialog.accept();
        });
        user_->command("Sample inputs");
        user_->onDialog([](QDialog& dialog) {
            Driver::find<QLineEdit>(&dialog, "Least SNR")->setText("40");
            dialog.accept();
        });
        user_->command("Quantise");
        QVERIFY2(summary().startsWith("The results match."), qPrintable(summary()));
        QVERIFY(!user_->document().history().edits().front().arguments.words("calibrated").empty());
        user_->press(Qt::Key_Escape);
        user_->document().viewState().reveal({.value = user_->tensor("pooled")});
        takePicture("quantise");
    }

    void bakeInTheStepsBeforeAndAfter() {
        openSample("classifier.onnx");
        user_->onDialog([](QDialog& dialog) {
            Driver::find<QPlainTextEdit>(&dialog, "Mean")->setPlainText("0.485, 0.456, 0.406");
            Driver::find<QPlainTextEdit>(&dialog, "Std")->setPlainText("0.229, 0.224, 0.225");
            Driver::find<QComboBox>(&dialog, "Resize")->setCurrentText("stretch");
            dialog.accept();
        });
        user_->command("Take an image");
        acceptDialog();
        user_->command("Append a top-k");
        QCOMPARE(typeOf(user_->picture().snapshot(), "image"), "uint8[batch,image_height,image_width,3]");
        QCOMPARE(user_->outputs(), QStringList({"probabilities_values", "probabilities_indices"}));
        user_->press(Qt::Key_Home);
        user_->press(Qt::Key_H, Qt::ControlModifier);
        takePicture("compose");
    }

    void repeatTheEdits() {
        openSample("speech.onnx");
        user_->document().apply({{"outputs", {{"add", {"mel"}}}}, {"bound", {{"bounds", {"4000"}}}}},
                                nullptr);
        user_->settle();
        user_->press(Qt::Key_H, Qt::ControlModifier);
        takePicture("repeat");
        user_->chooseFile(at("edits.json"));
        user_->command("Save the history as a recipe");
        QCOMPARE(readRecipe(at("edits.json")).steps.size(), 2U);
    }

    void everyControlHasANameAndEveryDialogFitsASmallScreen() {
        QStringList unnamed = unnamedControls(user_->window);
        openSample("speech.onnx");
        user_->document().viewState().reveal({.value = user_->tensor("embedding")});
        for (const Qt::Key key : {Qt::Key_Escape, Qt::Key_F8}) {
            user_->press(key);
            unnamed << unnamedControls(user_->window);
        }
        user_->document().viewState().reveal({.node = 2});
        QList<int> heights;
        for (const char* command :
             {"Sample inputs", "Compare results", "Import from", "Save with options", "Set outputs",
              "Convert to FP16…", "Edit attributes", "Edit metadata", "Insert an operator", "Keys and mouse",
              "Shrink to the cause", "The compiler's Python", "Custom operators and provider", "Quantise",
              "Take an image", "Append non-max", "Insert another model"}) {
            user_->onDialog([&](QDialog& dialog) {
                unnamed << unnamedControls(dialog);
                heights << dialog.height();
                dialog.reject();
            });
            user_->command(QString(command).remove(u'…'));
        }
        QCOMPARE(heights.size(), 17);
        QCOMPARE_LE(std::ranges::max(heights), 660);
        QVERIFY2(unnamed.empty(), qPrintable(unnamed.join("; ")));
    }

    void aLongReportIsFoldedAndEscapeDismissesIt() {
        openSample("classifier.onnx");
        user_->document().tell(Report{.notes = {"a", "b", "c", "d"}});
        QCOMPARE(banner(), "a");
        Driver::clickButton(&user_->window, "Details");
        QCOMPARE(banner(), "a\nb\nc\nd");
        const QLabel* message = Driver::find<QLabel>(&user_->window, "Message");
        user_->canvas().setFocus();
        user_->press(Qt::Key_Escape);
        QVERIFY(!message->isVisible());
    }

    void findStaysInANarrowWindow() {
        openSample("classifier.onnx");
        for (int width = 1280; width >= 760; width -= 40) {
            user_->window.resize(width, 600);
            user_->settle();
            QVERIFY2(user_->window.findBox().isVisible(), qPrintable(QString::number(width)));
        }
    }

    void theViewFindsTheGraphWhenAllThatItShowedIsGone() {
        openSample("detector.onnx");
        user_->canvas().zoomBy(2);
        user_->canvas().centreOn(toQt(user_->picture().geometry().boxes.back().centre()));
        user_->document().apply({"extract", {{"outputs", {"pixels"}}}});
        user_->settle();
        QVERIFY(!user_->picture().within(fromQt(user_->canvas().visibleArea())).items.empty());
    }

    void theArrangementIsRemembered() {
        openSample("classifier.onnx");
        auto* columns = user_->window.currentView()->findChild<QSplitter*>();
        QWidget* handle = columns->handle(1);
        QTest::mousePress(handle, Qt::LeftButton);
        QTest::mouseMove(handle, handle->rect().center() + QPoint(60, 0));
        QTest::mouseRelease(handle, Qt::LeftButton);
        const int width = columns->sizes().front();
        QVERIFY(width > 250);
        user_->window.close();
        user_ = std::make_unique<Driver>();
        user_->window.resize(1280, 720);
        user_->open(at("classifier.onnx"));
        QCOMPARE(user_->window.currentView()->findChild<QSplitter*>()->sizes().front(), width);
    }
};

}  // namespace scalpel::test

QTEST_MAIN(scalpel::test::JobsTest)
#include "jobs_test.moc"
