#include <QLabel>
#include <QListWidget>
#include <QPushButton>
#include <QTabWidget>
#include <QTreeWidget>

#include "core/io/npz.h"
#include "tests/ui/desk.h"
#include "ui/panels/bounds_panel.h"

using namespace scalpel;
using namespace scalpel::test;

class RunsTest : public QObject, Desk {
    Q_OBJECT

    QString summary() const { return Driver::find<QLabel>(&user_->window, "Summary")->text(); }
    QTreeWidget& results() const { return *Driver::find<QTreeWidget>(&user_->window, "Results"); }
    std::string markOn(const std::string& tensor) const {
        return user_->canvas().emphasis().marks.at(user_->picture().itemShowing(user_->tensor(tensor))).text;
    }

    void compareWithTheOriginal() {
        user_->onDialog([](QDialog& dialog) { dialog.accept(); });
        user_->press(Qt::Key_K, Qt::ControlModifier);
    }

    void giveInput(const std::string& name, Number value) {
        writeNpz(std::array{makeTensor(ElementType::Int64, {1}, std::array{value}, name)}, at("real.npz"));
        user_->document().samples.inputs.files = {at("real.npz")};
    }

    void measure() {
        Driver::clickButton(&user_->window, "Measure");
        user_->settle();
    }

    QLineEdit& boundField() const { return *Driver::find<QLineEdit>(&user_->window, "Bound for length"); }
    QTreeWidgetItem& boundRow() const {
        return *user_->window.findChild<BoundsPanel*>()->findChild<QTreeWidget*>()->topLevelItem(0);
    }
    QImage boundIcon() const { return boundRow().icon(0).pixmap(16).toImage(); }

    static constexpr const char* kSizedByInput =
        "g (int64[1] length) => (float[?] y) { y = ConstantOfShape(length) }";

private slots:
    void init() { setUp(); }
    void cleanup() { user_.reset(); }

    void probesWithoutMarking() {
        Driver& user = *user_;
        openText("g (float[1,3,5,5] x) => (float[1,3,5,5] y) { ones = Sign(x) y = Neg(ones) }");
        user.click(user.edge("ones"));
        user.press(Qt::Key_P);
        QCOMPARE(results().topLevelItem(0)->text(2),
                 "75 values from 1 to 1, mean 1. 0 NaN, 0 infinite, 0 zero.");
        QVERIFY(!user.document().file().isModified());

        user.onDialog([](QDialog& dialog) {
            dialog.findChild<QTabWidget*>()->setCurrentIndex(1);
            QTRY_COMPARE(Driver::find<QListWidget>(&dialog, "Channels")->count(), 3);
            dialog.accept();
        });
        results().setCurrentItem(results().topLevelItem(0));
        QTest::keyClick(&results(), Qt::Key_Return);
        user.chooseFile(at("values.npz"));
        Driver::clickButton(&user.window, "Export…");
        user.settle();
        QCOMPARE(toString(readNpz(at("values.npz")).at(0)->type()), "float32[1,3,5,5]");
    }

    void aRunLeadsToTheFirstNanAndFillsInShapes() {
        Driver& user = *user_;
        openText(
            "g (float[4] x) => (float[4] y, float[?,?] z) { n = Neg(x) root = Sqrt(n) y = Abs(root) w = "
            "NonZero(x) z = Cast<to=1>(w) }");
        user.press(Qt::Key_R, Qt::ControlModifier);
        QCOMPARE(markOn("y"), "NaN");
        QCOMPARE(user.picture().diagram().wires[user.picture().diagram().wireOfValue[user.tensor("w")]].label,
                 "1×4 (run)");
        Driver::clickButton(&user.window, "Go to the first NaN or infinity");
        QCOMPARE(user.document().viewState().selectedAddresses(), StringList{"root"});
    }

