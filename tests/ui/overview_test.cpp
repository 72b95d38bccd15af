// What the window tells of a model at a glance: the overview, and two models side by side.

#include <QCheckBox>
#include <QPlainTextEdit>
#include <QToolBar>
#include <QTreeWidget>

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
            if (part->isVisible() && !part->accessibleName().isEmpty()) texts << part->accessibleName();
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

    void theInspectorFollowsAnEdit() {
        openText(kModel);
        QTRY_VERIFY(inspected().contains("Tanh"));
        user_->document().apply({"bypass", {{"nodes", {"c"}}}});
        QTRY_VERIFY(!inspected().contains("Tanh"));
        QVERIFY(inspected().contains("Relu"));

        user_->click(user_->edge("b"));
        const auto box = [this] { return Driver::find<QCheckBox>(&user_->window, "Output of the model"); };
        for (const bool isMarked : {true, false}) {
            box()->click();
            user_->settle();
            QCOMPARE(box()->isChecked(), isMarked);
            QCOMPARE(user_->outputs().contains("b"), isMarked);
        }
    }

    void rowsThatAreReplacedAtOnceNeverAppear() {
        openText(kModel);
        ViewState& view = user_->document().viewState();
        view.select({{.value = user_->tensor("w")}});
        view.select({{.node = 0}});
        view.select({{.value = user_->tensor("b")}});
        QApplication::processEvents();
        QCOMPARE(QApplication::activeWindow(), &user_->window);
        QVERIFY(inspected().contains("b"));
        QVERIFY(!inspected().contains("w"));
    }

    void theSheetGrowsAsSoonAsItsRowsAreLaidOut() {
        openText(kModel);
        user_->window.resize(1000, 480);
        QTRY_VERIFY(inspected().contains("Relu"));
        user_->document().viewState().select({{.value = user_->tensor("b")}});
        user_->settle();
        QWidget* sheet = user_->window.findChild<Inspector*>()->widget();
        const int before = sheet->height();
        user_->document().viewState().select({});
        QCoreApplication::sendPostedEvents(sheet, QEvent::LayoutRequest);
        QCOMPARE_GT(sheet->height(), before);
        QCOMPARE_GE(sheet->height(), sheet->heightForWidth(sheet->width()));
    }

    void theLayerTreeUnfoldsToTheSelectedLayer() {
        openText(R"(g (float[2] x) => (float[2] y) {
            ["/a/b/c/Neg"] n1 = Neg(x) ["/a/b/c/Abs"] n2 = Abs(n1) ["/a/b/Sin"] n3 = Sin(n2) ["/a/Cos"] n4 = Cos(n3)
            ["/d/Exp"] n5 = Exp(n4) ["/d/Log"] y = Log(n5) })");
        const auto* tree = Driver::find<QTreeWidget>(&user_->window, "Layers");
        const auto listed = [tree] {
            QStringList rows;
            for (const QTreeWidgetItem* item = tree->topLevelItem(0); item; item = tree->itemBelow(item))
                rows << item->text(0) + ' ' + item->text(1);
            return rows;
        };
        QCOMPARE(listed(), QStringList({"a 4", "b 3", "d 2"}));
        const std::vector<Layer>& layers = user_->picture().diagram().layers->all;
        user_->document().viewState().selectLayer(
            static_cast<int>(std::ranges::find(layers, "c", &Layer::name) - layers.begin()));
        QCOMPARE(listed(), QStringList({"a 4", "b 3", "c 2", "d 2"}));
        QCOMPARE(tree->currentItem()->text(0), "c");
        user_->document().apply({"bypass", {{"nodes", {"n5"}}}});
        user_->settle();
        QCOMPARE(listed(), QStringList({"a 4", "b 3", "c 2"}));
    }

    void aMarkedOutputLeavesItsLayersFrameWhole() {
        openText(R"(g (float[2] x) => (float[2] y) {
            ["/a/Neg"] n1 = Neg(x) ["/a/Abs"] n2 = Abs(n1) ["/a/Sin"] n3 = Sin(n2) n4 = Cos(n3) n5 = Exp(n4) y = Log(n5) })");
        user_->document().apply({"outputs", {{"add", {"n1"}}}});
        user_->settle();
        user_->document().viewState().setLayerOpen(0, true);
        user_->settle();
        QCOMPARE(user_->picture().frames().size(), 1);
        const Picture::Frame& frame = user_->picture().frames().front();
        const int pill =
            user_->picture().readersOf(user_->picture().diagram().wireOfValue[user_->tensor("n1")]).back();
        QVERIFY(user_->picture().diagram().items[pill].isOutput());
        QVERIFY(frame.parts.empty() && frame.rect.contains(user_->picture().itemRect(pill).centre()));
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

    void anInputIsFrozenByTypingItsValue() {
        openText("g (float[2] x, float speed) => (float[2] y) { y = Mul(x, speed) }");
        user_->document().viewState().select({{.value = user_->tensor("speed")}});
        user_->onDialog([](QDialog& dialog) {
            auto* values = Driver::find<QPlainTextEdit>(&dialog, "Values");
            QTest::keyClicks(values, "1.5");
            if (values->toPlainText() != "speed=1.5") return dialog.reject();
            QTest::keyClick(values, Qt::Key_Return);
        });
        Driver::clickButton(&user_->window, "Freeze it at a value…");
        QTRY_COMPARE(user_->picture().index().scope(kMainScope).inputs.size(), 1);
    }

    void findPutsANameThatEndsInTheQueryFirst() {
        openText(R"(g (float[2] x) => (float[2] y) { ["/head/Abs_1"] a = Abs(x) ["/head/Abs"] y = Abs(a) })");
        const SearchIndex search(user_->picture().snapshot()->shapes());
        QCOMPARE(search.find("head/abs"), (std::vector<Match>{{.node = 1}, {.node = 0}}));
    }

    void theSaveDialogHasRoomForLargeSizes() {
        openText(kModel);
        int room = 0;
        user_->onDialog([&](QDialog& dialog) {
            const auto* files = dialog.findChild<QTreeView*>();
            room = files->columnWidth(1) - files->fontMetrics().horizontalAdvance("888.88 MiB");
            dialog.reject();
        });
        user_->press(Qt::Key_S, Qt::ControlModifier | Qt::ShiftModifier);
        QCOMPARE_GE(room, 8);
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
