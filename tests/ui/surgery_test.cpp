#include <QComboBox>
#include <QLabel>
#include <QMessageBox>
#include <QProcess>
#include <QPushButton>
#include <QTableView>
#include <QTreeWidget>

#include "core/edit/recipe.h"
#include "core/io/load.h"
#include "core/runtime/sample_inputs.h"
#include "tests/ui/desk.h"
#include "ui/document/journal.h"
#include "ui/panels/problems_panel.h"
#include "ui/shell/recovery.h"

using namespace scalpel;
using namespace scalpel::test;

namespace {

constexpr const char* kChain = R"(g (float[2,2] x) => (float[2,2] y) <float[2,2] w = {1, -2, 3, 4}>
                                  { a = MatMul(x, w) b = Sin(a) c = Neg(b) y = LeakyRelu(c) })";

Data run(const Model& model, const Data& feed) {
    return runModel(model, {&feed, 1}, workers(), {}).front();
}

std::string bytesOf(const Datum& datum) {
    return datum.tensor()->data->bytes();
}

}  // namespace

class SurgeryTest : public QObject, Desk {
    Q_OBJECT

    bool hasJournal() const {
        return !QDir(qEnvironmentVariable("XDG_STATE_HOME") + "/onnx-scalpel/journals")
                    .entryList({"*.json"})
                    .empty();
    }

private slots:
    void init() { setUp(); }
    void cleanup() { user_.reset(); }

    void halvesGiveTheOriginalResults() {
        Driver& user = *user_;
        user.open(Path(SCALPEL_SAMPLES) / "classifier.onnx");
        const ModelIndex& index = user.picture().index();
        const auto sum =
            std::ranges::find(index.nodes(), "Add", [](const IndexedNode& entry) { return entry.node->op; });
        const std::string cut = sum->node->outputs[0];
        user.document().viewState().reveal({.value = user.tensor(cut)});
        user.click(user.edge(cut));
        user.press(Qt::Key_C);
        const std::vector<bool>& dimmed = user.canvas().emphasis().dimmedItems;
        QVERIFY(!dimmed[user.picture().itemShowing(user.tensor(cut))]);
        QVERIFY(dimmed[user.picture().itemShowing(index.scope(kMainScope).outputs[0])]);

        user.chooseFile(at("first.onnx"));
        user.chooseFile(at("second.onnx"));
        Driver::clickButton(&user.window, "Save both halves…");
        user.settle();
        const Data feed = sampleInputs(index, {});
        const Data middle = run(*orThrow(loadModel(at("first.onnx"))).model, feed);
        QCOMPARE(middle.size(), 1);
        QVERIFY(bytesOf(run(*orThrow(loadModel(at("second.onnx"))).model, middle)[0]) ==
                bytesOf(run(*index.model(), feed)[0]));

        Driver::clickButton(&user.window, "Keep this part");
        user.settle();
        QCOMPARE(user.outputs(), QStringList{QString::fromStdString(cut)});
        QVERIFY(user.canvas().emphasis().dimmedItems.empty());
    }

