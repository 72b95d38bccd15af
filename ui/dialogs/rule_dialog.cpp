#include "ui/dialogs/rule_dialog.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFontDatabase>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTimer>

#include "core/base/text.h"
#include "core/edit/rules/matches.h"
#include "core/edit/rules/rule_writer.h"
#include "ui/dialogs/edit_dialog.h"
#include "ui/dialogs/file_actions.h"
#include "ui/kit/fields.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

class RuleDialog : public QDialog {
    Q_DECLARE_TR_FUNCTIONS(RuleDialog)

public:
    RuleDialog(Document& document, const Function& pattern, size_t matchCount, QWidget* parent)
        : QDialog(parent),
          document_(document),
          pattern_(pattern),
          form_(
              layOutDialog(*this, tr("Replace all"),
                           tr("Put something else in the place of %1.").arg(toQt(countedMatches(matchCount))),
                           tr("Replace all"))),
          // In the order of Substitute::Kind.
          kind_(
              choiceOf(tr("Replace by"), {tr("An operator"), tr("An edited snippet"), tr("A function")}, "")),
          name_(lineOf(tr("Name"), {}, {})),
          text_(new QPlainTextEdit),
          hint_(wrappingLabel({}, "faint")) {
        setMinimumWidth(720);
        text_->setAccessibleName(tr("Rule"));
        text_->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
        text_->setLineWrapMode(QPlainTextEdit::NoWrap);
        text_->setTabChangesFocus(true);
        text_->setMinimumHeight(280);
        form_->addRow(tr("Replace by"), kind_);
        form_->addRow(tr("Name"), name_);
        form_->addRow(tr("Rule"), text_);
        form_->addRow("", hint_);
        QPushButton* save =
            findChild<QDialogButtonBox*>()->addButton(tr("Save the rule…"), QDialogButtonBox::ActionRole);
        connect(save, &QPushButton::clicked, this, &RuleDialog::saveRule);
        connect(kind_, &QComboBox::currentIndexChanged, this, &RuleDialog::startOver);
        connect(name_, &QLineEdit::textChanged, this, &RuleDialog::showRule);
        startOver();
    }

    bool run() {
        return runUntilValid(*this, *form_, [this] {
            applyAndWait(document_, {"rewrite", {{"rules", split(checkedRule(), '\n')}}});
        });
    }

private:
    using Kind = Substitute::Kind;

    Substitute substitute() const {
        return {static_cast<Kind>(kind_->currentIndex()), name_->text().trimmed().toStdString()};
    }

    void startOver() {
        const Kind kind = substitute().kind;
        form_->setRowVisible(name_, kind != Kind::Snippet);
        name_->setText(kind == Kind::Operator ? "plugins.Block" : "Block");
        name_->selectAll();
        if (kind == Kind::Operator)
            hint_->setText(
                tr("Gelu is one of ONNX's, and plugins.Block a custom one. Add its attributes in the text."));
        if (kind == Kind::Snippet)
            hint_->setText(tr("Edit the second function. It starts as a copy of the first."));
        if (kind == Kind::Function)
            hint_->setText(tr("Each match becomes a call of one new function of the model."));
        showRule();
    }

    // While a name is half typed, the last good text stays.
    void showRule() {
        const Result<std::string> rule = attempt([&] { return writeRule(pattern_, substitute()); });
        if (!rule) return;
        text_->setPlainText(toQt(*rule));
        text_->find(toQt(formatted("domain: \"{}\"", kReplaceDomain)));
        text_->moveCursor(QTextCursor::EndOfLine);
        QTimer::singleShot(0, text_, &QPlainTextEdit::centerCursor);  // Once it has its size.
    }

    std::string checkedRule() const {
        if (!text_->document()->isModified()) writeRule(pattern_, substitute());
        std::string rule = text_->toPlainText().toStdString();
        parseRules(rule);
        return rule;
    }

    void saveRule() {
        const Result<void> saved = attempt([this] {
            const std::string rule = checkedRule();
            const auto path = askForTarget(this, tr("Save the rule"),
                                           Path(document_.file().path()).replace_extension("rules.onnxtxt"),
                                           {tr("Rules in ONNX text (*.onnxtxt)")});
            if (!path) return;
            writeWholeFile(*path, rule);
            hint_->setText(tr("Saved as %1.").arg(toQt(quote(path->string()))));
        });
        if (!saved) showError(this, tr("The rule was not saved"), toQt(saved.error().message));
    }

    Document& document_;
    const Function& pattern_;
    QFormLayout* form_;
    QComboBox* kind_;
    QLineEdit* name_;
    QPlainTextEdit* text_;
    QLabel* hint_;
};

}  // namespace

bool askAndReplaceAll(Document& document, const Function& pattern, size_t matchCount, QWidget* parent) {
    return RuleDialog(document, pattern, matchCount, parent).run();
}

}  // namespace scalpel
