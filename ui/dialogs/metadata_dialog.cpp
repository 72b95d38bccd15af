#include "ui/dialogs/metadata_dialog.h"

#include <QFormLayout>
#include <QHeaderView>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QTableWidget>

#include "ui/dialogs/edit_dialog.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

QTableWidget* makeTable(const std::vector<KeyValue>& entries) {
    auto* table = new QTableWidget(static_cast<int>(entries.size()) + 1, 2);
    table->setHorizontalHeaderLabels({QObject::tr("Key"), QObject::tr("Value")});
    table->horizontalHeader()->setStretchLastSection(true);
    table->verticalHeader()->hide();
    table->setTabKeyNavigation(false);
    for (int row = 0; row < std::ssize(entries); ++row) {
        table->setItem(row, 0, new QTableWidgetItem(toQt(entries[row].key)));
        table->setItem(row, 1, new QTableWidgetItem(toQt(entries[row].value)));
    }
    QObject::connect(table, &QTableWidget::cellChanged, table, [table](int row) {
        if (row + 1 == table->rowCount()) table->insertRow(row + 1);
    });
    return table;
}

// Only what was changed, so that a value that the table cannot show exactly stays as it is.
void readTable(const QTableWidget& table, const std::vector<KeyValue>& entries, Arguments& arguments) {
    StringList set;
    StringList remove;
    for (int row = 0; row < table.rowCount(); ++row) {
        const auto text = [&](int column) {
            return table.item(row, column) ? table.item(row, column)->text() : QString();
        };
        const KeyValue* old = row < std::ssize(entries) ? &entries[row] : nullptr;
        const bool keepsKey = old && toQt(old->key) == text(0);
        if (old && !keepsKey) remove.push_back(old->key);
        if (!text(0).isEmpty() && !(keepsKey && toQt(old->value) == text(1)))
            set.push_back((text(0) + '=' + text(1)).toStdString());
    }
    if (!set.empty()) arguments.set("set", set);
    if (!remove.empty()) arguments.set("remove", remove);
}

}  // namespace

void editMetadata(Document& document, QWidget* parent) {
    const ModelPtr model = document.index().model();
    QDialog dialog(parent);
    QFormLayout* form =
        layOutDialog(dialog, QObject::tr("Edit metadata"),
                     QObject::tr("Type in the last row to add an entry. Empty a key to remove one."),
                     QObject::tr("Apply"));
    std::map<std::string, QLineEdit*> lines;
    const auto addLine = [&](const char* key, const QString& label, const std::string& value) {
        form->addRow(label, lines[key] = new QLineEdit(toQt(value)));
    };
    addLine("graph_name", QObject::tr("&Graph"), model->graph->name);
    addLine("producer", QObject::tr("&Producer"), model->producer);
    addLine("producer_version", QObject::tr("Its &version"), model->producerVersion);
    auto* description = new QPlainTextEdit(toQt(model->doc));
    description->setTabChangesFocus(true);
    description->setFixedHeight(80);
    form->addRow(QObject::tr("&Description"), description);
    QTableWidget* table = makeTable(model->metadata);
    form->addRow(QObject::tr("&Entries"), table);
    runUntilValid(dialog, *form, [&] {
        Edit edit{"metadata"};
        for (const auto& [key, line] : lines) {
            if (line->isModified()) edit.arguments.set(key, {line->text().toStdString()});
        }
        if (description->document()->isModified())
            edit.arguments.set("description", {description->toPlainText().toStdString()});
        readTable(*table, model->metadata, edit.arguments);
        applyAndWait(document, edit);
    });
}

}  // namespace scalpel