    void comparesDiffsAndCalibrates() {
        Driver& user = *user_;
        openText(
            "g (float[64] x) => (float[64] y) <float k = {900}> { a = Mul(x, k) square = Mul(a, a) y = "
            "Sqrt(square) }");
        user.document().apply({"fp16"});
        user.settle();
        compareWithTheOriginal();
        QVERIFY2(summary().contains("first tensor that diverges is 'square'"), qPrintable(summary()));
        QCOMPARE(markOn("square"), "∞ or NaN");
        Driver::clickButton(&user.window, "Calibrate FP16");
        user.settle();
        QCOMPARE(summary().section("\nSize: ", 0, 0),
                 "The results match.\nInputs: made up with seed 0. Tolerance: rtol 0.01, atol 0.01.");
        QCOMPARE(user.document().history().count(), 1);

        user.onDialog([](QDialog& dialog) { dialog.accept(); });
        user.press(Qt::Key_K, Qt::ControlModifier | Qt::ShiftModifier);
        QCOMPARE(markOn("x_fp16"), "added");
        user.press(Qt::Key_Z, Qt::ControlModifier);
        QVERIFY(user.canvas().emphasis().marks.empty());
    }

    void suggestsABoundAndWarnsOfOneThatBinds() {
        Driver& user = *user_;
        openText(
            R"(g (int64[1] length, float[8] x) => (float[8] y) { ones = ConstantOfShape(length) y = Add(x, ones) })");
        Driver::clickButton(&user.window, "Measure");
        user.settle();
        auto* field = Driver::find<QLineEdit>(&user.window, "Bound for length");
        QCOMPARE(field->text(), "20");
        QVERIFY(banner().contains("measured on random inputs"));
        field->setText("3");
        QTest::keyClick(field, Qt::Key_Return);
        user.settle();
        QVERIFY2(banner().contains("the inputs reach 8") && banner().contains("fails at the Add"),
                 qPrintable(banner()));
    }

    void measuringAgainReplacesTheSuggestionAndTheBanner() {
        openText(kSizedByInput);
        measure();
        QCOMPARE(boundField().text(), "20");
        giveInput("length", 351);
        measure();
        QCOMPARE(boundField().text(), "800");
        QVERIFY2(banner().contains("real.npz") && !banner().contains("random"), qPrintable(banner()));

        boundField().setText("5000");
        giveInput("length", 900);
        measure();
        QCOMPARE(boundField().text(), "5000");
    }

    void aBoundThatBindsLosesItsTick_data() {
        QTest::addColumn<bool>("isCompared");
        QTest::newRow("measured") << false;
        QTest::newRow("compared") << true;
    }

    void aBoundThatBindsLosesItsTick() {
        QFETCH(bool, isCompared);
        openText(kSizedByInput);
        measure();
        QTest::keyClick(&boundField(), Qt::Key_Return);
        user_->settle();
        const QImage tick = boundIcon();
        giveInput("length", 351);
        if (isCompared) {
            compareWithTheOriginal();
            QVERIFY2(summary().contains("The bound of 20 on 'length' binds"), qPrintable(summary()));
            user_->window.currentView()->showBounds();
            user_->settle();
        } else {
            measure();
        }
        QVERIFY(boundIcon() != tick);
        QCOMPARE(boundRow().text(3), "the bound of 20 binds");
        QCOMPARE(boundField().text(), "800");

        QTest::keyClick(&boundField(), Qt::Key_Return);
        user_->settle();
        QCOMPARE(boundIcon(), tick);
    }

    void comparesAcrossTheWholeHistory() {
        openText(R"(g (float[2] a, float[2] b, float k) => (float[2] y)
                    { d = Sub(a, b) n = Neg(k) y = Mul(d, n) })");
        user_->document().apply({"make_weight", {{"tensor", {"k"}}, {"value", {"7"}}}});
        user_->document().apply({"fold"});
        user_->document().apply({"rename", {{"names", {"a=b", "b=a"}}}});
        user_->settle();
        compareWithTheOriginal();
        QVERIFY2(summary().startsWith("The results match.") && summary().contains("frozen value of 'k': 7"),
                 qPrintable(summary()));
    }

