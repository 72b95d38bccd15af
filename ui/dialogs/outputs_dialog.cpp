#include "ui/dialogs/outputs_dialog.h"

#include <QCheckBox>
#include <QFormLayout>
#include <QPlainTextEdit>

#include "core/base/text.h"
#include "core/model/address.h"
#include "core/model/selectors.h"
#include "ui/document/waiting.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

// A name that holds a newline or a stray byte is shown in escaped form, and must be found again by it.
StringList namesIn(const QPlainTextEdit& editor, const ModelIndex& index) {
    std::unordered_map<std::string, std::string_view> byShownName;
    for (const ValueRef value : index.scope(kMainScope).values)
        byShownName[printable(index.value(value).name)] = index.value(value).name;
    StringList names;
    for (const QString& line : editor.toPlainText().split('\n')) {
        const auto found = byShownName.find(line.toStdString());
        const std::string name =
            found == byShownName.end() ? line.trimmed().toStdString() : std::string(found->second);
        if (!name.empty())
            names.push_back(isSelector(index, name) ? name : addressOf(index, requireValue(index, name)));
    }
    return names;
}

}  // namespace

void editOutputList(Document& document, QWidget* parent) {
    // The picture may lack a mark that is under way, and the list would then take it back.
    const Result<SnapshotPtr> current = waitFor<SnapshotPtr>(document, [&](const auto& finish) {
        const auto indexed = [](const SnapshotPtr& snapshot, const Progress&) {
            snapshot->index();
            return snapshot;
        };
        document.study(QObject::tr("Listing the outputs"), indexed, finish);
    });
    if (!current) return;
    const SnapshotPtr& snapshot = *current;
    QDialog dialog(parent);
    QFormLayout* form =
        layOutDialog(dialog, QObject::tr("Set outputs"),
                     QObject::tr("One tensor to a line, in the order that the model returns them."),
                     QObject::tr("Set outputs"));
    QStringList names;
    for (const ValueInfo& output : snapshot->model()->graph->outputs) names << displayName(output.name);
    auto* listed = new QPlainTextEdit(names.join('\n'));
    auto* marksAll = new QCheckBox(QObject::tr("Mark the results of &all nodes"));
    auto* excluded = new QPlainTextEdit;
    excluded->setMaximumHeight(80);
    for (QPlainTextEdit* editor : {listed, excluded}) editor->setTabChangesFocus(true);
    QObject::connect(marksAll, &QCheckBox::toggled, listed, &QWidget::setDisabled);
    form->addRow(QObject::tr("&Outputs"), listed);
    form->addRow("", marksAll);
    form->addRow(QObject::tr("E&xcept"), excluded);

    Edit edit{"outputs"};
    const auto validate = [&] {
        edit.arguments.set("replace", marksAll->isChecked() ? StringList{"mark", "all"}
                                                            : namesIn(*listed, snapshot->index()));
        edit.arguments.set("exclude", namesIn(*excluded, snapshot->index()));
    };
    if (runUntilValid(dialog, *form, validate)) document.apply(edit);
}

}  // namespace scalpel
