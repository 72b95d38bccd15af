#include <QComboBox>
#include <QListWidget>
#include <QPlainTextEdit>
#include <QTreeWidget>

#include "core/edit/recipe.h"
#include "core/edit/rules/rule_set.h"
#include "tests/ui/desk.h"

using namespace scalpel;
using namespace scalpel::test;

namespace {

// Three layers with weights of their own. The gate of the last is a lookalike.
constexpr const char* kLayers = R"(<ir_version: 8, opset_import: ["" : 17]>
    g (float[2] x) => (float[2] y) <float[2] w1 = {1, 2}, float[2] w2 = {3, 4}, float[2] w3 = {5, 6}> {
        a1 = Add(x, w1)  g1 = Sigmoid(a1) x2 = Mul(a1, g1)
        a2 = Add(w2, x2) g2 = Sigmoid(a2) x3 = Mul(g2, a2)
        a3 = Add(x3, w3) g3 = HardSigmoid<alpha = 0.16666667>(a3) y = Mul(a3, g3) })";

}  // namespace

class PatternsTest : public QObject, Desk {
    Q_OBJECT

    QString operators() const {
        QStringList names;
        for (const NodePtr& node : user_->picture().index().model()->graph->nodes) names << node->op.c_str();
        return names.join(' ');
    }

    void findLikeFirstLayer() {
        openText(kLayers);
        user_->click(user_->producer("a1"));
        user_->click(user_->producer("g1"), Qt::ControlModifier);
        user_->click(user_->producer("x2"), Qt::ControlModifier);
        user_->press(Qt::Key_L, Qt::ControlModifier);
    }

    void replaceAll(const Driver::Respond& fill) {
        user_->onDialog([fill](QDialog& dialog) {
            fill(dialog);
            Driver::clickButton(&dialog, "Replace all");
        });
        Driver::clickButton(&user_->window, "Replace all…");
        user_->settle();
    }

    QListWidget* matches() const { return Driver::find<QListWidget>(&user_->window, "Matches"); }

private slots:
    void init() { setUp(); }
    void cleanup() { user_.reset(); }

    void matchesAreListedLitAndFollowEdits() {
        findLikeFirstLayer();
        QCOMPARE(matches()->count(), 2);
        QCOMPARE(user_->canvas().emphasis().marks.size(), 6);
        matches()->setCurrentRow(1);
        QCOMPARE(user_->document().viewState().selectedAddresses(), StringList{"a2"});
        user_->document().apply({"replace", {{"nodes", {"g3"}}, {"op", {"Sigmoid"}}}});
        user_->settle();
        QCOMPARE(matches()->count(), 3);
        Driver::clickButton(&user_->window, "Done");
        QVERIFY(user_->canvas().emphasis().marks.empty());
    }

    void wrappingIsOneStepAndOffersTheComparison() {
        findLikeFirstLayer();
        replaceAll([](QDialog& dialog) {
            Driver::find<QComboBox>(&dialog, "Replace by")->setCurrentText("A function");
        });
        QCOMPARE(operators(), "Block Block Add HardSigmoid Mul");
        QCOMPARE(user_->document().history().count(), 1);
        QVERIFY(formatRecipe({user_->document().history().edits()}).contains("Sigmoid"));
        Driver::clickButton(Driver::find<QLabel>(&user_->window, "Message")->parentWidget(), "Compare");
        user_->settle();
        QVERIFY(Driver::find<QLabel>(&user_->window, "Summary")->text().contains("The results match"));
        user_->press(Qt::Key_Z, Qt::ControlModifier);
        QVERIFY(operators().startsWith("Add Sigmoid Mul"));
    }

    void anEditedSnippetCanBeSaved() {
        findLikeFirstLayer();
        replaceAll([this](QDialog& dialog) {
            Driver::find<QComboBox>(&dialog, "Replace by")->setCurrentText("An edited snippet");
            auto* editor = Driver::find<QPlainTextEdit>(&dialog, "Rule");
            if (editor->find("Sigmoid")) editor->insertPlainText("Tanh");
            // The driver's own timer is busy with this dialog.
            QTimer::singleShot(0, &dialog, [this] {
                QWidget* chooser = QApplication::activeModalWidget();
                chooser->findChild<QLineEdit*>("fileNameEdit")->setText(at("mine.onnxtxt").c_str());
                QMetaObject::invokeMethod(chooser, "accept");
            });
            Driver::clickButton(&dialog, "Save the rule…");
        });
        QCOMPARE(operators(), "Add Tanh Mul Add Tanh Mul Add HardSigmoid Mul");
        QCOMPARE(parseRules(readRules(at("mine.onnxtxt"))).rules.at(0).replace.function.body->nodes.at(1)->op,
                 "Tanh");
    }

    void fuseAndDecomposeShowTheirCountsFirst() {
        openText(kLayers);
        QStringList rows;
        const auto read = [&](QDialog& dialog) {
            const auto* list = Driver::find<QTreeWidget>(&dialog, "Operators");
            rows.clear();
            for (int row = 0; row < list->topLevelItemCount(); ++row) {
                const QTreeWidgetItem& item = *list->topLevelItem(row);
                rows << QStringList{item.text(1), item.text(0), item.text(2)}.join(' ').trimmed();
            }
            return list;
        };
        user_->onDialog([&](QDialog& dialog) {
            read(dialog);
            Driver::clickButton(&dialog, "Fuse");
        });
        user_->command("Fuse");
        QCOMPARE(rows, QStringList({"1 HardSwish", "2 Swish Raises the opset from 17 to 24"}));
        QCOMPARE(operators(), "Add Sigmoid Mul Add Sigmoid Mul Add HardSwish");

        user_->onDialog([&](QDialog& dialog) {
            read(dialog)->topLevelItem(0)->setCheckState(0, Qt::Checked);
            Driver::clickButton(&dialog, "Decompose");
        });
        user_->command("Decompose");
        QCOMPARE(rows, QStringList{"1 HardSwish"});
        QVERIFY(operators().endsWith("HardSigmoid Mul"));
    }
};

QTEST_MAIN(PatternsTest)
#include "patterns_test.moc"
