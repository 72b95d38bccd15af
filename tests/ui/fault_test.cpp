#include <csignal>
#include <fstream>

#include <QDirIterator>
#include <QTextDocument>
#include <QTreeWidget>

#include "core/io/load.h"
#include "core/model/tensor_values.h"
#include "tests/ui/desk.h"
#include "ui/document/waiting.h"
#include "ui/panels/problems_panel.h"

namespace scalpel::test {
namespace {

namespace fs = std::filesystem;

void signalWorkers(int signal) {
    for (const auto& task : fs::directory_iterator("/proc/self/task")) {
        std::ifstream children(task.path() / "children");
        for (pid_t child = 0; children >> child;) kill(child, signal);
    }
}

Model modelWithWeight(Number value) {
    Model model = *parse("g (float[4096] x) => (float[4096] y) { t = Add(x, w) y = Neg(t) }")->model();
    auto graph = std::make_shared<Graph>(*model.graph);
    graph->initializers = {makeTensor(ElementType::Float, {4096}, std::vector<Number>(4096, value), "w")};
    model.graph = graph;
    return model;
}

}  // namespace

class FaultTest : public QObject, Desk {
    Q_OBJECT

    void waitForProblems() {
        QTRY_VERIFY_WITH_TIMEOUT(user_->window.findChild<ProblemsPanel*>()->isUpToDate(), 60'000);
    }

private slots:
    void init() { setUp(); }
    void cleanup() { user_.reset(); }

    void aChangedFileNeverLeadsToWrongWeights_data() {
        QTest::addColumn<QString>("victim");
        QTest::addColumn<QString>("harm");
        for (const char* victim : {"inline.onnx", "model.onnx", "model.onnx.data"}) {
            for (const char* harm : {"truncate", "overwrite", "replace", "delete"})
                QTest::addRow("%s %s", harm, victim) << victim << harm;
        }
    }

    void aChangedFileNeverLeadsToWrongWeights() {
        QFETCH(QString, victim);
        QFETCH(QString, harm);
        const bool isInline = victim == "inline.onnx";
        const std::string name = isInline ? "inline.onnx" : "model.onnx";
        const SaveOptions storage{isInline ? Storage::Inline : Storage::External};
        orThrow(saveModel(modelWithWeight(1), at(name), storage));
        orThrow(saveModel(modelWithWeight(2), at("other") / name, storage));
        // An hour old, since the clock of file times is coarse.
        const Path file = at(victim.toStdString());
        fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
        user_->open(at(name));

        const Path other = at("other") / victim.toStdString();
        if (harm == "truncate") fs::resize_file(file, 100);
        if (harm == "overwrite") fs::copy_file(other, file, fs::copy_options::overwrite_existing);
        if (harm == "replace") fs::rename(other, file);
        if (harm == "delete") fs::remove(file);
        user_->click(user_->producer("t"));
        user_->press(Qt::Key_O);
        waitForProblems();
        QCOMPARE(user_->outputs(), QStringList({"y", "t"}));

        const bool losesWeights = victim != "model.onnx" && (harm == "truncate" || harm == "overwrite");
        for (const Path& target : {at("new/copy.onnx"), at(name)}) {
            const auto saved = waitFor<void>(user_->document(), [&](const auto& finish) {
                user_->document().file().save(target, {}, finish);
            });
            QCOMPARE(saved.has_value(), !losesWeights);
            if (!saved)
                QVERIFY2(saved.error().message.contains("changed by another program"),
                         saved.error().message.c_str());
            if (saved)
                QVERIFY(readNumbers(*orThrow(loadModel(target)).model->graph->initializers.at(0), 4096) ==
                        std::vector<Number>(4096, 1));
        }
    }

    void aKilledRunIsToldAndTheEditsStay() {
        openText(R"(g (float x) => (float y) <bool yes = {1}> { t = Neg(x)
            y = Loop("", yes, t) <body = b (int64 i, bool c, float v) => (bool d, float w) { d = Identity(c) w = Neg(v) }> })");
        user_->click(user_->producer("t"));
        user_->press(Qt::Key_O);
        waitForProblems();
        QString summary;
        connect(&user_->window.currentView()->runner(), &ModelRunner::found, this,
                [&](const Findings& findings) { summary = findings.summary; });
        user_->window.currentView()->runner().runAll();
        QTRY_VERIFY_WITH_TIMEOUT((signalWorkers(SIGKILL), !summary.isEmpty()), 60'000);
        QVERIFY2(summary.contains("stopped (killed)"), qPrintable(summary));
        QCOMPARE(user_->outputs(), QStringList({"y", "t"}));
        user_->press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(user_->outputs(), QStringList({"y"}));
    }

    void aKilledLayoutIsToldAndCanBeRedone() {
        openText("g (float[2] x) => (float[2] y) { t = Neg(x) y = Relu(t) }");
        waitForProblems();
        user_->click(user_->producer("t"));
        // Stopped workers take the next request and never answer, so the kill comes in the middle of it.
        signalWorkers(SIGSTOP);
        QTest::keyClick(user_->window.windowHandle(), Qt::Key_O);
        QTRY_VERIFY(user_->document().runningJob() && user_->document().runningJob()->title() == "Drawing");
        QTest::qWait(500);
        signalWorkers(SIGKILL);
        user_->settle();
        QVERIFY2(banner().contains("layout stopped (killed)"), qPrintable(banner()));
        QCOMPARE(user_->outputs(), QStringList({"y", "t"}));
        user_->command("Redraw");
        QVERIFY(user_->picture().geometry().warning.empty());
    }

    void aCrashInInferenceIsAProblemOfItsNode() {
        // ONNX's inference divides by this stride.
        openText(
            R"(g (float[1,1,4] x) => (float[?,?,?] y) { t = Neg(x) y = MaxPool<kernel_shape = [2], strides = [0]>(t) })");
        waitForProblems();
        QCOMPARE(user_->picture().snapshot()->shapes().problems.size(), 1U);
        user_->click(user_->producer("t"));
        user_->press(Qt::Key_O);
        QCOMPARE(user_->outputs(), QStringList({"y", "t"}));
    }

    void hostileNamesStayTextEverywhere() {
        const std::string name = "<b>\"a\"</b>&amp;\n\xff../";
        Model model = modelWithWeight(1);
        auto graph = std::make_shared<Graph>(*model.graph);
        graph->nodes = {std::make_shared<Node>(Node{.op = name,
                                                    .inputs = {"x", "w"},
                                                    .outputs = {name},
                                                    .attributes = {textAttribute(name, name)},
                                                    .name = name,
                                                    .doc = name})};
        graph->outputs[0].name = graph->name = model.doc = model.producer = name;
        graph->inputs[0].type.shape = Shape{{.symbol = name}};
        model.graph = graph;
        writeWholeFile(at("<i>x.onnx"), bytesOf(model));
        user_->open(at("<i>x.onnx"));
        waitForProblems();
        int shown = 0;
        const auto requirePlain = [&](const QString& text, bool mayBeRich) {
            QTextDocument rendered;
            if (mayBeRich && Qt::mightBeRichText(text)) {
                rendered.setHtml(text);
            } else {
                rendered.setPlainText(text);
            }
            if (!text.contains("\"a\"") && !text.contains("&quot;a")) return;
            QVERIFY2(rendered.toPlainText().contains("<b>"), qPrintable(text));
            ++shown;
        };
        for (const Selection& selection :
             {Selection(), Selection{{.node = 0}}, Selection{{.value = user_->tensor(name)}}}) {
            user_->document().viewState().select(selection);
            user_->settle();
            for (const QWidget* widget : user_->window.findChildren<QWidget*>()) {
                requirePlain(widget->toolTip(), true);
                if (const auto* label = qobject_cast<const QLabel*>(widget))
                    requirePlain(label->text(), label->textFormat() != Qt::PlainText);
                const auto* view = qobject_cast<const QAbstractItemView*>(widget);
                for (int row = 0; view && view->model() && row < view->model()->rowCount(); ++row) {
                    for (int column = 0; column < view->model()->columnCount(); ++column)
                        requirePlain(view->model()->index(row, column).data(Qt::ToolTipRole).toString(),
                                     true);
                }
            }
        }
        QVERIFY(shown > 8);
    }
};

}  // namespace scalpel::test

QTEST_MAIN(scalpel::test::FaultTest)
#include "fault_test.moc"
