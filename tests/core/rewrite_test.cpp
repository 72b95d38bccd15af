#include <QTest>

#include "core/base/text.h"
#include "core/model/address.h"
#include "core/rewrite/rewire.h"
#include "core/rewrite/rewriter.h"
#include "core/rewrite/splice.h"
#include "core/rewrite/unused.h"
#include "tests/support/models.h"

using namespace scalpel;
using namespace scalpel::test;

namespace {

const Progress kNoProgress;

// "t=Relu(x) y=Neg(t)", with subgraphs in braces.
std::string listing(const Graph& graph) {
    StringList parts;
    for (const NodePtr& node : graph.nodes) {
        std::string text =
            formatted("{}={}({})", join(node->outputs, ","), node->op, join(node->inputs, ","));
        for (const Attribute& attribute : node->attributes) {
            if (attribute.graph) text += "{" + listing(*attribute.graph) + "}";
        }
        parts.push_back(text);
    }
    return join(parts, " ");
}

QString listing(Draft& draft) {
    draft.commit();
    return QString::fromStdString(listing(*draft.index().model()->graph));
}

ValueRef tensor(const Draft& draft, std::string_view address) {
    return requireValue(draft.index(), address);
}

NodeRef maker(const Draft& draft, std::string_view address) {
    return draft.index().value(tensor(draft, address)).producer;
}

QString rewritten(const QString& model, const std::function<bool(Rewriter&)>& rule) {
    const SnapshotPtr snapshot = parse(model);
    Draft draft(snapshot, kNoProgress);
    Rewriter(draft, snapshot->shapes()).sweep(rule);
    draft.commit();
    removeUnused(draft);
    return listing(draft);
}

// What `name` stands for in each match that ends in the last node.
QString bindings(const Pattern& pattern, const QString& body, std::string_view name) {
    const SnapshotPtr snapshot = parse(
        "g (float[4] p, float[4] q, float16[4] h) => (float[4] out) <float two = {2}, float[2] twos = {2, 2},"
        " float three = {3}, float16 tenth = {11878}> {" +
        body + "}");
    QStringList found;
    const auto note = [&](const PatternMatch& match) {
        found << QString::fromStdString(match.name(name));
        return false;
    };
    const ModelIndex& index = snapshot->index();
    pattern.match(index, index.scope(kMainScope).nodes.back(), [](NodeRef) { return true; }, note);
    return found.join(' ');
}

constexpr const char* kBranching = R"(g (float[4] x, bool c) => (float[4] t, float[4] y) {
    t = Relu(x)
    y = If(c) <then_branch = a () => (float[4] u) { u = Neg(t) },
               else_branch = b () => (float[4] u) <float[4] w = {1, 2, 3, 4}> { u = Add(t, w) }> })";

}  // namespace

class RewriteTest : public QObject {
    Q_OBJECT

private slots:
    void aDraftChangesNothingUntilItIsCommitted() {
        const SnapshotPtr before = parse(kBranching);
        Draft draft(before, kNoProgress);
        QVERIFY(!draft.commit());
        draft.node(maker(draft, "u@y.then_branch")).op = "Abs";
        QCOMPARE(draft.snapshot(), before);
        QCOMPARE(listing(draft), "t=Relu(x) y=If(c){u=Abs(t)}{u=Add(t,w)}");
        QCOMPARE(listing(*before->model()->graph), "t=Relu(x) y=If(c){u=Neg(t)}{u=Add(t,w)}");
        QCOMPARE(draft.index().model()->graph->nodes[0], before->model()->graph->nodes[0]);
    }

    void freshNamesAvoidEveryGraph() {
        Draft draft(parse(kBranching), kNoProgress);
        const StringList names = {draft.freshName("u_2"), draft.freshName("u"), draft.freshName("u"),
                                  draft.freshName("v")};
        QCOMPARE(join(names, " "), "u_2 u_1 u_3 v");
    }

