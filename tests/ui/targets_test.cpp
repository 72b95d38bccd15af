// Compiling, fitting and shrinking in the window. A shell script stands in for the compiler's Python.

#include <QComboBox>
#include <QPlainTextEdit>
#include <QTreeWidget>

#include "core/runtime/extensions.h"
#include "tests/ui/desk.h"
#include "ui/kit/preferences.h"
#include "ui/panels/problems_panel.h"

namespace scalpel::test {

class TargetsTest : public QObject, Desk {
    Q_OBJECT

    ProblemsPanel* panel() const { return user_->window.findChild<ProblemsPanel*>(); }

    void waitForVerdict() {
        user_->settle();
        QTRY_VERIFY_WITH_TIMEOUT(panel()->isUpToDate(), 60'000);
    }

    void openFor(const QString& target, const QString& text) {
        storeTarget(target);
        openText(text);
        user_->press(Qt::Key_F8);
        waitForVerdict();
    }

    // Its fourth argument is the request, beside which the result goes.
    QString fakePython(const std::string& script) {
        writeWholeFile(at("python"), "#!/bin/sh\ncd \"$(dirname \"$4\")\"\n" + script);
        std::filesystem::permissions(at("python"), std::filesystem::perms::owner_all);
        return QString::fromStdString(at("python"));
    }

    QString judge() const { return Driver::find<QLabel>(panel(), "Judge")->text(); }

private slots:
    void init() { setUp(); }
    void cleanup() { user_.reset(); }

    void theCompilersVerdictTintsItsNodesUntilTheNextEdit() {
        openFor("qnn", "g (float[2] x) => (float[2] y) { r = Relu(x) [slow] y = Neg(r) }");
        QVERIFY(judge().contains("table of QNN"));
        storeCompilerPython("qnn", QString::fromStdString(at("absent")));
        user_->press(Qt::Key_F9);
        QVERIFY(banner().startsWith("Cannot start"));

        const QString python = fakePython(
            R"(echo '{"compiler": "QNN", "version": "9", "refusals": [{"node": "slow", "on_cpu": true}]}' >result.json)");
        user_->onDialog([python](QDialog& dialog) {
            Driver::find<QLineEdit>(&dialog, "Python")->setText(python);
            dialog.accept();
        });
        Driver::clickButton(&user_->window, "Choose the Python…");
        waitForVerdict();
        QCOMPARE(judge(), "Checked by the compiler itself: QNN 9.");
        QCOMPARE(Driver::find<QTreeWidget>(panel(), "Problems")->topLevelItem(0)->text(1),
                 "Neg 'slow': QNN leaves it to the CPU.");
        QCOMPARE(user_->canvas().emphasis().marks.size(), 1U);
        QCOMPARE(
            user_->canvas().emphasis().marks.at(user_->picture().itemShowing(user_->tensor("r")) + 1).text,
            "CPU");

        user_->document().apply({"outputs", {{"add", {"r"}}}});
        waitForVerdict();
        QVERIFY(judge().contains("table of QNN"));
        QVERIFY(user_->canvas().emphasis().marks.empty());
    }

    void aCompilerShowsItsStageAndCanBeCancelled() {
        openFor("openvino", "g (float[2] x) => (float[2] y) { y = Neg(x) }");
        storeCompilerPython("openvino", fakePython("echo 'stage: Pondering'\nexec sleep 600"));
        Driver::clickButton(panel(), "Compile");
        QTRY_COMPARE_WITH_TIMEOUT(judge(), "Pondering…", 60'000);
        user_->document().cancelRunningJob();
        user_->settle();
        QVERIFY(judge().contains("table of OpenVINO"));
    }

    void fittingAsksThenCuresAndGivesItsReasons() {
        openFor("tensorrt-rtx", R"(g (float[2] x, float n) => (float[2] y, float[?,2] all) {
            rounds = Cast<to=7>(n)
            y, all = Loop(rounds, , x) <body = b (int64 i, bool go, float[2] h) => (bool on, float[2] k, float[2] seen)
                                        { on = Identity(go) k = Tanh(h) seen = Neg(h) }> })");
        user_->onDialog([](QDialog& dialog) {
            auto* values = Driver::find<QPlainTextEdit>(&dialog, "Values");
            values->setPlainText(values->toPlainText() + "3");
            dialog.accept();
        });
        Driver::clickButton(panel(), "Make it fit");
        QVERIFY(awaitedBanner().startsWith("The model fits TensorRT for RTX, after 2 steps."));
        user_->settle();
        const History& history = user_->document().history();
        QCOMPARE(history.text(0), "Freeze 'n'");
        QVERIFY(history.text(1).startsWith("Give Loops a condition, because: The Loop that makes 'y'"));
        QVERIFY(Driver::find<QLabel>(&user_->window, "Summary")->text().startsWith("The results match."));
    }

    void anUnansweredQuestionEndsTheFitting() {
        openFor("qnn", "g (float[n] x) => (float[n] y) { y = Neg(x) }");
        user_->onDialog([](QDialog& dialog) { dialog.reject(); });
        user_->press(Qt::Key_F9, Qt::ShiftModifier);
        QVERIFY(awaitedBanner().startsWith("QNN would still refuse the model"));
        QCOMPARE(user_->document().history().count(), 0);
    }

    void aFailureIsShrunkAndOpened() {
        openFor("qnn", "g (float[2,2] x) => (float y) { a = Relu(x) b = Det(a) y = Neg(b) }");
        user_->onDialog([this](QDialog& dialog) {
            Driver::find<QComboBox>(&dialog, "What fails")->setCurrentText("A command fails");
            Driver::find<QLineEdit>(&dialog, "Command")->setText(R"(sh -c "! grep -q Det {}")");
            Driver::find<QLineEdit>(&dialog, "Save as")->setText(QString::fromStdString(at("small.onnx")));
            dialog.accept();
        });
        user_->command("Shrink to the cause");
        QVERIFY2(banner().startsWith("Reduced 3 nodes to 1"), qPrintable(banner()));
        Driver::clickButton(&user_->window, "Open");
        user_->settle();
        QCOMPARE(user_->outputs(), QStringList{"b"});
    }

    void aLibraryGivesAnOpenModelItsTypes() {
        openText(R"(<ir_version: 8, opset_import: ["": 17, "test": 1]>
            g (float[2] x) => (float[2] y) { t = test.Twice(x) y = Neg(t) })");
        QVERIFY(!typeOf(user_->picture().snapshot(), "t").startsWith("float32"));
        user_->onDialog([](QDialog& dialog) {
            Driver::find<QLineEdit>(&dialog, "Operators")->setText(SCALPEL_CUSTOM_OPERATOR);
            dialog.accept();
        });
        user_->command("Custom operators and provider");
        QTRY_VERIFY_WITH_TIMEOUT(typeOf(user_->picture().snapshot(), "t").startsWith("float32"), 60'000);
        chooseExtensions({}, workers(), {});
    }
};

}  // namespace scalpel::test

QTEST_MAIN(scalpel::test::TargetsTest)
#include "targets_test.moc"
