#include <QComboBox>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QTreeWidget>

#include "tests/ui/desk.h"
#include "ui/panels/problems_panel.h"
#include "ui/shell/tensorflow_page.h"

namespace scalpel::test {

class ForeignTest : public QObject, Desk {
    Q_OBJECT

    // Stands in for Python. It is called as: python -u -B script request.json
    void fakePython(const std::string& body) {
        writeWholeFile(at("python"), "#!/bin/sh\nresult=$(dirname \"$4\")/result\n" + body);
        std::filesystem::permissions(at("python"), std::filesystem::perms::owner_all);
    }

    void acceptImport() {
        user_->onDialog([this](QDialog& dialog) {
            Driver::find<QLineEdit>(&dialog, "Python")->setText(QString::fromStdString(at("python")));
            Driver::clickButton(&dialog, "Import");
        });
    }

    void writeFrozenGraph() {
        writeWholeFile(at("frozen.pbtxt"),
                       R"(node { name: "x" op: "Placeholder" } node { name: "y" op: "Cumsum" input: "x" })");
    }

private slots:
    void init() { setUp(); }
    void cleanup() { user_.reset(); }

    void aTargetFlagsNodesAndSelectsThem() {
        openText(R"(g (bool c, float[2,2] x) => (float y, float z) {
            r = Relu(x)
            z = Det(r)
            y = If(c) <then_branch = a () => (float p) { p = Det(x) }, else_branch = b () => (float q) { q = Identity(z) }> })");
        user_->press(Qt::Key_F8);
        auto* panel = user_->window.findChild<ProblemsPanel*>();
        QTRY_VERIFY_WITH_TIMEOUT(panel->isUpToDate(), 60'000);
        QVERIFY(!Driver::find<QPushButton>(panel, "Select the unsupported nodes")->isEnabled());

        QTest::keyClick(Driver::find<QComboBox>(panel, "Target"), Qt::Key_Down);
        QTRY_VERIFY_WITH_TIMEOUT(panel->isUpToDate(), 60'000);
        QCOMPARE(Driver::find<QTreeWidget>(panel, "Problems")->topLevelItemCount(), 2);
        Driver::clickButton(panel, "Select the unsupported nodes");
        QCOMPARE(user_->document().viewState().selectedAddresses(), (StringList{"z", "y"}));
    }

    void aTensorFlowModelOpensAsItsOperators() {
        writeFrozenGraph();
        user_->window.open(at("frozen.pbtxt"));
        auto* page = user_->window.findChild<TensorFlowPage*>();
        QTRY_VERIFY(!page->isReading());
        QVERIFY(
            Driver::find<QLabel>(page, "Verdict")->text().startsWith("All operators convert at opset 12"));
        Driver::find<QSpinBox>(page, "Opset")->setValue(10);
        const QTreeWidgetItem* first = Driver::find<QTreeWidget>(page, "Operators")->topLevelItem(0);
        QCOMPARE(first->text(0) + ", " + first->text(2), "Cumsum, needs opset 11");
        user_->window.closeCurrentTab();
        QVERIFY(!page->isVisible());
    }

    void anImportOffersTheEndsAndOpensItsResult() {
        writeFrozenGraph();
        fakePython(formatted(
            "cp '{}/classifier.onnx' \"$result/model.onnx\"\necho '{{}}' >\"$result/result.json\"\n",
            SCALPEL_SAMPLES));
        QString ends;
        user_->onDialog([&](QDialog& dialog) {
            QTRY_VERIFY(!Driver::find<QLineEdit>(&dialog, "Inputs")->text().isEmpty());
            ends = Driver::find<QLineEdit>(&dialog, "Inputs")->text() +
                   Driver::find<QLineEdit>(&dialog, "Outputs")->text();
        });
        acceptImport();
        user_->window.importModel(at("frozen.pbtxt"));
        user_->settle();
        QCOMPARE(ends, "x:0y:0");
        QCOMPARE(user_->document().file().path(), at("frozen.onnx"));
        QVERIFY(user_->document().picture());
    }

    void codeRunsOnlyAfterConsentAndCanBeCancelled() {
        writeWholeFile(at("net.py"), "import oneflow\n");
        fakePython("echo $$\nexec sleep 600\n");
        QString question;
        QString log;
        acceptImport();
        user_->onDialog([&](QDialog& box) {
            question = box.property("text").toString();
            Driver::clickButton(&box, "Run it");
        });
        Driver::Respond cancelOnceItSpeaks = [&](QDialog& dialog) {
            log = Driver::find<QPlainTextEdit>(&dialog, "Log")->toPlainText();
            if (log.isEmpty()) return user_->onDialog(cancelOnceItSpeaks);
            user_->onDialog(&QDialog::reject);
            Driver::clickButton(&dialog, "Cancel");
        };
        user_->onDialog(cancelOnceItSpeaks);
        user_->window.importModel(at("net.py"));
        QVERIFY(question.contains("runs the code"));
        QVERIFY(log.toInt() > 0);
        QVERIFY(!std::filesystem::exists("/proc/" + log.toStdString()));
        QVERIFY(!user_->window.currentView() && !stampOf(at("net.onnx")));
    }
};

}  // namespace scalpel::test

QTEST_MAIN(scalpel::test::ForeignTest)
#include "foreign_test.moc"
