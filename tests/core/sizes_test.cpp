#include <QTest>

#include "core/model/address.h"
#include "tests/support/models.h"

using namespace scalpel;
using namespace scalpel::test;

namespace {

SnapshotPtr withBody(const QString& body, const QString& functions = {}) {
    return parse(R"(<ir_version: 9, opset_import: ["" : 20, "l" : 1]>
        g (int64 n, int64 m, int64[2] v, float f, float[4] fs, float[N,3] x, uint8 small, bool c) => (float[] y)
        <int64 zero = {0}, int64 one = {1}, int64 minus = {-1}, int64 cap = {12}, int64 most = {9223372036854775807},
         int64[1] ax = {0}, float fzero = {0}, float fone = {1}, float[2] onoff = {0, 1}> {)" +
                 body + "}" + functions);
}

// Those that no Min can bound end in "!".
QString listed(const SnapshotPtr& snapshot) {
    QStringList names;
    for (const UnboundedSize& size : snapshot->sizes().unbounded) {
        names << QString::fromStdString(addressOf(snapshot->index(), size.tensor)) +
                     (size.canBound ? "" : "!");
    }
    return names.join(' ');
}

}  // namespace

class SizesTest : public QObject {
    Q_OBJECT

private slots:
    void lists_data() {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("unbounded");
        const QString range = " y = Range(zero, t, one)";
        QTest::newRow("one-hot depth") << "y = OneHot(v, n, onoff)" << "n";
        QTest::newRow("resize scales") << "y = Resize(x, , fs)" << "fs";
        QTest::newRow("resize sizes") << "y = Resize(x, , , v)" << "v";
        QTest::newRow("window") << "y = HannWindow(n)" << "n";
        QTest::newRow("crop and pad") << "y = CenterCropPad(x, v)" << "v";
        QTest::newRow("reshape is limited by its data") << "y = Reshape(x, v)" << "";
        QTest::newRow("run-time step") << "y = Range(fzero, fone, f)" << "f!";
        QTest::newRow("run-time start") << "y = Range(n, cap, one)" << "n!";
        QTest::newRow("counting down") << "y = Range(n, zero, minus)" << "n";
        QTest::newRow("fixed length") << "t = Add(n, cap) y = Range(n, t, one)" << "";
        QTest::newRow("remainder") << "t = Mod(n, cap)" + range << "";
        QTest::newRow("type's maximum is no cap") << "t = Clip(n, zero, most)" + range << "t";
        QTest::newRow("max is no cap") << "t = Max(n, cap)" + range << "t";
        QTest::newRow("floor survives neg") << "a = Max(n, minus) t = Neg(a)" + range << "";
        QTest::newRow("cap does not survive abs") << "a = Min(n, cap) t = Abs(a)" + range << "t";
        QTest::newRow("cap does not survive sub") << "a = Min(n, cap) t = Sub(one, a)" + range << "t";
        QTest::newRow("cap does not survive a square") << "a = Min(n, cap) t = Mul(a, a)" + range << "t";
        QTest::newRow("min with a dimension") << "d = Size(x) t = Min(n, d)" + range << "";
        QTest::newRow("count of a mask")
            << "b = Greater(x, fzero) i = Cast<to=7>(b) t = ReduceSum<keepdims=0>(i)" + range << "";
        QTest::newRow("sigmoid") << "s = Sigmoid(f) t = Cast<to=7>(s)" + range << "";
        QTest::newRow("dividing by data")
            << "s = Sigmoid(f) r = Div(fone, s) t = Cast<to=7>(r)" + range << "t";
        QTest::newRow("a byte") << "t = Cast<to=7>(small)" + range << "";
        QTest::newRow("random") << "r = RandomNormalLike(fone) t = Cast<to=7>(r)" + range << "t";
        QTest::newRow("unknown operator") << "t = l.Mystery(n)" + range << "t";
        QTest::newRow("the fixed element of a vector")
            << "a = Unsqueeze(n, ax) s = Shape(x) both = Concat<axis=0>(a, s) t = Gather(both, one)" + range
            << "";
        QTest::newRow("one branch is open") << "t = If(c) <then_branch = p () => (r) { r = Identity(n) }, "
                                               "else_branch = q () => (r) { r = Identity(cap) }>" +
                                                   range
                                            << "t";
        QTest::newRow("stacking loop")
            << "y = Loop(n, ) <body = b (i, k) => (d, r) { d = Identity(k) r = Neg(f) }>" << "n";
        QTest::newRow("loop that keeps its size")
            << "y = Loop(n, , f) <body = b (i, k, h) => (d, r) { d = Identity(k) r = Neg(h) }>" << "";
        QTest::newRow("counter of a short loop")
            << "t = Loop(cap, , zero) <body = b (i, k, h) => (d, r) { d = Identity(k) r = Add(h, one) }>" +
                   range
            << "";
        QTest::newRow("counter of an open loop")
            << "t = Loop(n, , zero) <body = b (i, k, h) => (d, r) { d = Identity(k) r = Add(h, one) }>" +
                   range
            << "t";
        QTest::newRow("data reaches the size in the second round")
            << "y = Loop(cap, , one) <body = b (i, k, h) => (d, r) { d = Identity(k) z = Range(zero, h, one) "
               "r = Identity(m) }>"
            << "h@y.body";
        QTest::newRow("while loop")
            << "y = Loop(\"\", c) <body = b (i, k) => (d, r) { d = Less(i, n) r = Neg(f) }>" << "d@y.body!";
    }

    void lists() {
        QFETCH(QString, body);
        QTEST(listed(withBody(body)), "unbounded");
    }

    void followsCallsOneByOne() {
        const QString functions = R"(
            <domain: "l", opset_import: ["" : 20]> Same (a) => (b) { b = Identity(a) }
            <domain: "l", opset_import: ["" : 20]> Count (a, z, o) => (b) { b = Range(z, a, o) })";
        QCOMPARE(listed(withBody("u = l.Same(n) t = l.Same(cap) y = Range(zero, t, one)", functions)), "");
        const SnapshotPtr open = withBody("u = l.Count(cap, zero, one) y = l.Count(n, zero, one)", functions);
        QCOMPARE(listed(open), "a@l.Count");
        QCOMPARE(listed(edited(open, {"bound", {{"bounds", {"9"}}}})), "");
    }

    void reportsThePathOfTheOpenElement() {
        const SnapshotPtr snapshot =
            withBody(R"(a = Unsqueeze(n, ax) b = Unsqueeze(m, ax) both = Concat<axis=0>(a, b)
                                                 t = Gather(both, one) y = Range(zero, t, one))");
        QStringList path;
        for (const ValueRef step : snapshot->sizes().unbounded.at(0).path)
            path << QString::fromStdString(addressOf(snapshot->index(), step));
        QCOMPARE(path.join(' '), "m b both t");
    }
};

QTEST_APPLESS_MAIN(SizesTest)
#include "sizes_test.moc"
