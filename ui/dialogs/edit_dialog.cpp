#include "ui/dialogs/edit_dialog.h"

#include <algorithm>

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>

#include "core/base/text.h"
#include "ui/dialogs/run_dialogs.h"
#include "ui/document/waiting.h"
#include "ui/kit/fields.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

// Nothing if the parameter is not given.
using ReadField = std::function<std::optional<StringList>()>;

struct Field {
    QWidget* widget = nullptr;
    std::function<QString()> text;
};

// Enter applies the form here as in its other fields. With Shift it starts a line.
class Lines final : public QPlainTextEdit {
public:
    using QPlainTextEdit::QPlainTextEdit;

protected:
    void keyPressEvent(QKeyEvent* event) override {
        if (event->key() != Qt::Key_Return && event->key() != Qt::Key_Enter)
            return QPlainTextEdit::keyPressEvent(event);
        if (event->modifiers().testFlag(Qt::ShiftModifier)) return insertPlainText("\n");
        event->ignore();
    }
};

Field listField(const QString& label, const QString& initial) {
    auto* lines = new Lines(initial);
    lines->setAccessibleName(label);
    lines->setTabChangesFocus(true);
    lines->setLineWrapMode(QPlainTextEdit::NoWrap);
    // What is typed fills the gap in "speed=" or "=features".
    if (!initial.startsWith('=')) lines->moveCursor(QTextCursor::EndOfBlock);
    const int shownLines = std::clamp(lines->blockCount() + 1, 2, 10);
    lines->setFixedHeight(lines->fontMetrics().lineSpacing() * shownLines + 18);
    return {lines, [lines] { return lines->toPlainText(); }};
}

Field makeField(const Parameter& parameter, const QString& label, const std::string& initial) {
    if (parameter.kind == Parameter::Kind::List) return listField(label, toQt(initial));
    if (parameter.type == Parameter::Type::Choice) {
        QStringList items;
        for (const std::string& choice : parameter.choices) items << toQt(choice);
        QComboBox* choice = choiceOf(label, items, initial);
        return {choice, [choice] { return choice->currentText(); }};
    }
    QLineEdit* line = lineOf(label, toQt(initial), {});
    line->selectAll();
    QWidget* widget = parameter.type == Parameter::Type::File ? withBrowser(line, Browse::File) : line;
    return {widget, [line] { return line->text(); }};
}

ReadField addField(QFormLayout& form, const Parameter& parameter, const Arguments& given, bool isCompact) {
    if (parameter.kind == Parameter::Kind::Switch) {
        auto* box = new QCheckBox(withoutMnemonics(toQt(parameter.help)));
        box->setChecked(given.has(parameter.key));
        form.addRow("", box);
        return [box] { return box->isChecked() ? std::optional(StringList()) : std::nullopt; };
    }
    QString label = toQt(parameter.key).replace('_', ' ');
    label[0] = label[0].toUpper();
    label.replace(" snr", " SNR").replace("Iou", "IoU");
    const Field field = makeField(parameter, label, join(given.words(parameter.key), "\n"));
    form.addRow(label, field.widget);
    QString help = toQt(parameter.help) + '.';
    field.widget->setToolTip(help);
    if (!isCompact && parameter.kind == Parameter::Kind::List)
        help += QObject::tr(" One on each line (Shift+Enter).");
    if (isCompact && parameter.type != Parameter::Type::Choice && parameter.type != Parameter::Type::File) {
        field.widget->setProperty("placeholderText", help);
    } else {
        QLabel* hint = isCompact ? plainLabel(help, "faint") : wrappingLabel(help, "faint");
        hint->setAlignment(Qt::AlignTop);
        form.addRow("", hint);
    }
    return [text = field.text] {
        const StringList words = nonEmptyLines(text());
        return words.empty() ? std::nullopt : std::optional(words);
    };
}

}  // namespace

void applyAndWait(Document& document, const Edit& edit) {
    const Result<void> result =
        waitFor<void>(document, [&](const auto& finish) { document.apply({edit}, finish); });
    if (!result && result.error().kind != ErrorKind::Cancelled) orThrow(result);
}

bool askAndApply(Document& document, const Edit& edit, QWidget* parent, const StringList& fixed,
                 const QString& reason, ModelRunner* runner) {
    const EditKind& kind = requireEditKind(edit.id);
    QDialog dialog(parent);
    const QString introduction = (reason.isEmpty() ? reason : reason + "\n\n") + toQt(kind.help) + '.';
    QFormLayout* form = layOutDialog(dialog, toQt(kind.title), introduction, QObject::tr("Apply"));
    // A long form has its help inside the empty fields, so that it fits a small screen.
    constexpr ptrdiff_t kMostFieldsWithHints = 5;
    const bool isCompact =
        std::ranges::count(kind.parameters, false, &Parameter::isRecorded) > kMostFieldsWithHints;
    if (isCompact) dialog.setMinimumWidth(620);
    std::map<std::string, ReadField> fields;
    for (const Parameter& parameter : kind.parameters) {
        if (!parameter.isRecorded && !std::ranges::contains(fixed, parameter.key))
            fields.emplace(parameter.key, addField(*form, parameter, edit.arguments, isCompact));
    }
    if (kind.readsSamples && runner) addSampleInputsRow(*form, document, *runner);
    return runUntilValid(dialog, *form, [&] {
        Edit filled{edit.id};
        for (const std::string& key : fixed) {
            if (edit.arguments.has(key)) filled.arguments.set(key, edit.arguments.words(key));
        }
        for (const auto& [key, read] : fields) {
            if (const auto words = read()) filled.arguments.set(key, *words);
        }
        applyAndWait(document, filled);
    });
}

}  // namespace scalpel
