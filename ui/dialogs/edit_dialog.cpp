#include "ui/dialogs/edit_dialog.h"

#include <algorithm>

#include <QCheckBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>

#include "core/base/text.h"
#include "ui/qt_text.h"
#include "ui/waiting.h"
#include "ui/widgets.h"

namespace scalpel {
namespace {

// Nothing if the parameter is not given.
using ReadField = std::function<std::optional<StringList>()>;

ReadField addField(QFormLayout& form, const Parameter& parameter, const Arguments& given) {
    if (parameter.kind == Parameter::Kind::Switch) {
        auto* box = new QCheckBox(withoutMnemonics(toQt(parameter.help)));
        box->setChecked(given.has(parameter.key));
        form.addRow("", box);
        return [box] { return box->isChecked() ? std::optional(StringList()) : std::nullopt; };
    }
    QString label = toQt(parameter.key).replace('_', ' ');
    label[0] = label[0].toUpper();
    const QString initial = toQt(join(given.words(parameter.key), "\n"));
    QWidget* field = nullptr;
    const char* property = "text";
    QString help = toQt(parameter.help) + '.';
    if (parameter.kind == Parameter::Kind::List) {
        auto* lines = new QPlainTextEdit(initial);
        lines->setTabChangesFocus(true);
        lines->setLineWrapMode(QPlainTextEdit::NoWrap);
        lines->setFixedHeight(
            lines->fontMetrics().lineSpacing() * std::clamp(lines->blockCount() + 1, 2, 10) + 18);
        field = lines;
        property = "plainText";
        help += QObject::tr(" One on each line.");
    } else {
        auto* line = new QLineEdit(initial);
        line->selectAll();
        field = line;
    }
    field->setAccessibleName(label);
    form.addRow(label, field);
    QLabel* hint = wrappingLabel(help, "faint");
    hint->setAlignment(Qt::AlignTop);
    form.addRow("", hint);
    return [field, property] {
        const StringList words = nonEmptyLines(field->property(property).toString());
        return words.empty() ? std::nullopt : std::optional(words);
    };
}

}  // namespace

void applyAndWait(Document& document, const Edit& edit) {
    const Result<void> result =
        waitFor<void>(document, [&](const auto& finish) { document.apply({edit}, finish); });
    if (!result && result.error().kind != ErrorKind::Cancelled) orThrow(result);
}

void askAndApply(Document& document, const Edit& edit, QWidget* parent, const StringList& fixed) {
    const EditKind& kind = requireEditKind(edit.id);
    QDialog dialog(parent);
    QFormLayout* form = layOutDialog(dialog, toQt(kind.title), toQt(kind.help) + '.', QObject::tr("Apply"));
    std::map<std::string, ReadField> fields;
    for (const Parameter& parameter : kind.parameters) {
        if (!std::ranges::contains(fixed, parameter.key))
            fields.emplace(parameter.key, addField(*form, parameter, edit.arguments));
    }
    runUntilValid(dialog, *form, [&] {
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
