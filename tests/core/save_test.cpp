#include "core/io/save.h"

#include <fstream>
#include <sys/resource.h>

#include <QScopeGuard>
#include <QTemporaryDir>
#include <QTest>

#include "core/io/load.h"
#include "core/model/tensor_values.h"
#include "tests/support/models.h"

using namespace scalpel;
using namespace scalpel::test;

class SaveTest : public QObject {
    Q_OBJECT

    Path at(const char* name) const { return Path(folder_->path().toStdString()) / name; }
    QStringList files() const { return QDir(folder_->path()).entryList(QDir::Files | QDir::Hidden); }
    static ModelPtr load(const Path& path) { return orThrow(loadModel(path)).model; }

    static Model modelOfWeights(int count) {
        auto graph = std::make_shared<Graph>();
        for (int i = 0; i < count; ++i)
            graph->initializers.push_back(
                makeTensor(ElementType::Float, {2}, std::vector<Number>(2, i), "w"));
        return {.graph = graph};
    }

    std::unique_ptr<QTemporaryDir> folder_;
    ModelPtr sample_ = load(SCALPEL_SAMPLES "/speech.onnx");

private slots:
    void init() { folder_ = std::make_unique<QTemporaryDir>(); }

    void bytesComeBackTheSame() {
        const std::string bytes = wholeFile(SCALPEL_SAMPLES "/speech.onnx")->bytes();
        QCOMPARE(bytesOf(*orThrow(loadModelFromBytes(bytes)).model), bytes);
    }

    void everyTruncationIsAnErrorOrAModel() {
        const std::string bytes = wholeFile(SCALPEL_SAMPLES "/control_flow.onnx")->bytes();
        size_t opened = 0;
        for (size_t length = 0; length < bytes.size(); ++length) {
            const auto loaded = loadModelFromBytes(bytes.substr(0, length));
            if (loaded) ++opened;
            if (loaded || length == 0) continue;
            QVERIFY2(loaded.error().message.contains("truncated"), loaded.error().message.c_str());
        }
        QCOMPARE(opened, 3);  // The cuts that fall exactly after the graph, and after each opset.
    }

    void snapshotsSurviveASaveOverTheirFiles_data() {
        QTest::addColumn<bool>("isExternal");
        QTest::newRow("inline") << false;
        QTest::newRow("external") << true;
    }

    void snapshotsSurviveASaveOverTheirFiles() {
        QFETCH(bool, isExternal);
        const SaveOptions options{.storage = isExternal ? Storage::External : Storage::Inline};
        orThrow(saveModel(*sample_, at("m.onnx"), options));
        const ModelPtr opened = load(at("m.onnx"));
        orThrow(saveModel(*load(SCALPEL_SAMPLES "/classifier.onnx"), at("m.onnx"), options));
        QCOMPARE(bytesOf(*opened), bytesOf(*sample_));
        orThrow(saveModel(*opened, at("m.onnx")));
        QCOMPARE(bytesOf(*load(at("m.onnx"))), bytesOf(*sample_));
        QCOMPARE(files().size(), isExternal ? 2 : 1);
    }

    void filesBeyondTheOpenLimitSurviveASaveAndNoticeAWrite() {
        rlimit usual{};
        QCOMPARE(getrlimit(RLIMIT_NOFILE, &usual), 0);
        const rlimit few{64, usual.rlim_max};
        QCOMPARE(setrlimit(RLIMIT_NOFILE, &few), 0);
        const QScopeGuard restore([&] { setrlimit(RLIMIT_NOFILE, &usual); });
        const SaveOptions apart{.storage = Storage::External, .threshold = 1, .oneDataFile = false};
        const Model model = modelOfWeights(100);
        orThrow(saveModel(model, at("m.onnx"), apart));
        const ModelPtr opened = load(at("m.onnx"));
        orThrow(saveModel(*opened, at("m.onnx"), {.storage = Storage::Inline}));
        QCOMPARE(files(), QStringList("m.onnx"));
        QCOMPARE(bytesOf(*opened), bytesOf(model));

        orThrow(saveModel(model, at("m.onnx"), apart));
        const ModelPtr again = load(at("m.onnx"));
        std::ofstream(at("m.onnx.w.99.data")) << "other weights";
        const Result<SavedModel> saved = saveModel(*again, at("n.onnx"));
        QVERIFY(!saved && saved.error().message.contains("changed by another program"));
    }

    void aSecondSaveLeavesItsDataAlone() {
        orThrow(saveModel(*sample_, at("a.onnx"), {.storage = Storage::External}));
        const ModelPtr opened = load(at("a.onnx"));
        const SavedModel first = orThrow(saveModel(*opened, at("b.onnx")));
        const auto stamp = stampOf(at("b.onnx.data"));
        orThrow(saveModel(*opened, at("b.onnx"), {.earlier = first.weights}));
        QVERIFY(stamp && stampOf(at("b.onnx.data")) == stamp);
        QCOMPARE(bytesOf(*load(at("b.onnx"))), bytesOf(*sample_));
    }

    void goesExternalNearTheLimit() {
        const SavedModel saved = orThrow(saveModel(*sample_, at("m.onnx"), {.largestModelFile = 8000}));
        QCOMPARE(files(), QStringList({"m.onnx", "m.onnx.data"}));
        QVERIFY(saved.report.notes.front().contains("external data"));
    }

    void aRewrittenSourceIsNoticed() {
        orThrow(saveModel(*sample_, at("m.onnx")));
        const ModelPtr opened = load(at("m.onnx"));
        std::ofstream(at("m.onnx")) << std::string(20'000, 'x');
        QVERIFY(saveModel(*opened, at("n.onnx")).error().message.contains("changed by another program"));
        QCOMPARE(files(), QStringList("m.onnx"));
    }

    void aSaveCancelledAtAnyPointLeavesNothing() {
        int steps = 0;
        for (bool isDone = false; !isDone; ++steps) {
            QCOMPARE(files(), QStringList());
            std::stop_source source;
            int left = steps;
            const Progress progress{source.get_token(),
                                    [&](double) { std::ignore = left-- == 0 && source.request_stop(); }};
            isDone = saveModel(*sample_, at("m.onnx"), {.storage = Storage::External}, progress).has_value();
        }
        QVERIFY(steps > 10);
    }
};

QTEST_APPLESS_MAIN(SaveTest)
#include "save_test.moc"