    void axesTakeTheFormOfTheOpset_data() {
        QTest::addColumn<int>("opset");
        QTest::addColumn<QString>("op");
        QTest::addColumn<bool>("isInput");
        QTest::newRow("Squeeze 12") << 12 << "Squeeze" << false;
        QTest::newRow("Squeeze 13") << 13 << "Squeeze" << true;
        QTest::newRow("ReduceMean 17") << 17 << "ReduceMean" << false;
        QTest::newRow("ReduceMean 18") << 18 << "ReduceMean" << true;
    }
    void axesTakeTheFormOfTheOpset() {
        QFETCH(int, opset);
        QFETCH(QString, op);
        QFETCH(bool, isInput);
        const QString header = QString(R"(<ir_version: 8, opset_import: ["" : %1]>)").arg(opset);
        Draft draft(parse(header + "g (float[1,4] x) => (float[1,4] y) { y = Relu(x) }"), kNoProgress);
        Node node{op.toStdString(), {"x"}};
        Builder(draft, startOf(kMainScope), {"x"}).setIntegers(node, "axes", {0});
        QCOMPARE(join(node.inputs, ","), isInput ? "x,x_axes" : "x");
        QCOMPARE(node.attribute("axes") == nullptr, isInput);
    }

    void constantsTakeTheFormOfTheirGraph() {
        Draft draft(parse(R"(<ir_version: 3, opset_import: ["" : 8]>)" + QString(kBranching)), kNoProgress);
        Builder(draft, startOf(kMainScope), {"main"}).int64s({1});
        Builder::forOperandsOf(draft, maker(draft, "u@y.then_branch")).int64s({1}, "axes");
        QCOMPARE(listing(draft), "t=Relu(x) y=If(c){u_axes=Constant() u=Neg(t)}{u=Add(t,w)}");
        const Value& added = draft.index().value(tensor(draft, "main_constant"));
        QVERIFY(added.initializer && added.input);
    }

    void aFunctionGetsConstantNodesAndTheStandardOpset() {
        Draft draft(parse(R"(<ir_version: 8, opset_import: ["" : 15, "l" : 1]>
            g (float[4] x) => (float[4] y) { y = l.F(x) }
            <domain: "l", opset_import: ["l" : 1]> F (in) => (out) { out = l.G(in) })"),
                    kNoProgress);
        Builder::forOperandsOf(draft, maker(draft, "out")).int64s({1});
        draft.commit();
        const Function& function = draft.index().model()->functions.front();
        QCOMPARE(listing(*function.body), "out_constant=Constant() out=G(in)");
        QCOMPARE(opsetVersion(function.opsets, ""), 15);
    }

    void anOutputKeepsItsName() {
        Draft joined(parse(kBranching), kNoProgress);
        joined.remove(maker(joined, "t"));
        rewireAll(joined, tensor(joined, "t"), tensor(joined, "x"));
        QCOMPARE(listing(joined), "t=Identity(x) y=If(c){u=Neg(x)}{u=Add(x,w)}");

        Draft opened(parse(kBranching), kNoProgress);
        const Gap gap = openGapAfterProducer(opened, tensor(opened, "t"), "early");
        Builder(opened, afterDefinition(opened.index(), tensor(opened, "t")))
            .op("Abs", {gap.source}, {}, gap.result);
        QCOMPARE(listing(opened), "early=Relu(x) t=Abs(early) y=If(c){u=Neg(t)}{u=Add(t,w)}");
    }

    void aReaderMustSeeItsNewTensor() {
        Draft draft(parse(kBranching), kNoProgress);
        const auto result = attempt([&] { rewireAll(draft, tensor(draft, "t"), tensor(draft, "w")); });
        QVERIFY(!result && result.error().message.contains("cannot be read in the then_branch"));
    }

    void anHeirKeepsWhatChangedInItsSubgraphs() {
        Draft draft(parse(kBranching), kNoProgress);
        draft.node(maker(draft, "u@y.then_branch")).op = "Abs";
        const NodeRef old = maker(draft, "y");
        Node heir = *draft.index().node(old).node;
        heir.inputs = {"n"};
        heir.outputs = {"z"};
        const Fragment unordered{
            {Node{"Neg", {"z"}, {"y"}}, Node{"Exp", {"x"}, {"idle"}}, heir, Node{"Not", {"c"}, {"n"}}}};
        splice(draft, std::array{old}, partsNeededFor(unordered, {"y"}));
        QCOMPARE(listing(draft), "t=Relu(x) n=Not(c) z=If(n){u=Abs(t)}{u=Add(t,w)} y=Neg(z)");
    }

