#include "ui/dialogs/extensions_dialog.h"

#include <QFormLayout>
#include <QLineEdit>

#include "core/base/text.h"
#include "core/runtime/extensions.h"
#include "ui/document/waiting.h"
#include "ui/kit/fields.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {

bool askAndLoadExtensions(Document& document, QWidget* parent) {
    const auto tr = [](const char* text) { return QDialog::tr(text); };
    const Extensions present = chosenExtensions();
    QStringList libraries;
    for (const Path& library : present.operatorLibraries) libraries << fromPath(library);
    QStringList settings;
    for (const auto& [key, value] : present.provider.options)
        settings << toQt(formatted("{}={}", key, value));

    QDialog dialog(parent);
    QFormLayout* form =
        layOutDialog(dialog, tr("Custom operators and provider"),
                     tr("ONNX Runtime loads these for types, runs and comparisons, in all tabs, until the "
                        "program ends. A library is code, so choose only one that you trust."),
                     tr("Load"));
    dialog.setMinimumWidth(640);
    QLineEdit* operators = lineOf(tr("Operators"), libraries.join(';'),
                                  tr("Libraries of custom operators, with ; between them"));
    QLineEdit* name = lineOf(tr("Provider"), toQt(present.provider.name),
                             tr("The CPU, or a name such as QNNExecutionProvider"));
    QLineEdit* library =
        lineOf(tr("Its library"), fromPath(present.provider.library), tr("Unless it is built in"));
    QLineEdit* options = lineOf(tr("Its options"), settings.join(';'), tr("KEY=VALUE, with ; between them"));
    form->addRow(tr("&Operators"), withBrowser(operators, Browse::File));
    form->addRow(tr("&Provider"), name);
    form->addRow(tr("Its &library"), withBrowser(library, Browse::File));
    form->addRow(tr("Its op&tions"), options);
    return runUntilValid(dialog, *form, [&] {
        const auto wordsOf = [](const QLineEdit* field) {
            return nonEmptyLines(field->text().replace(';', '\n'));
        };
        std::string provider = name->text().trimmed().toStdString();
        if (!library->text().trimmed().isEmpty()) provider += '=' + library->text().trimmed().toStdString();
        const Extensions chosen{{std::from_range, wordsOf(operators)},
                                parseProvider(provider, wordsOf(options))};
        const auto load = [chosen](const SnapshotPtr& snapshot, const Progress& progress) {
            chooseExtensions(chosen, snapshot->workers(), progress);
        };
        orThrow(waitFor<void>(document,
                              [&](const auto& finish) { document.study(tr("Loading"), load, finish); }));
    });
}

}  // namespace scalpel
