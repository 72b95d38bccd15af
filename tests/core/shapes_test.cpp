#include <QTest>

#include "core/model/address.h"
#include "tests/support/models.h"

using namespace scalpel;
using namespace scalpel::test;

class ShapesTest : public QObject {
    Q_OBJECT

private slots:
    void infers_data() {
        QTest::addColumn<QString>("model");
        QTest::addColumn<QString>("type");  // Of the tensor t.
        QTest::newRow("concat")
            << "g (float[B,P,8] a, float[B,S,8] b) => (float[] y) { t = Concat<axis=1>(a, b) y = Neg(t) }"
            << "float32[B,P+S,8]";
        QTest::newRow("computed reshape")
            << R"(g (float[B,S,64] x) => (float[] y) <int64[2] tail = {-1, 16}> {
            s = Shape<end=2>(x) target = Concat<axis=0>(s, tail) t = Reshape(x, target) y = Neg(t) })"
            << "float32[B,S,4,16]";
        QTest::newRow("expand with -1")
            << R"(g (float[B,1] x) => (float[] y) <int64[1] m = {-1}, int64[1] one = {1}, int64[1] k = {5}> {
            s = Shape<end=1>(x) wanted = Concat<axis=0>(s, k) e = Equal(wanted, m) target = Where(e, one, wanted) t = Expand(x, target) y = Neg(t) })"
            << "float32[B,5]";
        QTest::newRow("strided convolution") << "g (float[1,3,H,W] x, float[8,3,3,3] w) => (float[] y) { t = "
                                                "Conv<strides=[2,2], pads=[1,1,1,1]>(x, w) y = Neg(t) }"
                                             << "float32[1,8,(H+1)//2,(W+1)//2]";
        QTest::newRow("a name where an earlier node has a number")
            << "g (float[N,1] a, float[N,M] b) => (float[] y) { y = Relu(a) t = Relu(b) }" << "float32[N,M]";
        QTest::newRow("a number where an earlier node has a name")
            << "g (float[N,1] a, float[N,M] b) => (float[] y) { y = Relu(b) t = Relu(a) }" << "float32[N,1]";
        QTest::newRow("stale value_info")
            << "g (float[2,3] x) => (float[] y) <float[9,9,9] t> { t = Relu(x) y = Neg(t) }"
            << "float32[2,3]";
        QTest::newRow("unknown operator")
            << "g (float[2] x) => (float[] y) <int32[7] m> { m = Mystery(x) t = Neg(m) y = Relu(x) }"
            << "int32[7]";
        QTest::newRow("unsorted") << "g (float[2] x) => (float[2] y) { y = Neg(t) t = Relu(u) u = Abs(x) }"
                                  << "float32[2]";
        QTest::newRow("shapes that do not fit")
            << "g (float[2] a, float[3] b) => (float[] y) { t = Add(a, b) y = Neg(t) }" << "float32";
        QTest::newRow("placeholder names")
            << "g (float[None,4] a, float[None,4] b) => (float[] y) { t = Concat<axis=0>(a, b) y = Neg(t) }"
            << "float32[?,4]";
        QTest::newRow("branches") << R"(g (bool c, float[2,N] a, float[3,N] b) => (float[] y) {
            t = If(c) <then_branch = p () => (r) { r = Neg(a) }, else_branch = q () => (r) { r = Neg(b) }> y = Neg(t) })"
                                  << "float32[?,N]";
        QTest::newRow("growing loop") << R"(g (int64 n, float[1,4] x) => (float[] y) {
            t = Loop(n, , x) <body = b (i, c, h) => (d, k) { d = Identity(c) k = Concat<axis=0>(h, x) }> y = Neg(t) })"
                                      << "float32[?,4]";
        QTest::newRow("sequence built in a loop") << R"(g (float[N,4] x, int64 n) => (float[] y) {
            count = Shape<end=1>(x) ones = ConstantOfShape<value = int64[1] {1}>(count) rows = SplitToSequence(x, ones) none = SequenceEmpty()
            all = Loop(n, , none) <body = b (i, c, s) => (d, k) { d = Identity(c) row = SequenceAt(rows, i) k = SequenceInsert(s, row) }>
            t = ConcatFromSequence<axis=0, new_axis=1>(all) y = Neg(t) })"
                                                  << "float32[?,1,4]";
        QTest::newRow("stft") << "g (float[1,L,1] x) => (float[] y) <int64 hop = {5}, int64 n = {20}> { t = "
                                 "STFT(x, hop, , n) y = Neg(t) }"
                              << "float32[1,L//5-3,11,2]";
        QTest::newRow("function attribute") << R"(<ir_version: 9, opset_import: ["" : 17, "l" : 1]>
            g (float[2,3] x) => (float[] y) { t = l.Flat<at=0>(x) y = l.Flat<at=1>(x) }
            <domain: "l", opset_import: ["" : 17]> Flat <at> (v) => (r) { r = Flatten<axis: int = @at>(v) })"
                                            << "float32[1,6]";
    }

    void infers() {
        QFETCH(QString, model);
        QTEST(typeOf(parse(model), "t"), "type");
    }

    void aNodeThatCrashesInferenceCostsOnlyItself() {
        Workers dying("/bin/false");
        const Snapshot snapshot(
            parse("g (float[2] x) => (float[2] y) { t = Relu(x) y = Identity(x) }")->model(), dying);
        QVERIFY(snapshot.shapes().problems.at(0).contains("worker process"));
        QCOMPARE(toString(snapshot.shapes().type(requireValue(snapshot.index(), "y"))), "float32[2]");
    }

    void anEditReusesWhatItDidNotTouch() {
        const SnapshotPtr before = parse("g (float[2] x) => (float[2] y) { t = Relu(x) y = Neg(t) }");
        const SnapshotPtr after = edited(before, {"outputs", {{"add", {"t"}}}});
        QCOMPARE(after->shapes().facts[requireValue(after->index(), "y")],
                 before->shapes().facts[requireValue(before->index(), "y")]);
        QCOMPARE(after->model()->graph->nodes, before->model()->graph->nodes);
    }
};

QTEST_APPLESS_MAIN(ShapesTest)
#include "shapes_test.moc"
