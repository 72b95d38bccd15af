#include <set>

#include "core/model/address.h"
#include "core/model/dimension_names.h"
#include "ui/dialogs/edit_dialog.h"
#include "ui/menus/actions.h"
#include "ui/qt_text.h"

namespace scalpel {
namespace {

// The form starts from what the model has now.
Edit prefilled(const std::string& id, const Document& document) {
    const ModelIndex& index = document.index();
    if (id == "opset") return {id, {{"opsets", {std::to_string(index.standardOpset(kMainScope))}}}};
    if (id == "batch") return {id, {{"size", {"batch"}}}};
    if (id == "fp16") return {id, {{"exclude_tensors", document.selectedAddresses()}}};
    StringList shapes;
    for (const ValueRef input : index.requiredInputs()) {
        const ValueInfo& info = *index.value(input).input;
        if (!info.type.isTensor()) continue;
        shapes.push_back(typedName(info.name, info.type));
    }
    if (id == "inputs") return {id, {{"inputs", shapes}}};
    StringList sizes;
    for (const std::string& symbol : inputSymbols(index)) sizes.push_back(symbol + "=");
    return id == "pin" ? Edit{id, {{"sizes", sizes}}} : Edit{id};
}

}  // namespace

void Actions::addTransformMenu(QMenu& menu) const {
    menu.setToolTipsVisible(true);
    context.addSeparator();
    addTool(add(menu, tr("&Fold constants now"), {Qt::CTRL | Qt::SHIFT | Qt::Key_F},
                [](DocumentView& view) { view.document().apply({"fold"}); }),
            "fold", tr("Fold"));
    addForSelection(menu, tr("Fold the &selection"), {}, [](DocumentView& view) {
        view.document().apply({"fold", {{"only", view.document().selectedAddresses()}}});
    });
    addTool(add(menu, tr("&Bound sizes…"), {Qt::CTRL | Qt::Key_B}, &DocumentView::showBounds), "bound",
            tr("Bound sizes"));
    menu.addSeparator();
    for (const EditKind& kind : editKinds()) {
        if (!kind.isPass) continue;
        const bool asks = !kind.parameters.empty();
        QAction* action = add(menu, toQt(kind.title) + (asks ? "…" : ""), {},
                              [id = std::string(kind.id), asks](DocumentView& view) {
                                  asks ? askAndApply(view.document(), prefilled(id, view.document()),
                                                     view.window(), {"calibrated"})
                                       : view.document().apply({id});
                              });
        action->setToolTip(toQt(kind.help));
        if (kind.id == "fp16") addTool(action, "half", tr("FP16"));
    }
}

}  // namespace scalpel