    void aComparisonLoadsTheModelAsUsersDo() {
        openText(R"(g (float x) => (float y) <float[2] w = {1, 2}, int64 at = {1}> { never = IsNaN(x)
                    y = If(never) <then_branch = a () => (float p) { p = Gather(w, at) },
                                   else_branch = b () => (float q) { q = Neg(x) }> })");
        user_->document().apply({"weight", {{"tensor", {"at"}}, {"values", {"0=9"}}}});
        user_->settle();
        compareWithTheOriginal();
        QVERIFY2(summary().startsWith("ONNX Runtime cannot load the model with its default optimisations") &&
                     summary().contains("out of data bounds"),
                 qPrintable(summary()));
        QCOMPARE(Driver::find<QLabel>(&user_->window, "Summary")->property("role"), "bad");
    }

    void cancelsAnEndlessRunAndKeepsTheEdits() {
        Driver& user = *user_;
        openText(R"(g (float x) => (float y) <bool yes = {1}> { a = Neg(x)
                    y = Loop(, yes, a) <body = b (int64 i, bool go, float h) => (bool again, float k) { again = Identity(go) k = Sin(h) }> })");
        user.click(user.edge("a"));
        user.press(Qt::Key_O);
        QTest::keyClick(user.window.windowHandle(), Qt::Key_R, Qt::ControlModifier);
        QTest::qWait(500);
        QVERIFY(user.document().runningJob());
        Driver::clickButton(&user.window, "Cancel");
        user.settle();
        QCOMPARE(user.outputs(), QStringList({"y", "a"}));
    }

    void anEndlessRunHoldsUpNoEdit() {
        Driver& user = *user_;
        openText(R"(g (float x) => (float y) <bool yes = {1}> { a = Neg(x)
                    y = Loop(, yes, a) <body = b (int64 i, bool go, float h) => (bool again, float k) { again = Identity(go) k = Sin(h) }> })");
        user.window.currentView()->runner().runAll();
        user.document().apply({"outputs", {{"add", {"a"}}}});
        QTRY_COMPARE(user.outputs(), QStringList({"y", "a"}));
        QTRY_VERIFY(user.document().runningJob() && user.document().runningJob()->title() == "Running");
        user.document().cancelRunningJob();
        user.settle();
        QCOMPARE(user.document().history().count(), 1);
    }

    void theFormOfFp16CanCalibrate() {
        Driver& user = *user_;
        openText(
            R"(g (float[8] x) => (float[8] y) <float k = {300}> { a = Mul(x, k) b = Mul(a, k) c = Mul(b, k)
                    d = Div(c, k) e = Div(d, k) y = Div(e, k) })");
        user.onDialog([](QDialog& form) {
            Driver::clickButton(&form, "Also keep in FP32 what the sample inputs need to meet the tolerance");
            Driver::clickButton(&form, "Apply");
        });
        user.command("Convert to FP16");
        const Arguments recorded = user.document().history().edits().at(0).arguments;
        QVERIFY(!recorded.has("calibrate"));
        QVERIFY(std::ranges::contains(recorded.words("calibrated"), "c"));
    }

    void anExportWaitsForTheEditBeforeIt() {
        openText("g (float[3] x) => (float[3] y) { t = Neg(x) y = Exp(t) }");
        user_->document().apply({"outputs", {{"add", {"t"}}}});
        user_->window.currentView()->runner().exportTestCase(at("case"));
        user_->settle();
        QVERIFY(std::filesystem::exists(at("case/test_data_set_0/output_1.pb")));
    }

    void resultsMayComeBeforeTheFirstPicture() {
        openText("g (float[3] x) => (float[3] y) { y = Exp(x) }");
        Canvas blank(user_->document(), nullptr);
        QVERIFY(!blank.picture());
        blank.setMarks({{0, Mark()}});
        QVERIFY(blank.emphasis().marks.empty());
    }

    void exportsATestCaseAndOpensIt() {
        Driver& user = *user_;
        openText("g (float[N,3] x) => (float[N,3] y) { y = Exp(x) }");
        user.window.currentView()->runner().exportTestCase(at("case"));
        user.settle();
        user.open(at("case"));
        QVERIFY2(summary().startsWith("Against the stored outputs: The results match.\nInputs: '"),
                 qPrintable(summary()));
        QVERIFY(summary().endsWith("case'. Tolerance: rtol 0.001, atol 1e-07."));
    }
};

QTEST_MAIN(RunsTest)
#include "runs_test.moc"
