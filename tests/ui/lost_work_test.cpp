#include <atomic>
#include <semaphore>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <QPlainTextEdit>

#include "core/io/load.h"
#include "core/io/npy.h"
#include "core/model/tensor_values.h"
#include "tests/ui/desk.h"
#include "ui/document/journal.h"
#include "ui/shell/recovery.h"
#include "ui/shell/tensorflow_page.h"

using namespace scalpel;
using namespace scalpel::test;
using namespace std::chrono_literals;

namespace {

namespace fs = std::filesystem;

constexpr const char* kChain = R"(g (float[2,2] x) => (float[2,2] y) <float[2,2] w = {1, -2, 3, 4}>
                                  { a = MatMul(x, w) b = Sin(a) c = Neg(b) y = LeakyRelu(c) })";

// A disk that does not answer: the next read of that file waits until it is let go.
struct Stall {
    std::atomic<uint64_t> inode = 0;
    std::atomic<bool> isWaiting = false;
    std::binary_semaphore release{0};
} stall;

Edit mark(const char* tensor) {
    return {"outputs", {{"add", {tensor}}}};
}

QStringList outputsOf(const Path& file) {
    QStringList names;
    const ModelPtr model = orThrow(loadModel(file)).model;
    for (const ValueInfo& output : model->graph->outputs) names << QString::fromStdString(output.name);
    return names;
}

QStringList journals() {
    return QDir(QString::fromStdString(journalFolder())).entryList({"*.json"});
}

bool hasJournal() {
    return !journals().empty();
}

}  // namespace

extern "C" ssize_t pread(int descriptor, void* bytes, size_t size, off_t offset) {
    struct stat status{};
    if (stall.inode != 0 && !QThread::isMainThread() && fstat(descriptor, &status) == 0 &&
        status.st_ino == stall.inode) {
        stall.inode = 0;
        stall.isWaiting = true;
        // The limit lets a frozen window fail the test, and not hang it.
        std::ignore = stall.release.try_acquire_for(30s);
        stall.isWaiting = false;
    }
    return syscall(SYS_pread64, descriptor, bytes, size, offset);
}

class LostWorkTest : public QObject, Desk {
    Q_OBJECT

    void answer(const QString& button) {
        user_->onDialog([button](QDialog& dialog) { Driver::clickButton(&dialog, button); });
    }

    void apply(const Edit& edit) {
        user_->document().apply(edit);
        user_->settle();
    }

    // Acts once, when the document's next save has begun.
    void duringSave(Document& document, const std::function<void()>& act) {
        connect(&document, &Document::changed, this, [&document, act, hasActed = false]() mutable {
            if (document.file().isSaving() && !std::exchange(hasActed, true)) act();
        });
    }