    void bypassesInsideALoop() {
        Driver& user = *user_;
        openText(R"(g (float[1] x) => (float[1] y) <int64 three = {3}, bool yes = {1}> {
                    y = Loop(three, yes, x) <body = b (int64 i, bool go, float[1] h) => (bool again, float[1] k)
                                             { again = Identity(go) j = Neg(h) k = Add(j, x) }> })");
        user.doubleClick(user.producer("y"));
        user.click(user.producer("j"));
        user.press(Qt::Key_B);
        QCOMPARE(user.document().viewState().trail().size(), 2);
        const Data results = run(*user.picture().index().model(),
                                 {{"x", {makeTensor(ElementType::Float, {1}, std::array{Number(2)})}}});
        QVERIFY(readLeadingNumbers(*results[0].tensor(), 1) == std::vector<Number>{8});
    }

    void dragsAWireButNotIntoACycle() {
        Driver& user = *user_;
        openText(kChain);
        user.drag(user.edge("c"), user.producer("b"));
        user.settle();
        QVERIFY(banner().contains("cycle"));
        QVERIFY(!user.document().file().isModified());
        user.drag(user.edge("a"), user.producer("y"));
        user.settle();
        QCOMPARE(user.nodeMaking("y").inputs, StringList{"a"});
    }

    void editsFromTheKeyboardAlone() {
        Driver& user = *user_;
        openText(kChain);
        user.press(Qt::Key_Down);
        user.press(Qt::Key_Down);
        user.onDialog([](QDialog& dialog) {
            QTest::keyClicks(Driver::find<QLineEdit>(&dialog, "Operator"), "elu");
            QTest::keyClicks(Driver::find<QLineEdit>(&dialog, "alpha"), "x0.5");
            dialog.accept();
        });
        user.command("insert an op");
        QCOMPARE(user.nodeMaking("a_elu").real("alpha", 0), 0.5F);
        QCOMPARE(user.nodeMaking("b").inputs, StringList{"a_elu"});

        user.press(Qt::Key_T);
        user.press(Qt::Key_T);
        user.onDialog([](QDialog& dialog) {
            QAbstractItemModel* values = Driver::find<QTableView>(&dialog, "Values")->model();
            QTRY_VERIFY(Driver::find<QLabel>(&dialog, "Statistics")
                            ->text()
                            .startsWith("4 values from -2 to 4, mean 1.5"));
            QVERIFY(!values->setData(values->index(1, 0), "many"));
            values->setData(values->index(1, 0), "7");
            dialog.accept();
        });
        user.press(Qt::Key_V);
        QCOMPARE(formatValues(*user.picture().index().constant(user.tensor("w")), 4), "[1, -2, 7, 4]");
    }

    void problemsLeadToTheirNodeAndAreFixed() {
        Driver& user = *user_;
        openText("g (float[2] x) => (float[2] y) <float[7] a> { y = Neg(a) a = Abs(x) }");
        user.press(Qt::Key_F8);
        const auto* panel = user.window.findChild<ProblemsPanel*>();
        QTRY_VERIFY(panel->isUpToDate());
        auto* list = Driver::find<QTreeWidget>(&user.window, "Problems");
        QCOMPARE(list->topLevelItemCount(), 2);
        QTest::mouseClick(list->viewport(), Qt::LeftButton, {},
                          list->visualItemRect(list->topLevelItem(0)).center());
        QCOMPARE(user.document().viewState().selectedAddresses(), StringList{"y"});

        bool hasAsked = false;
        user.onDialog([&](QDialog& dialog) {
            hasAsked = dynamic_cast<QMessageBox&>(dialog).text().contains("2 errors");
            dialog.reject();
        });
        user.press(Qt::Key_S, Qt::ControlModifier);
        QVERIFY(hasAsked);
        for (const char* fix : {"Sort nodes", "Drop stale shapes"}) {
            Driver::clickButton(list, fix);
            QApplication::processEvents();
            user.settle();
            QTRY_VERIFY(panel->isUpToDate());
            QApplication::processEvents();
        }
        QCOMPARE(list->topLevelItemCount(), 0);
    }

    void findOpensLayersAndFocusHidesTheRest() {
        Driver& user = *user_;
        QString nodes;
        for (int i = 0; i < 1200; ++i)
            nodes +=
                QString(R"(["/block%1/Neg%2"] t%3 = Neg(t%2) )").arg(QChar('A' + i / 100)).arg(i).arg(i + 1);
        openText("g (float[2] t0) => (float[2] t1200, float[2] side) { side = Abs(t0) " + nodes + "}");
        QCOMPARE(user.picture().diagram().items.size(), 12 + 4);
        user.press(Qt::Key_F, Qt::ControlModifier);
        user.type("Neg550");
        QTRY_VERIFY((user.press(Qt::Key_Return), !user.document().viewState().selection().empty()));
        QCOMPARE(user.picture().diagram().items.size(), 11 + 100 + 4);
        user.canvas().setFocus();
        user.press(Qt::Key_F);
        QCOMPARE(user.picture().diagram().items.size(), 11 + 100 + 2);
        user.press(Qt::Key_L);
        QCOMPARE(user.picture().diagram().items.size(), 12 + 2);
        user.doubleClick(user.producer("t600"));
        QCOMPARE(user.picture().frames().size(), 1);
    }

    void replaysOnAFileThatChanged() {
        Driver& user = *user_;
        openText(kChain);
        user.click(user.producer("c"));
        user.press(Qt::Key_B);
        const auto offer = [&](const QString& text) {
            writeWholeFile(at("model.onnx"), test::bytesOf(*parse(text)->model()));
            const auto accept = [&] { Driver::clickButton(&user.window, "Reload and replay the edits"); };
            QVERIFY(QTest::qWaitFor([&] { return attempt(accept).has_value(); }));
            user.settle();
        };
        offer(QString(kChain).replace("(c)", "(c2)").replace("c = ", "c2 = "));
        QVERIFY(banner().contains("no tensor named 'c'"));
        QCOMPARE(user.document().history().count(), 1);
        offer(QString(kChain).replace("Sin", "Cos"));
        QCOMPARE(user.nodeMaking("b").op, "Cos");
        QCOMPARE(user.nodeMaking("y").inputs, StringList{"b"});
    }

    void aReplayLeavesOutWhatWasSaved() {
        Driver& user = *user_;
        openText(kChain);
        const Edit negate{"insert", {{"tensor", {"a"}}, {"op", {"Neg"}}}};
        user.document().apply(negate);
        user.press(Qt::Key_S, Qt::ControlModifier);
        user.document().apply(negate);  // Still running when the replay is asked for.
        user.press(Qt::Key_F5, Qt::ShiftModifier);
        QCOMPARE(user.picture().index().nodes().size(), 6);
        QCOMPARE(user.document().history().count(), 1);
    }

    void aSaveAsksBeforeItReplacesAnotherProgramsFile() {
        Driver& user = *user_;
        openText(kChain);
        user.click(user.producer("c"));
        user.press(Qt::Key_B);
        writeWholeFile(at("model.onnx"), "theirs");
        user.onDialog([](QDialog& dialog) { Driver::clickButton(&dialog, "Cancel"); });
        user.press(Qt::Key_S, Qt::ControlModifier);
        QCOMPARE(std::filesystem::file_size(at("model.onnx")), 6);
        user.onDialog([](QDialog& dialog) { Driver::clickButton(&dialog, "Replace"); });
        user.press(Qt::Key_S, Qt::ControlModifier);
        QCOMPARE(orThrow(loadModel(at("model.onnx"))).model->graph->nodes.size(), 3);
    }

    void aFileIsRecoveredOnceAndAsItWasOpened() {
        Driver& user = *user_;
        orThrow(saveModel(*parse(kChain)->model(), at("data/model.onnx"),
                          {.storage = Storage::External, .threshold = 1}));
        std::filesystem::rename(at("data/model.onnx"), at("model.onnx"));
        const Recipe recipe{
            {{"insert", {{"tensor", {"a"}}, {"op", {"Neg"}}}}}, at("model.onnx"), "", at("data")};
        for (const char* name : {"1.json", "2.json"}) writeRecipe(recipe, journalFolder() / name);
        for (int i = 0; i < 2; ++i)
            user.onDialog([](QDialog& dialog) { Driver::clickButton(&dialog, "Recover"); });
        offerRecovery(user.window);
        user.settle();
        QCOMPARE(user.document().history().count(), 1);
        QVERIFY(user.picture().index().storedValue(user.tensor("w"))->isReadable());
    }

    // The victim is this test itself, in a second process.
    void recoversAfterAKill() {
        Driver& user = *user_;
        if (qEnvironmentVariableIsSet("VICTIM_MODEL")) {
            const Path model = qEnvironmentVariable("VICTIM_MODEL").toStdString();
            qputenv("XDG_STATE_HOME", model.parent_path().c_str());
            user.open(model);
            user.click(user.producer("c"));
            user.press(Qt::Key_B);
            QTest::qWait(60'000);
            return;
        }
        writeWholeFile(at("model.onnx"), test::bytesOf(*parse(kChain)->model()));
        QProcess victim;
        victim.setEnvironment(QProcess::systemEnvironment()
                              << "VICTIM_MODEL=" + folder_->filePath("model.onnx"));
        victim.start(QCoreApplication::applicationFilePath(), {"recoversAfterAKill"});
        QTRY_VERIFY_WITH_TIMEOUT(hasJournal(), 30'000);
        offerRecovery(user.window);
        QVERIFY(!user.window.currentView());
        victim.kill();
        QVERIFY(victim.waitForFinished());

        user.onDialog([](QDialog& dialog) { Driver::clickButton(&dialog, "Recover"); });
        offerRecovery(user.window);
        user.settle();
        QCOMPARE(user.nodeMaking("y").inputs, StringList{"b"});
        QVERIFY(user.document().file().isModified());
        user.press(Qt::Key_S, Qt::ControlModifier);
        QTRY_VERIFY(!hasJournal());
    }
};

QTEST_MAIN(SurgeryTest)
#include "surgery_test.moc"
