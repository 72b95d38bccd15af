#include "core/layout/layout.h"

#include <random>

#include <QTest>

#include "tests/support/models.h"

using namespace scalpel;
using namespace scalpel::layout;

namespace {

// Box i has net i. `sourcesOf` gives the boxes that each box reads.
Problem makeProblem(int count, const std::function<std::vector<int>(int)>& sourcesOf) {
    Problem problem;
    for (int box = 0; box < count; ++box) {
        const double width = 56 + 8 * (box * 7 % 13);
        const double height = 24 + 16 * (box % 3);
        problem.boxes.push_back({width, height, width - 20, height});
        problem.nets.push_back({box, 0, 90});
        for (const int source : sourcesOf(box)) problem.links.push_back({source, box});
    }
    return problem;
}

Problem namedProblem(const QString& name) {
    using Boxes = std::vector<int>;
    std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed)
    const auto before = [&](int box, int reach) {
        return std::max(0, box - 1 - static_cast<int>(random() % reach));
    };
    if (name == "tangle")
        return makeProblem(
            900, [&](int box) { return box == 0 ? Boxes() : Boxes{before(box, 4), before(box, 30)}; });
    if (name == "mask for every layer")
        return makeProblem(1500, [](int box) {
            return box == 0 ? Boxes() : box % 25 != 0 ? Boxes{box - 1} : Boxes{box - 1, 0};
        });
    if (name == "all edges long")
        return makeProblem(400, [](int box) { return box == 0 ? Boxes() : Boxes{box - 1, 0}; });
    if (name == "parallel branches")
        return makeProblem(3001,
                           [](int box) { return box == 0 ? Boxes() : Boxes{box % 2 == 1 ? 0 : box - 1}; });
    if (name == "islands")
        return makeProblem(
            300, [](int box) { return box % (box / 40 + 2) == 0 ? Boxes() : Boxes{box - 1, box - 1}; });
    return makeProblem(40, [](int box) { return Boxes{(box + 39) % 40}; });
}

void verifyRules(const Problem& problem, const Geometry& geometry) {
    std::vector<Rect> solids = geometry.boxes;
    for (const Tag& tag : geometry.tags) solids.push_back(tag.rect);
    std::multimap<double, Rect> byTop;
    for (const Rect& rect : solids) byTop.emplace(rect.y, rect.grown(-0.01));
    const auto touching = [&](const Rect& area) {
        return std::count_if(byTop.lower_bound(area.y - 60), byTop.upper_bound(area.bottom()),
                             [&](const auto& entry) { return entry.second.touches(area); });
    };
    for (const Rect& rect : solids) {
        QCOMPARE(touching(rect), 1);
        QVERIFY(geometry.bounds.contains({rect.x, rect.y}) &&
                geometry.bounds.contains({rect.right(), rect.bottom()}));
    }
    size_t arrows = 0;
    for (const Segment& segment : geometry.segments) {
        QVERIFY(segment.to.y >= segment.from.y);
        QCOMPARE(touching(segment.bounds()), 0);
        if (segment.link < 0) continue;
        ++arrows;
        QVERIFY(geometry.boxes[problem.links[segment.link].box].contains(segment.to));
        const Segment* first = &segment;
        for (; first->previous >= 0; first = &geometry.segments[first->previous]) {
            QCOMPARE(geometry.segments[first->previous].to.x, first->from.x);
            QCOMPARE(geometry.segments[first->previous].to.y, first->from.y);
        }
        QVERIFY(geometry.isTagged[segment.link] || geometry.boxes[segment.net].contains(first->from));
    }
    QCOMPARE(arrows, problem.links.size());
    QVERIFY(10 * std::ranges::count(geometry.isTagged, true) < std::ssize(problem.links));
}

}  // namespace

class LayoutTest : public QObject {
    Q_OBJECT

private slots:
    void keepsItsRules_data() {
        QTest::addColumn<QString>("name");
        for (const char* name :
             {"tangle", "mask for every layer", "all edges long", "parallel branches", "islands", "cycle"})
            QTest::newRow(name) << name;
    }

    void keepsItsRules() {
        QFETCH(QString, name);
        const Problem problem = namedProblem(name);
        const Geometry geometry = Engine(test::workers()).arrange(problem, {});
        QCOMPARE(geometry.warning, "");
        verifyRules(problem, geometry);
    }

    void aChainIsStraightAcrossSeams() {
        const Problem problem =
            makeProblem(1000, [](int box) { return box == 0 ? std::vector<int>() : std::vector{box - 1}; });
        const Geometry geometry = Engine(test::workers()).arrange(problem, {});
        for (const Rect& box : geometry.boxes) QCOMPARE(box.centre().x, geometry.boxes[0].centre().x);
    }

    void goesOnWhenTheWorkerDies() {
        Workers dying("/bin/false");
        const Problem problem = namedProblem("tangle");
        const Geometry geometry = Engine(dying).arrange(problem, {});
        QVERIFY(geometry.warning.contains("exit status 1"));
        verifyRules(problem, geometry);
    }

    void canBeCancelled() {
        std::stop_source source;
        const Progress progress{source.get_token(), [&](double) { source.request_stop(); }};
        const auto result =
            attempt([&] { return Engine(test::workers()).arrange(namedProblem("tangle"), progress); });
        QCOMPARE(result.error().kind, ErrorKind::Cancelled);
    }
};

QTEST_APPLESS_MAIN(LayoutTest)
#include "layout_test.moc"