    void aBranchTakesThePlaceOfItsIf() {
        Draft draft(parse(kBranching), kNoProgress);
        inlineBranches(draft, std::array{findScope(draft.index(), "y.else_branch")});
        QCOMPARE(listing(draft), "t=Relu(x) y=Add(t,w)");
        QVERIFY(draft.index().constant(tensor(draft, "w")));
    }

    void matches_data() {
        QTest::addColumn<QString>("pattern");
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("x");
        const QString swish = "(x) => (y) { s = Sigmoid(x) y = Mul(x, s) }";
        QTest::newRow("as written") << swish << "a = Sigmoid(p) out = Mul(p, a)" << "p";
        QTest::newRow("commuted") << swish << "a = Sigmoid(p) out = Mul(a, p)" << "p";
        QTest::newRow("two tensors for one") << swish << "a = Sigmoid(p) out = Mul(q, a)" << "";
        QTest::newRow("shared inner value") << swish << "a = Sigmoid(p) b = Neg(a) out = Mul(p, a)" << "";
        QTest::newRow("two readers") << "(x) => (a, b) { a = Neg(x) b = Abs(x) }"
                                     << "n = Neg(q) m = Neg(p) out = Abs(p)" << "p";
        QTest::newRow("one node for two")
            << "(x) => (a, b) { a = Abs(x) b = Abs(x) }" << "out = Abs(p)" << "";
        QTest::newRow("both orders") << "(x, z) => (y) { y = Add(x, z) }" << "out = Add(p, q)" << "p q";
        QTest::newRow("one order") << "(x, z) => (y) { y = Sub(x, z) }" << "out = Sub(p, q)" << "p";
        QTest::newRow("inner value as an input")
            << "(x, z) => (y) { n = Neg(x) y = Add(n, z) }" << "a = Neg(p) out = Add(a, a)" << "";
        const QString doubled = "(x) => (y) <float k = {2}> { y = Mul(x, k) }";
        QTest::newRow("constant") << doubled << "out = Mul(two, p)" << "p";
        QTest::newRow("Constant node") << doubled << "c = Constant<value_int = 2>() out = Mul(p, c)" << "p";
        QTest::newRow("another value") << doubled << "out = Mul(p, three)" << "";
        QTest::newRow("more values") << doubled << "out = Mul(p, twos)" << "";
        QTest::newRow("rounded") << "(x) => (y) <double k = {0.1}> { y = Mul(x, k) }"
                                 << "out = Mul(h, tenth)" << "h";
        const QString softmax = "(x) => (y) { y = Softmax(x) }";
        QTest::newRow("default spelled out") << softmax << "out = Softmax<axis = -1>(p)" << "p";
        QTest::newRow("other attribute") << softmax << "out = Softmax<axis = 0>(p)" << "";
        QTest::newRow("default left out")
            << "(x) => (y) { y = Softmax<axis = -1>(x) }" << "out = Softmax(p)" << "p";
        const QString twice = "(x) => (y) { s = Softmax<axis: int = @a>(x) y = Softmax<axis: int = @a>(s) }";
        QTest::newRow("one attribute")
            << twice << "a = Softmax<axis = 0>(p) out = Softmax<axis = 0>(a)" << "p";
        QTest::newRow("two attributes") << twice << "a = Softmax<axis = 0>(p) out = Softmax(a)" << "";
        QTest::newRow("further input") << "(x) => (y) { y = Clip(x) }" << "out = Clip(p, two)" << "";
        const QString gate = "(x) => (y) { a, b = Split(x) s = Sigmoid(b) y = Mul(a, s) }";
        QTest::newRow("two results") << gate << "l, r = Split(p) s = Sigmoid(r) out = Mul(s, l)" << "p";
        QTest::newRow("swapped results") << gate << "l, r = Split(p) s = Sigmoid(l) out = Mul(s, r)" << "";
        QTest::newRow("three results") << gate << "l, r, m = Split(p) s = Sigmoid(r) out = Mul(s, l)" << "";
        QTest::newRow("results of two nodes")
            << gate << "l, a = Split(p) b, r = Split(p) s = Sigmoid(r) out = Mul(s, l)" << "";
    }
    void matches() {
        QFETCH(QString, pattern);
        QFETCH(QString, body);
        QFETCH(QString, x);
        QCOMPARE(bindings(Pattern(pattern.toStdString()), body, "x"), x);
    }

