#include "ui/canvas/rewiring.h"

#include <algorithm>

#include <QMenu>

#include "core/model/address.h"
#include "ui/dialogs/node_dialogs.h"
#include "ui/kit/qt_text.h"

namespace scalpel {

int dropTarget(const Picture& picture, const Hit& hit) {
    if (hit.kind != Hit::Kind::Item) return -1;
    const Item& item = picture.diagram().items[hit.index];
    const bool isModelInput = item.kind == Item::Kind::Input && picture.diagram().scope == kMainScope;
    return ((item.isOutput() || isModelInput) && item.gathered.empty()) || item.node != kNone ? hit.index
                                                                                              : -1;
}

void dropTensor(Document& document, ValueRef tensor, const Hit& hit, const QPoint& globalPosition,
                QWidget* parent) {
    const Picture& picture = *document.picture();
    if (dropTarget(picture, hit) < 0) return;
    const ModelIndex& index = picture.index();
    const Item& item = picture.diagram().items[hit.index];
    const std::string address = addressOf(index, tensor);
    if (item.kind == Item::Kind::Input) {
        if (item.value != tensor)
            document.apply({"join", {{"joins", {address + '=' + addressOf(index, item.value)}}}});
        return;
    }
    if (item.isOutput())
        return document.apply(
            {"connect_output", {{"output", {addressOf(index, item.value)}}, {"tensor", {address}}}});

    const std::span<const ValueRef> inputs = index.node(item.node).inputs;
    const QStringList choices = describeInputs(index, item.node);
    const ValueRef ofRow =
        hit.row >= 0 && item.rows[hit.row].kind == Row::Kind::Constant ? item.rows[hit.row].value : kNone;
    if (ofRow != kNone && std::ranges::count(inputs, ofRow) == 1)
        return document.apply(connection(
            index, item.node, static_cast<int>(std::ranges::find(inputs, ofRow) - inputs.begin()), address));
    if (choices.size() == 1) return document.apply(connection(index, item.node, 0, address));
    auto* menu = new QMenu(parent);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (int slot = 0; slot < choices.size(); ++slot) {
        menu->addAction(
            withoutMnemonics(choices[slot]), &document,
            [&document, edit = connection(index, item.node, slot, address)] { document.apply(edit); });
    }
    if (!choices.empty()) menu->popup(globalPosition);
}

}  // namespace scalpel
