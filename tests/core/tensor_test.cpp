#include <cmath>

#include <QTest>

#include "core/io/npy.h"
#include "core/model/statistics.h"
#include "core/model/tensor_coding.h"

using namespace scalpel;
using Numbers = std::vector<Number>;

namespace {

TensorPtr tensorOf(ElementType element, const Numbers& values) {
    return withData({}, element, {std::ssize(values)}, ownedBlob(encodeNumbers(element, values)));
}

}  // namespace

class TensorTest : public QObject {
    Q_OBJECT

private slots:
    void aPartOfATransposedMatrixIsThatOfTheWhole() {
        const TensorPtr turned =
            transposed(makeTensor(ElementType::Int8, {2, 3}, std::vector<Number>{1, 2, 3, 4, 5, 6}));
        QCOMPARE(turned->data->bytes(), std::string("\1\4\2\5\3\6"));
        QCOMPARE(turned->data->bytes(3, 2), std::string("\5\3"));
    }

    void everyRealTypeIsPagedSummarisedAndExported_data() {
        QTest::addColumn<int>("type");
        for (int type = 0; type < std::ssize(allElementTraits()); ++type) {
            const ElementTraits& element = allElementTraits()[type];
            if (element.bits > 0 && element.kind != NumberKind::Complex)
                QTest::newRow(std::string(element.name).c_str()) << type;
        }
    }

    void everyRealTypeIsPagedSummarisedAndExported() {
        QFETCH(const int, type);
        const auto element = static_cast<ElementType>(type);
        const Number low = element == ElementType::Float8E8M0 ? 0.5 : 0;
        const Numbers values = {1, low, low, 1, low, 1, 1};
        const TensorPtr tensor = tensorOf(element, values);
        QVERIFY(NumberReader(*tensor).read(3, 99) == Numbers({1, low, 1, 1}));
        const Statistics statistics = statisticsOf(*tensor);
        QVERIFY(statistics.minimum == low && statistics.maximum == 1);
        QVERIFY(std::abs(statistics.mean - (4 + 3 * low) / 7) < 1e-9);
        QVERIFY(histogramOf(*tensor, statistics, 2) == std::vector<uint64_t>({3, 4}));
        QCOMPARE(convertElements(decodeNpy(encodeNpy(*tensor)), element)->data->bytes(),
                 tensor->data->bytes());
    }

    void smallFloatsRoundAsCastDoes() {
        const auto stored = [](ElementType element, const Numbers& values) {
            return NumberReader(*tensorOf(element, values)).read(0, values.size());
        };
        QVERIFY(stored(ElementType::Float8E4M3FN, {INFINITY, -1e30L, 17, 19}) ==
                Numbers({448, -448, 16, 20}));
        QVERIFY(stored(ElementType::Float8E5M2, {-INFINITY, 1e30L}) == Numbers({-INFINITY, 57344}));
    }

    void nansAreCountedApartAcrossPieces() {
        Numbers values(200'000, 2);
        values[5] = NAN;
        values[100'000] = -INFINITY;
        values.back() = -7;
        const Statistics statistics = statisticsOf(*tensorOf(ElementType::Float, values));
        QCOMPARE(statistics.nans, 1);
        QCOMPARE(statistics.infinities, 1);
        QVERIFY(statistics.minimum == -7 && statistics.maximum == 2);
    }

    void stringsAndComplexNumbersSurviveAFile() {
        const Tensor words{.element = ElementType::String, .dims = {2}, .strings = {"grün", ""}};
        QCOMPARE(decodeNpy(encodeNpy(words))->strings, words.strings);
        const Tensor pair{.element = ElementType::Complex64,
                          .dims = {1},
                          .data = tensorOf(ElementType::Float, {3, -4})->data};
        QVERIFY(NumberReader(*decodeNpy(encodeNpy(pair))).read(0, 9) == Numbers({3, -4}));
    }
};

QTEST_GUILESS_MAIN(TensorTest)
#include "tensor_test.moc"
