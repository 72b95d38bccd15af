#include "core/runtime/session.h"

#include <fstream>

#include <QTemporaryDir>
#include <QTest>

#include "core/io/load.h"
#include "core/model/address.h"
#include "core/proof/run_record.h"
#include "tests/support/models.h"

using namespace scalpel;
using namespace scalpel::test;

namespace {

using Numbers = std::vector<Number>;

const Progress kNoProgress;

Data feedOf(const Numbers& x, ElementType element = ElementType::Float) {
    return {{"x", {makeTensor(element, {std::ssize(x)}, x)}}};
}

Numbers firstOf(const Data& outputs) {
    return readNumbers(*outputs.at(0).tensor(), 16).value();
}

// Picks from ten million floats, each of which is its position.
Model lookUpTable() {
    std::vector<float> values(10'000'000);
    for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i);
    const std::string bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
    Model model = *parse("g (int64[N] x) => (float[N] y) { y = Gather(table, x) }")->model();
    auto graph = std::make_shared<Graph>(*model.graph);
    graph->initializers = {withData({"table"}, ElementType::Float, {std::ssize(values)}, ownedBlob(bytes))};
    model.graph = graph;
    return model;
}

}  // namespace

class SessionTest : public QObject {
    Q_OBJECT

private slots:
    void runsManyFeedsAndSurvivesABadOne() {
        Session session(*parse("g (float[2] x) => (float[2] y) { y = Neg(x) }")->model(), {}, workers(),
                        kNoProgress);
        QVERIFY(firstOf(session.run(feedOf({1, 2}), kNoProgress)) == Numbers({-1, -2}));
        QVERIFY(session.observe(feedOf({1, 2, 3}), kNoProgress).failure.contains("invalid dimensions"));
        QVERIFY(firstOf(session.run(feedOf({3, 4}), kNoProgress)) == Numbers({-3, -4}));
    }

    void twoSessionsKeepTheirOwnModels() {
        Session first(*parse("g (float[1] x) => (float[1] y) { y = Neg(x) }")->model(), {}, workers(),
                      kNoProgress);
        Session second(*parse("g (float[1] x) => (float[1] y) { y = Add(x, x) }")->model(), {}, workers(),
                       kNoProgress);
        QVERIFY(firstOf(first.run(feedOf({3}), kNoProgress)) == Numbers{-3});
        QVERIFY(firstOf(second.run(feedOf({3}), kNoProgress)) == Numbers{6});
    }

    void theProfileShowsWhatTheOptimiserLeft() {
        const ModelPtr model =
            parse("g (float[1] x) => (float[1] y) { t = Identity(x) y = Neg(t) }")->model();
        const auto profileAt = [&](SessionOptions::Optimisation level) {
            Session session(*model, {.optimisation = level, .profiles = true}, workers(), kNoProgress);
            session.run(feedOf({1}), kNoProgress);
            return session.takeProfile(kNoProgress);
        };
        QVERIFY(profileAt(SessionOptions::Optimisation::None).contains("Identity"));
        const std::string optimised = profileAt(SessionOptions::Optimisation::Basic);
        QVERIFY(optimised.contains("Neg") && !optimised.contains("Identity"));
        Session plain(*model, {}, workers(), kNoProgress);
        QVERIFY(!attempt([&] { return plain.takeProfile(kNoProgress); }));
    }

    void aLibraryBringsItsOperators() {
        const ModelPtr model = parse(R"(<ir_version: 8, opset_import: ["" : 17, "test" : 1]>
            g (float[2] x) => (float[2] y) { y = test.Twice(x) })")
                                   ->model();
        const auto runWith = [&](const SessionOptions& options) {
            return attempt([&] {
                return firstOf(
                    Session(*model, options, workers(), kNoProgress).run(feedOf({1, 2}), kNoProgress));
            });
        };
        QVERIFY(orThrow(runWith({.libraries = {SCALPEL_CUSTOM_OPERATOR}})) == Numbers({2, 4}));
        QVERIFY(runWith({}).error().message.contains("Twice"));
        QVERIFY(runWith({.libraries = {"absent.so"}}).error().message.contains("absent.so"));
        QVERIFY(runWith({.provider = {"Abacus"}}).error().message.contains("provider"));
    }

    void largeWeightsAreReadFromTheirFile() {
        const QTemporaryDir folder;
        const Path path = folder.filePath("modèle..v2.onnx").toStdString();
        const Data feed = feedOf({7, 9'999'999}, ElementType::Int64);
        const Model inMemory = lookUpTable();
        QVERIFY(firstOf(runModel(inMemory, {&feed, 1}, workers(), kNoProgress)[0]) ==
                Numbers({7, 9'999'999}));

        writeWholeFile(path, bytesOf(inMemory));
        std::filesystem::create_hard_link(path, path.string() + ".link");
        const ModelPtr model = orThrow(loadModel(path)).model;
        // There is no room for a copy.
        qputenv("TMPDIR", folder.filePath("absent").toLocal8Bit());
        const auto restore = qScopeGuard([] { qunsetenv("TMPDIR"); });
        Session session(*model, {}, workers(), kNoProgress);
        QVERIFY(firstOf(session.run(feed, kNoProgress)) == Numbers({7, 9'999'999}));

        std::ofstream(path, std::ios::app) << "more";
        const auto late = attempt([&] { return session.run(feed, kNoProgress); });
        QVERIFY(!late && late.error().message.contains("changed by another program"));
    }

    void weightsOutliveTheNameOfTheirFile() {
        const QTemporaryDir folder;
        const Path path = folder.filePath("model.onnx").toStdString();
        const Data feed = feedOf({7}, ElementType::Int64);
        const std::string bytes = bytesOf(lookUpTable());
        writeWholeFile(path, bytes);
        const ModelPtr model = orThrow(loadModel(path)).model;
        Session earlier(*model, {}, workers(), kNoProgress);
        writeWholeFile(path, std::string(bytes.size(), '\0'));
        Session later(*model, {}, workers(), kNoProgress);
        QVERIFY(firstOf(earlier.run(feed, kNoProgress)) == Numbers{7});
        QVERIFY(firstOf(later.run(feed, kNoProgress)) == Numbers{7});
    }

    void eachRecordedRunStandsAlone() {
        const SnapshotPtr snapshot = parse("g (float[1] x) => (float[1] y) { t = Neg(x) y = Abs(t) }");
        const ValueRef inner = requireValue(snapshot->index(), "t");
        Recorder recorder(snapshot, {.forValues = {inner}}, kNoProgress);
        const RunRecord first = recorder.run(feedOf({5}));
        const RunRecord second = recorder.run(feedOf({2}));
        QVERIFY(readNumbers(*first.seen.at(inner).values, 1) == Numbers{-5});
        QVERIFY(readNumbers(*second.seen.at(inner).values, 1) == Numbers{-2});
        QCOMPARE(second.seen.at(inner).visits, 1);
        QVERIFY(second.seen.at(inner).statistics.minimum == -2);
    }

    void aRecorderDrawsTheSameNumbersEachTime() {
        Recorder recorder(parse("g (float[4] x) => (float[4] y) { y = RandomNormalLike(x) }"), {},
                          kNoProgress);
        const Data feed = feedOf({1, 2, 3, 4});
        const Numbers drawn = firstOf(recorder.run(feed).outputs);
        QVERIFY(firstOf(recorder.run(feed).outputs) == drawn);
    }
};

QTEST_GUILESS_MAIN(SessionTest)
#include "session_test.moc"
