// Quantising and profiling in the window.

#include <QComboBox>
#include <QHeaderView>
#include <QTreeView>

#include "tests/ui/desk.h"
#include "ui/panels/inspector.h"

namespace scalpel::test {

class PrecisionTest : public QObject, Desk {
    Q_OBJECT

    void openClassifier() { user_->open(Path(SCALPEL_SAMPLES) / "classifier.onnx"); }

    void quantise() {
        user_->document().samples.inputs = {.files = {Path(SCALPEL_SAMPLES) / "pictures"},
                                            .readImage = imageReader({})};
        user_->onDialog([](QDialog& dialog) { dialog.accept(); });
        user_->command("Quantise");
        QTRY_VERIFY(!user_->picture().diagram().quantisedLinks.empty());
        user_->settle();
    }

    QString inspected() const {
        QStringList texts;
        for (const QWidget* part :
             user_->window.findChild<Inspector*>()->widget()->findChildren<QWidget*>()) {
            if (part->isVisible()) texts << part->accessibleName();
        }
        texts.removeAll("");
        return texts.join('|');
    }

    const Mark& markOn(const std::string& tensor) const {
        return user_->canvas().emphasis().marks.at(user_->picture().itemShowing(user_->tensor(tensor)));
    }

    QTreeView& costs() const { return *Driver::find<QTreeView>(&user_->window, "Cost"); }

    void sortBy(int column) const {
        QHeaderView* header = costs().header();
        QTest::mouseClick(header->viewport(), Qt::LeftButton, {},
                          {header->sectionViewportPosition(column) + 20, 5});
    }

    QString firstRow() const { return costs().model()->index(0, 0).data().toString(); }

private slots:
    void init() {
        setUp();
        user_->window.resize(1366, 768);
    }
    void cleanup() { user_.reset(); }

    void staticInt8WithoutInputsKeepsTheFormOpen() {
        openClassifier();
        QString complaint;
        user_->onDialog([&](QDialog& dialog) {
            dialog.accept();
            user_->onDialog([&](QDialog& again) {
                for (const QLabel* label : again.findChildren<QLabel*>()) complaint += label->text();
                if (complaint.contains("needs real inputs")) again.reject();
            });
        });
        user_->command("Quantise");
        QVERIFY2(complaint.contains("needs real inputs"), qPrintable(complaint));
        QCOMPARE(user_->document().history().count(), 0);
    }

    void aPairIsAMarkOnItsEdgeWithItsScaleInTheInspector() {
        openClassifier();
        const size_t boxes = user_->picture().diagram().items.size();
        quantise();
        QCOMPARE(user_->picture().diagram().items.size(), boxes);
        user_->click(user_->edge("image"));
        QVERIFY2(inspected().contains("Quantised|uint8|Scale|0.003906|Zero point|0"),
                 qPrintable(inspected()));
        user_->command("Q/DQ as nodes");
        QVERIFY(user_->picture().diagram().quantisedLinks.empty());
        QVERIFY(user_->picture().diagram().items.size() > 2 * boxes);
    }

    void theComparisonAfterQuantisingShowsEachNodesRatioAndTheCost() {
        openClassifier();
        quantise();
        const QString summary = Driver::find<QLabel>(&user_->window, "Summary")->text();
        QVERIFY2(summary.startsWith("The results match.") && summary.contains("Latency: "),
                 qPrintable(summary));
        QCOMPARE(Driver::find<QWidget>(&user_->window, "Legend")->accessibleDescription(),
                 "From 40 dB to 0 dB");
        QVERIFY(markOn("residual").text.ends_with(" dB"));
    }

    void aNodeBeforeANewPairIsNotCalledAdded() {
        openClassifier();
        quantise();
        user_->onDialog([](QDialog& dialog) { dialog.accept(); });
        user_->command("Show differences");
        std::set<std::string> texts;
        for (const auto& [item, mark] : user_->canvas().emphasis().marks) texts.insert(mark.text);
        QVERIFY(texts.contains("Q/DQ added"));
        QVERIFY(!texts.contains("added"));
    }

    void theSortedColumnIsTheHeatMapAndARowSelectsItsNode() {
        openClassifier();
        user_->command("Profile");
        sortBy(3);
        QCOMPARE(firstRow(), "Conv_0");
        QCOMPARE(markOn("stem").text, "221 k");
        QCOMPARE(markOn("stem").heat, 1.0);
        QCOMPARE(markOn("inner").heat, 147'456.0 / 221'184);
        sortBy(4);
        QCOMPARE(markOn("inner").text, "576");
        costs().setCurrentIndex(costs().model()->index(0, 0));
        // Two nodes have that many, and the times of the run decide which is first.
        const bool isInnerFirst = firstRow().toStdString() == user_->nodeMaking("inner").name;
        QCOMPARE(user_->document().viewState().selectedAddresses(),
                 StringList{isInnerFirst ? "inner" : "residual"});
        user_->document().apply({"fp16"});
        user_->settle();
        QVERIFY(user_->canvas().emphasis().marks.empty());
    }

    void aClosedLayerShowsTheSumOfItsNodes() {
        const std::string text =
            R"(<ir_version: 8, opset_import: ["" : 17]> g (float[1,2] x) => (float[1,2] y)
            <float[2,2] w = {1, 2, 3, 4}> { ["/block/a"] a = MatMul(x, w) ["/block/b"] b = MatMul(a, w) ["/end"] y = Relu(b) })";
        writeWholeFile(at("layered.onnxtxt"), text);
        user_->open(at("layered.onnxtxt"));
        user_->document().viewState().setLayerOpen(0, false);
        user_->settle();
        user_->command("Profile");
        sortBy(3);
        QCOMPARE(markOn("b").text, "8");
        Driver::find<QComboBox>(&user_->window, "Rows")->setCurrentIndex(1);
        QCOMPARE(firstRow(), "block");
        user_->document().viewState().select({});
        costs().setCurrentIndex(costs().model()->index(0, 0));
        QCOMPARE(user_->document().viewState().selectedLayer(), 0);
    }

    void valuesOfTheUsersOwnAreAColumn() {
        openClassifier();
        writeWholeFile(at("values.json"), R"({"Conv_3": -1.5, "pooled": 2.5})");
        user_->chooseFile(at("values.json"));
        user_->command("Load a profile");
        QCOMPARE(firstRow(), "MaxPool_2");
        QCOMPARE(Driver::find<QWidget>(&user_->window, "Legend")->accessibleDescription(),
                 "From -1.5 to 2.5");
        QCOMPARE(markOn("inner").heat, 0.0);
    }
};

}  // namespace scalpel::test

QTEST_MAIN(scalpel::test::PrecisionTest)
#include "precision_test.moc"
