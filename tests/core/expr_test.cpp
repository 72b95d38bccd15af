#include "core/analysis/shapes/expr.h"

#include <random>

#include <QTest>

using namespace scalpel;

class ExprTest : public QObject {
    Q_OBJECT

private slots:
    void simplifies() {
        const Expr h = Expr::symbol("h");
        const Expr w = Expr::symbol("w");
        QCOMPARE((w + h).text(), "h+w");
        QCOMPARE(((h + 1) * (h - 1) - h * h).text(), "-1");
        QCOMPARE(floorDivide(h * w * 6, w * 2).text(), "3*h");
        QCOMPARE(floorDivide(h * h * 2 + h - 1, h + 1).text(), "2*h-1");
        QCOMPARE((floorDivide(floorDivide(h - 1, 2), 2) + 1).text(), "(h+3)//4");
        QCOMPARE((h + modulo(7 - modulo(h, 7), 7)).text(), "7*((h+6)//7)");
        QCOMPARE(maximum(minimum(h, 512), h).text(), "h");
        QCOMPARE(minimum(h, w).text(), minimum(w, h).text());
    }

    void keepsOddSymbolsApart() {
        const Expr odd = Expr::symbol("a+b");
        QVERIFY(odd != Expr::symbol("a") + Expr::symbol("b"));
        QCOMPARE(odd.toDim().symbol, "a+b");
        QCOMPARE((odd * 2).toDim().symbol, "2*(a+b)");
        QCOMPARE((Expr::unknownSize("1") + 1).toDim(), Dim());
    }

    void overflowThrows() { QVERIFY_THROWS_EXCEPTION(std::overflow_error, Expr(INT64_MAX) + 1); }

    // Builds each formula twice, over symbols and over numbers, and holds every proof against the numbers.
    void provesOnlyWhatIsTrue() {
        std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
        int proofs = 0;
        for (int round = 0; round < 400; ++round) {
            const int64_t h = 1 + static_cast<int64_t>(random() % 12);
            const int64_t w = 1 + static_cast<int64_t>(random() % 12);
            std::vector<std::pair<Expr, Expr>> pool = {
                {Expr::symbol("h"), h}, {Expr::symbol("w"), w}, {3, 3}, {-2, -2}};
            for (int step = 0; step < 7; ++step) {
                const auto a = pool[random() % pool.size()];
                const auto b = pool[random() % pool.size()];
                const auto combine = [kind = random() % 7, by = 2 + static_cast<int64_t>(random() % 5)](
                                         const Expr& x, const Expr& y) {
                    return std::array{x + y,         x - y,         x * by,
                                      minimum(x, y), maximum(x, y), floorDivide(x, by),
                                      modulo(x, by)}[kind];
                };
                pool.emplace_back(combine(a.first, b.first), combine(a.second, b.second));
            }
            for (const auto& [a, aValue] : pool) {
                for (const auto& [b, bValue] : pool) {
                    if (!isAtLeast(a, b)) continue;
                    ++proofs;
                    QVERIFY2(aValue.number() >= bValue.number(), (a.text() + " >= " + b.text()).c_str());
                }
            }
        }
        QVERIFY(proofs > 10'000);
    }
};

QTEST_APPLESS_MAIN(ExprTest)
#include "expr_test.moc"
