// What the window tells of a model at a glance: the overview, and two models side by side.

#include <QToolBar>

#include "tests/ui/desk.h"
#include "ui/canvas/side_view.h"
#include "ui/panels/inspector.h"

namespace scalpel::test {
namespace {

constexpr const char* kModel = R"(g (float[1,2] x) => (float[1,3] y) <float[2,3] w = {1, 2, 3, 4, 5, 6}>
    { a = MatMul(x, w) b = Relu(a) c = Tanh(b) y = Relu(c) })";

}  // namespace

class OverviewTest : public QObject, Desk {
    Q_OBJECT

    QStringList inspected() const {
        QStringList texts;
        for (const QWidget* part :
             user_->window.findChild<Inspector*>()->widget()->findChildren<QWidget*>()) {
            if (!part->accessibleName().isEmpty()) texts << part->accessibleName();
        }
        return texts;
    }

    QString summary() const { return Driver::find<QLabel>(&user_->window, "Summary")->text(); }

private slots:
    void init() { setUp(); }
    void cleanup() { user_.reset(); }

    void theOverviewCountsTheModel() {
        openText(kModel);
        QTRY_VERIFY(inspected().contains("Parameters"));
        const auto valueOf = [texts = inspected()](const QString& name) {
            return texts.value(texts.indexOf(name) + 1);
        };
        QCOMPARE(valueOf("Parameters"), "6");
        QCOMPARE(valueOf("Weights"), "24 bytes float32");
        QCOMPARE(valueOf("Multiply-accumulates"), "6");
    }

    void theToolbarStaysWhenAnOutputIsMarked() {
        openText(kModel);
        user_->click(user_->edge("b"));
        const auto placeOfFold = [this] {
            return Driver::find<QToolButton>(user_->window.findChild<QToolBar*>(), "Fold")->x();
        };
        const int before = placeOfFold();
        user_->press(Qt::Key_O);
        QCOMPARE(user_->outputs(), QStringList({"y", "b"}));
        QCOMPARE(placeOfFold(), before);
    }

    void aRenamedTensorStaysSelected() {
        openText(kModel);
        user_->click(user_->edge("b"));
        user_->document().apply({"rename", {{"names", {"b=active"}}}});
        user_->settle();
        QCOMPARE(user_->document().viewState().selectedAddresses(), StringList{"active"});
    }

    void theEarlierModelStandsBesideAndMovesAlong() {
        openText(kModel);
        user_->document().apply({"bypass", {{"nodes", {"c"}}}});
        user_->settle();
        user_->onDialog([](QDialog& dialog) { dialog.accept(); });
        user_->command("Show differences");
        QVERIFY2(summary().startsWith("2 differences: 1 removed"), qPrintable(summary()));
        const auto* side = user_->window.findChild<SideView*>();
        QTRY_VERIFY(side->isVisible());
        QCOMPARE(side->picture()->index().nodes().size(), 4U);
        QCOMPARE(side->emphasis().marks.size(), 2U);
        user_->canvas().zoomBy(2);
        QCOMPARE(side->scale(), user_->canvas().scale());
        user_->document().history().undo();
        user_->settle();
        QVERIFY(!side->isVisible());
    }
};

}  // namespace scalpel::test

QTEST_MAIN(scalpel::test::OverviewTest)
#include "overview_test.moc"
