#include "ui/dialogs/node_dialogs.h"

#include <algorithm>

#include <QComboBox>
#include <QCompleter>
#include <QFormLayout>
#include <QLineEdit>

#include "core/base/text.h"
#include "core/edit/node_address.h"
#include "core/model/address.h"
#include "ui/dialogs/attribute_form.h"
#include "ui/dialogs/edit_dialog.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {

QLineEdit* tensorField(const PicturePtr& picture, ScopeRef scope) {
    auto* field = new QLineEdit;
    field->setPlaceholderText(QObject::tr("A tensor, or a value such as [1, 2]"));
    // A large model has tens of thousands of names, so they are listed only once someone types.
    QObject::connect(
        field, &QLineEdit::textEdited, field,
        [field, picture, scope] {
            QStringList names;
            for (ScopeRef at = scope; at != kNone; at = picture->index().scope(at).parent) {
                for (const ValueRef value : picture->index().scope(at).values)
                    names << toQt(picture->index().value(value).name);
            }
            names.sort();
            auto* completer = new QCompleter(names, field);
            completer->setFilterMode(Qt::MatchContains);
            completer->setCaseSensitivity(Qt::CaseInsensitive);
            field->setCompleter(completer);
        },
        Qt::SingleShotConnection);
    return field;
}

QStringList describeInputs(const ModelIndex& index, NodeRef node) {
    const IndexedNode& entry = index.node(node);
    const auto info = lookUpOperator(*entry.node, index.opsets(entry.scope));
    const bool takesMore = info->since == 0 || info->input(entry.inputs.size());
    QStringList lines;
    for (size_t slot = 0; slot < std::max(entry.inputs.size() + (takesMore ? 1 : 0), info->inputs.size());
         ++slot) {
        const std::string now = entry.input(slot) == kNone
                                    ? "not connected"
                                    : "now " + elide(quote(entry.node->inputs[slot]), 60);
        lines << toQt(formatted("{} ({})", info->inputName(slot), now));
    }
    return lines;
}

Edit connection(const ModelIndex& index, NodeRef node, int slot, const std::string& tensor) {
    return {
        "connect",
        {{"node", {addressOfNode(index, node)}}, {"input", {std::to_string(slot)}}, {"tensor", {tensor}}}};
}

void editAttributes(Document& document, NodeRef node, QWidget* parent) {
    const IndexedNode& entry = document.index().node(node);
    const std::string address = addressOfNode(document.index(), node);
    QDialog dialog(parent);
    QFormLayout* form =
        layOutDialog(dialog, QObject::tr("Edit attributes"),
                     QObject::tr("The attributes of %1. Empty a field to remove its attribute.")
                         .arg(toQt(describe(*entry.node))),
                     QObject::tr("Apply"));
    const auto* fields = new AttributeForm(
        *entry.node, *lookUpOperator(*entry.node, document.index().opsets(entry.scope)), *form);
    if (form->rowCount() == 0)
        return document.tell(Notice::Level::Note,
                             QObject::tr("%1 has no attributes.").arg(displayName(entry.node->op)));
    runUntilValid(dialog, *form, [&] {
        applyAndWait(document,
                     {"attributes",
                      {{"node", {address}}, {"set", fields->assignments()}, {"remove", fields->removals()}}});
    });
}

void connectAnInput(Document& document, NodeRef node, QWidget* parent) {
    const PicturePtr picture = document.picture();
    const ModelIndex& index = picture->index();
    QDialog dialog(parent);
    QFormLayout* form = layOutDialog(
        dialog, QObject::tr("Connect an input"),
        QObject::tr("Have %1 read another tensor. Leave the tensor empty to disconnect the input.")
            .arg(toQt(describe(*index.node(node).node))),
        QObject::tr("Connect"));
    auto* slot = new QComboBox;
    slot->addItems(describeInputs(index, node));
    QLineEdit* tensor = tensorField(picture, index.node(node).scope);
    tensor->setAccessibleName(QObject::tr("Tensor"));
    form->addRow(QObject::tr("&Input"), slot);
    form->addRow(QObject::tr("&Tensor"), tensor);
    runUntilValid(dialog, *form, [&] {
        applyAndWait(document,
                     connection(index, node, slot->currentIndex(), tensor->text().trimmed().toStdString()));
    });
}

void renameSelected(Document& document, QWidget* parent) {
    const ModelIndex& index = document.index();
    const Match match = document.viewState().selection().back();
    const bool isNode = match.node != kNone;
    const std::string address = isNode ? addressOfNode(index, match.node) : addressOf(index, match.value);
    QDialog dialog(parent);
    QFormLayout* form = layOutDialog(dialog, QObject::tr("Rename"),
                                     isNode ? QObject::tr("Rename the node. Its results keep their names.")
                                            : QObject::tr("Rename the tensor, wherever it is used."),
                                     QObject::tr("Rename"));
    auto* name =
        new QLineEdit(toQt(isNode ? index.node(match.node).node->name : index.value(match.value).name));
    name->selectAll();
    form->addRow(QObject::tr("&Name"), name);
    runUntilValid(dialog, *form, [&] {
        applyAndWait(
            document,
            {"rename", {{isNode ? "nodes" : "names", {address + "=" + name->text().toStdString()}}}});
    });
}

}  // namespace scalpel
