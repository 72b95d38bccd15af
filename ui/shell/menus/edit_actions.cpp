#include <algorithm>

#include "core/edit/node_address.h"
#include "ui/dialogs/edit_dialog.h"
#include "ui/kit/qt_text.h"
#include "ui/shell/menus/actions.h"
#include "ui/shell/menus/own_forms.h"

// Makes the menu entries that the edits declare.

namespace scalpel {
namespace {

using Needs = MenuEntry::Needs;

bool isOneThing(const Document& document) {
    return document.viewState().selection().size() == 1;
}
bool isOneNode(const Document& document) {
    return soleNode(document) != kNone;
}
bool isOneTensor(const Document& document) {
    return soleTensor(document) != kNone;
}
bool hasSeveral(const Document& document) {
    return document.viewState().selection().size() > 1 && document.viewState().selectedLayer() < 0;
}
bool isIf(const Document& document) {
    return isOneNode(document) && document.index().node(soleNode(document)).node->is("If");
}
bool isInput(const Document& document) {
    return std::ranges::contains(document.index().scope(kMainScope).inputs, soleTensor(document));
}

Condition conditionFor(Needs needs) {
    switch (needs) {
        case Needs::Nothing: return always;
        case Needs::Anything: return hasSelection;
        case Needs::OneThing: return isOneThing;
        case Needs::Nodes: return hasNodes;
        case Needs::OneNode: return isOneNode;
        case Needs::If: return isIf;
        case Needs::OneTensor: return isOneTensor;
        case Needs::Several: return hasSeveral;
        case Needs::Weight: return isWeight;
        case Needs::Input: return isInput;
    }
    return always;
}

StringList selectionAs(const Parameter& parameter, const Document& document) {
    if (parameter.type != Parameter::Type::Node) return document.viewState().selectedAddresses();
    StringList addresses;
    for (const NodeRef node : document.viewState().selectedNodes())
        addresses.push_back(addressOfNode(document.index(), node));
    return addresses;
}

void start(const EditKind& kind, const MenuEntry& entry, DocumentView& view) {
    Document& document = view.document();
    Edit edit{std::string(kind.id), entry.arguments};
    if (entry.suggest) {
        const Arguments suggested =
            entry.suggest(*document.picture()->snapshot(), document.viewState().selectedTensors());
        for (const auto& [key, words] : suggested.entries()) edit.arguments.set(key, words);
    }
    StringList hidden = entry.hidden;
    if (const Parameter* selected = kind.parameter(entry.selects)) {
        edit.arguments.set(std::string(selected->key), selectionAs(*selected, document));
        if (selected->kind != Parameter::Kind::List) hidden.emplace_back(selected->key);
    }
    if (entry.hasOwnForm) {
        openOwnForm(view, edit);
    } else if (entry.asks()) {
        askAndApply(document, edit, view.window(), hidden, {}, &view.runner());
    } else {
        document.apply(edit);
    }
}

}  // namespace

void Actions::addEdits(QMenu& menu, MenuEntry::Section section) const {
    menu.setToolTipsVisible(true);
    for (const EditKind& kind : editKinds()) {
        for (const MenuEntry& entry : kind.menu) {
            if (entry.section != section) continue;
            QAction* action = add(
                menu, toQt(entry.text), QKeySequence::listFromString(toQt(entry.keys)),
                [&kind, &entry](DocumentView& view) { start(kind, entry, view); }, conditionFor(entry.needs));
            action->setToolTip(toQt(kind.help));
            // The context menu has the presets as a submenu.
            if (entry.needs != Needs::Nothing && section != MenuEntry::Section::Presets)
                context.addAction(action);
            if (!entry.icon.empty()) addTool(action, toQt(entry.icon), toQt(entry.toolText));
        }
    }
}

}  // namespace scalpel