    // The next window finds the journals as they are now.
    void crashAndRecover() {
        QTRY_VERIFY_WITH_TIMEOUT(hasJournal(), 30'000);
        const QStringList left = journals();
        fs::copy(journalFolder(), at("left"), fs::copy_options::recursive);
        user_.reset();
        for (const auto& entry : fs::directory_iterator(at("left"))) {
            if (entry.path().extension() != ".lock")
                fs::rename(entry, journalFolder() / entry.path().filename());
        }
        fs::remove_all(at("left"));
        user_ = std::make_unique<Driver>();
        answer("Recover");
        answer("OK");  // If it fails.
        offerRecovery(user_->window);
        user_->settle();
        // The recovered document's own journal takes over.
        QTRY_VERIFY(journals().size() == 1 && journals() != left);
    }

private slots:
    void init() { setUp(); }
    void cleanup() { user_.reset(); }

    void setOutputsKeepsAPendingMark() {
        openText(kChain);
        user_->onDialog([](QDialog& dialog) {
            dialog.findChild<QPlainTextEdit*>()->appendPlainText("c");
            Driver::clickButton(&dialog, "Set outputs");
        });
        user_->document().apply(mark("a"));
        for (QAction* action : user_->window.findChildren<QAction*>()) {
            if (action->text() == "&Set outputs…") action->trigger();
        }
        user_->settle();
        QCOMPARE(user_->outputs(), QStringList({"y", "a", "c"}));
    }

    void anEditDuringTheSaveOfAClosingTabIsAskedAbout() {
        openText(kChain);
        apply(mark("a"));
        duringSave(user_->document(), [this] { user_->document().apply(mark("b")); });
        answer("Save");
        answer("Save");
        user_->press(Qt::Key_W, Qt::ControlModifier);
        QVERIFY(!user_->window.currentView());
        QCOMPARE(outputsOf(at("model.onnx")), QStringList({"y", "a", "b"}));
    }

    void anEditInAnotherTabWhileQuittingIsAskedAbout() {
        openText(kChain);
        Document& first = user_->document();
        fs::copy_file(at("model.onnx"), at("second.onnx"));
        user_->open(at("second.onnx"));
        apply(mark("a"));
        duringSave(user_->document(), [&] {
            user_->window.open(at("model.onnx"));
            first.apply(mark("b"));
        });
        answer("Save");
        answer("Save");
        QVERIFY(user_->window.close());
        QCOMPARE(outputsOf(at("second.onnx")), QStringList({"y", "a"}));
        QCOMPARE(outputsOf(at("model.onnx")), QStringList({"y", "b"}));
    }

    void aStateBeforeAnOverwriteIsRecovered_data() {
        QTest::addColumn<bool>("isExternal");
        QTest::newRow("inline") << false;
        QTest::newRow("external") << true;
    }

    void aStateBeforeAnOverwriteIsRecovered() {
        QFETCH(bool, isExternal);
        const Storage storage = isExternal ? Storage::External : Storage::Inline;
        orThrow(saveModel(*parse(kChain)->model(), at("model.onnx"), {.storage = storage, .threshold = 1}));
        user_->open(at("model.onnx"));
        apply(mark("a"));
        const std::string wanted = bytesOf(*user_->document().index().model());
        apply({"weight", {{"tensor", {"w"}}, {"values", {"0=9"}}}});
        user_->press(Qt::Key_S, Qt::ControlModifier);
        QTRY_VERIFY(!hasJournal());
        user_->press(Qt::Key_Z, Qt::ControlModifier);

        for (int crash = 0; crash < 2; ++crash) {
            crashAndRecover();
            QVERIFY(user_->window.currentView());
            QCOMPARE(bytesOf(*user_->document().index().model()), wanted);
            QCOMPARE(user_->document().file().path(), at("model.onnx"));
            QVERIFY(user_->document().file().isModified());
        }
        user_->press(Qt::Key_S, Qt::ControlModifier);
        QCOMPARE(bytesOf(*orThrow(loadModel(at("model.onnx"))).model), wanted);
        user_.reset();
        QVERIFY(fs::is_empty(journalFolder()));
    }

    void aRelativeArrayIsRecoveredFromAnyFolder() {
        openText(kChain);
        const std::vector<Number> values = {5, 6, 7, 8};
        writeWholeFile(at("w.npy"), encodeNpy(*makeTensor(ElementType::Float, {2, 2}, values))->bytes());
        const Path usual = fs::current_path();
        fs::current_path(at(""));
        apply({"make_weight", {{"tensor", {"x"}}, {"file", {"w.npy"}}}});
        QTRY_VERIFY_WITH_TIMEOUT(hasJournal(), 30'000);
        fs::current_path(usual);
        crashAndRecover();
        const TensorPtr weight = user_->picture().index().storedValue(user_->tensor("x"));
        QVERIFY(weight && readNumbers(*weight, 4) == values);
    }

    void aTabClosesWhileItsLoadIsStuck() {
        writeWholeFile(at("model.onnx"), bytesOf(*parse(kChain)->model()));
        stall.inode = stampOf(at("model.onnx"))->inode;
        user_->window.open(at("model.onnx"));
        const QPointer view = user_->window.currentView();
        QTRY_VERIFY(stall.isWaiting);
        user_->window.closeCurrentTab();
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        QVERIFY(!user_->window.currentView());
        QVERIFY(stall.isWaiting);
        stall.release.release();
        QTRY_VERIFY(!view);
    }

    void aTensorFlowTabClosesWhileItsLoadIsStuck() {
        writeWholeFile(at("frozen.pbtxt"), R"(node { name: "x" op: "Placeholder" })");
        stall.inode = stampOf(at("frozen.pbtxt"))->inode;
        user_->window.open(at("frozen.pbtxt"));
        const QPointer page = user_->window.findChild<TensorFlowPage*>();
        QTRY_VERIFY(stall.isWaiting);
        user_->window.closeCurrentTab();
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        QVERIFY(stall.isWaiting);
        stall.release.release();
        QTRY_VERIFY(!page);
    }
};

QTEST_MAIN(LostWorkTest)
#include "lost_work_test.moc"