    void optionsWidenAMatch() {
        const Pattern pattern("(x) => (y) { s = Softmax(x) y = Clip(s) }",
                              {.sharesInnerValues = true, .isLoose = true});
        QCOMPARE(bindings(pattern, "a = Softmax<axis = 0>(p) b = Neg(a) out = Clip(a, two)", "x"), "p");
    }

    void aBadPatternIsRefused_data() {
        QTest::addColumn<QString>("pattern");
        QTest::addColumn<QString>("complaint");
        QTest::newRow("syntax") << "(x) => (y) { y = Neg(x }" << "cannot be read";
        QTest::newRow("apart") << "(x, z) => (a, b) { a = Neg(x) b = Abs(z) }" << "hang together";
        QTest::newRow("stray node") << "(x) => (b) { a = Neg(x) b = Abs(x) }" << "lead to an output";
        QTest::newRow("undefined") << "(x) => (y) { y = Add(x, z) }" << "makes 'z'";
    }
    void aBadPatternIsRefused() {
        QFETCH(QString, pattern);
        QFETCH(QString, complaint);
        const auto made = attempt([&] { const Pattern parsed(pattern.toStdString()); });
        QVERIFY(!made);
        QVERIFY2(made.error().message.contains(complaint.toStdString()), made.error().message.c_str());
    }

    void aRuleReplacesSeveralResults() {
        const auto sinkNeg = [](Rewriter& at) {
            static const Pattern kPattern("(x) => (a, b) { n = Neg(x) a, b = Split(n) }");
            return at.match(kPattern, [&](const PatternMatch& found) {
                Builder builder = at.builder();
                const StringList halves = builder.opWithResults(
                    "Split", {found.name("x")}, {}, {builder.freshName("left"), builder.freshName("right")});
                return at.replaceResultsBy({builder.op("Neg", {halves[0]}), builder.op("Neg", {halves[1]})});
            });
        };
        QCOMPARE(
            rewritten("g (float[4] x) => (float[2] l, float[2] y) { n = Neg(x) l, r = Split(n) y = Abs(r) }",
                      sinkNeg),
            "l_left,l_right=Split(x) l=Neg(l_left) r=Neg(l_right) y=Abs(r)");
    }

    void resultsMayBeOldTensorsOrTheSameOne() {
        const QString model = "g (float[4] x) => (float[2] l, float[2] r) { l, r = Split(x) }";
        QCOMPARE(rewritten(model, [](Rewriter& at) { return at.replaceResultsBy({"x", "x"}); }),
                 "l=Identity(x) r=Identity(x)");
        const auto byOne = [](Rewriter& at) {
            const std::string made = at.builder().op("Abs", {"x"});
            return at.replaceResultsBy({made, made});
        };
        QCOMPARE(rewritten(model, byOne), "l=Abs(x) r=Identity(l)");
        QCOMPARE(rewritten(model, [](Rewriter& at) { return at.replaceResultsBy({"x"}); }), "l,r=Split(x)");
    }

    void aRuleThatGivesUpLeavesNoTrace() {
        const SnapshotPtr snapshot = parse(kBranching);
        Draft draft(snapshot, kNoProgress);
        const auto givesUp = [](Rewriter& at) {
            at.builder().int64s({1});
            return false;
        };
        QCOMPARE(Rewriter(draft, snapshot->shapes()).sweep(givesUp), 0);
        QVERIFY(!draft.commit());
    }

    void aMatchStaysInOneGraph() {
        const auto dropRelu = [](Rewriter& at) {
            static const Pattern kPattern("(x) => (y) { t = Relu(x) y = Neg(t) }",
                                          {.sharesInnerValues = true});
            return at.match(kPattern,
                            [&](const PatternMatch& found) { return at.replaceBy(found.value("x")); });
        };
        QCOMPARE(rewritten(kBranching, dropRelu), "t=Relu(x) y=If(c){u=Neg(t)}{u=Add(t,w)}");
    }
};

QTEST_GUILESS_MAIN(RewriteTest)
#include "rewrite_test.moc"
