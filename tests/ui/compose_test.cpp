#include <QClipboard>
#include <QProcess>

#include "core/io/load.h"
#include "tests/ui/desk.h"

namespace scalpel::test {
namespace {

constexpr const char* kScaling = R"(g (float[N,3] x) => (float[N,3] y) <float[3] w = {1, 2, 3}>
    { v = Neg(w) t = Mul(x, v) u = Relu(t) y = Tanh(u) })";

}  // namespace

class ComposeTest : public QObject, Desk {
    Q_OBJECT

    StringList operators() const {
        StringList ops;
        for (const NodePtr& node : user_->picture().index().model()->graph->nodes) ops.push_back(node->op);
        return ops;
    }

    void dragOntoInput(const std::string& tensor, const std::string& input) {
        user_->canvas().fit();
        user_->drag(user_->edge(tensor), user_->producer(input));
        user_->settle();
    }

    // What the copied text writes, when a shell or Python runs it.
    std::string replay(const QString& button, const QString& interpreter) {
        Driver::clickButton(&user_->window, button);
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        environment.insert("PATH", QFileInfo(SCALPEL_PROGRAM).path() + ':' + environment.value("PATH"));
        environment.insert("SCALPEL_PROGRAM", SCALPEL_PROGRAM);
        environment.insert("PYTHONPATH", SCALPEL_SAMPLES "/../../packaging/python");
        environment.insert("PYTHONDONTWRITEBYTECODE", "1");
        QProcess process;
        process.setProcessEnvironment(environment);
        process.start(interpreter, {"-c", QApplication::clipboard()->text()});
        if (!process.waitForFinished(60'000) || process.exitCode() != 0)
            throw Failure(process.readAllStandardError().toStdString());
        std::string bytes = bytesOf(*orThrow(loadModel(at("model_edited.onnx"))).model);
        std::filesystem::remove(at("model_edited.onnx"));
        return bytes;
    }

private slots:
    void init() {
        setUp();
        qputenv("XDG_DATA_HOME", folder_->path().toLocal8Bit());
    }
    void cleanup() { user_.reset(); }

    void aModelIsInsertedAndJoinedByDragging() {
        writeWholeFile(at("other.onnx"),
                       bytesOf(*parse("g (float[M,3] a) => (float[M,3] b) { b = Abs(a) }")->model()));
        openText(kScaling);
        user_->onDialog([this](QDialog& dialog) {
            Driver::find<QLineEdit>(&dialog, "File")->setText(QString::fromStdString(at("other.onnx")));
            dialog.accept();
        });
        user_->command("Insert another model");
        QCOMPARE(user_->outputs(), QStringList({"y", "b"}));
        dragOntoInput("y", "a");
        QCOMPARE(user_->outputs(), QStringList({"b"}));
        QCOMPARE(typeOf(user_->picture().snapshot(), "b"), "float32[N,3]");
        dragOntoInput("b", "x");
        QVERIFY2(banner().contains("cycle"), qPrintable(banner()));
    }

    void nodesArePastedIntoAnotherTabWithTheirWeights() {
        openText(kScaling);
        user_->click(user_->producer("t"));
        user_->click(user_->producer("u"), Qt::ControlModifier);
        user_->press(Qt::Key_C, Qt::ControlModifier);
        QCOMPARE(QApplication::clipboard()->text(), "t\nu");
        user_->window.closeCurrentTab();
        writeWholeFile(at("other.onnx"),
                       bytesOf(*parse("g (float[N,3] x) => (float[N,3] w) { w = Abs(x) }")->model()));
        user_->open(at("other.onnx"));
        user_->press(Qt::Key_V, Qt::ControlModifier);
        QCOMPARE(operators(), StringList({"Abs", "Neg", "Mul", "Relu"}));
        QCOMPARE(user_->document().viewState().selectedAddresses(), StringList{"u"});
        QCOMPARE(formatValues(*user_->picture().index().constant(user_->tensor("pasted_w")), 3), "[1, 2, 3]");
        dragOntoInput("w", "pasted_x");
        QCOMPARE(user_->outputs(), QStringList({"u"}));

        const SnapshotPtr opened =
            std::make_shared<Snapshot>(orThrow(loadModel(at("other.onnx"))).model, workers());
        const auto replayed = orThrow(applyEdits(opened, user_->document().history().edits()));
        QVERIFY(bytesOf(*replayed.back().snapshot->model()) == bytesOf(*user_->picture().index().model()));
    }

    void theCopiedHistoryMakesTheSameModel() {
        openText(kScaling);
        user_->press(Qt::Key_H, Qt::ControlModifier);
        const std::vector<Edit> inOrder = {
            {"outputs", {{"add", {"t", "u"}}}}, {"fold"}, {"rename", {{"names", {R"(t=it's "$HOME" \)"}}}}};
        const std::vector<Edit> outOfOrder = {{"bypass", {{"nodes", {"y"}}}}};
        for (const std::vector<Edit>& edits : {inOrder, outOfOrder}) {
            user_->document().apply(edits, orThrow<void>);
            user_->settle();
            const std::string shown = bytesOf(*user_->picture().index().model());
            QVERIFY(replay("Copy as a command", "sh") == shown);
            QCOMPARE(QApplication::clipboard()->text().contains("--fold-constants"), edits.size() > 1);
            QVERIFY(replay("Copy as Python", "python") == shown);
            QCOMPARE(QApplication::clipboard()->text().contains("fold_constants=True"), edits.size() > 1);
        }
    }
};

}  // namespace scalpel::test

QTEST_MAIN(scalpel::test::ComposeTest)
#include "compose_test.moc"
