#include <algorithm>

#include "core/edit/node_address.h"
#include "core/edit/surgery/new_node.h"
#include "core/model/address.h"
#include "ui/dialogs/edit_dialog.h"
#include "ui/dialogs/metadata_dialog.h"
#include "ui/dialogs/node_dialogs.h"
#include "ui/dialogs/operator_dialog.h"
#include "ui/dialogs/weight_dialog.h"
#include "ui/menus/actions.h"
#include "ui/panels/cut_bar.h"

namespace scalpel {
namespace {

NodeRef soleNode(const Document& document) {
    return document.selection().size() == 1 ? document.selection().front().node : kNone;
}

ValueRef soleTensor(const Document& document) {
    const std::vector<ValueRef> tensors =
        document.selection().size() == 1 ? document.selectedTensors() : std::vector<ValueRef>();
    return tensors.size() == 1 ? tensors.front() : kNone;
}

bool hasNodes(const Document& document) {
    return !document.selectedNodes().empty();
}
bool isOneThing(const Document& document) {
    return document.selection().size() == 1;
}
bool isOneNode(const Document& document) {
    return soleNode(document) != kNone;
}
bool isOneTensor(const Document& document) {
    return soleTensor(document) != kNone;
}
bool hasSeveral(const Document& document) {
    return document.selection().size() > 1 && document.selectedLayer() < 0;
}
bool isIf(const Document& document) {
    return isOneNode(document) && document.index().node(soleNode(document)).node->is("If");
}
bool isWeight(const Document& document) {
    return document.index().storedValue(soleTensor(document)) != nullptr;
}
bool isInput(const Document& document) {
    return std::ranges::contains(document.index().scope(kMainScope).inputs, soleTensor(document));
}

StringList nodeAddresses(const Document& document) {
    StringList addresses;
    for (const NodeRef node : document.selectedNodes())
        addresses.push_back(addressOfNode(document.index(), node));
    return addresses;
}

void insertOperator(DocumentView& view, const QString& op) {
    Document& document = view.document();
    const ModelIndex& index = document.index();
    const Value& value = index.value(soleTensor(document));
    Edit edit{"insert", {{"tensor", document.selectedAddresses()}}};
    // On the edge of a captured tensor, only the readers that are shown are meant.
    const ScopeRef shown = document.picture()->diagram().scope;
    StringList readers;
    for (const Use& use : value.uses) {
        if (value.scope != shown && index.node(use.reader).scope == shown)
            readers.push_back(addressOfNode(index, use.reader));
    }
    if (!readers.empty()) edit.arguments.set("readers", readers);
    chooseOperator(document, edit, readers.empty() ? value.scope : shown, {std::string(value.name)}, op,
                   view.window());
}

void replaceByOperator(DocumentView& view) {
    Document& document = view.document();
    const std::vector<NodeRef> nodes = document.selectedNodes();
    StringList inputs;
    for (const ValueRef input : boundaryOf(document.index(), nodes).inputs)
        inputs.emplace_back(input == kNone ? "" : document.index().value(input).name);
    chooseOperator(document, {"replace", {{"nodes", nodeAddresses(document)}}},
                   document.index().node(nodes.front()).scope, inputs, {}, view.window());
}

// Asks for the other parameters of an edit on the selected tensor.
auto askAboutTensor(const char* id, const Arguments& initial) {
    return [id, initial](DocumentView& view) {
        Edit edit{id, initial};
        edit.arguments.set("tensor", view.document().selectedAddresses());
        askAndApply(view.document(), edit, view.window(), {"tensor"});
    };
}

void addCuts(const Actions& actions, QMenu& menu) {
    actions.addForSelection(menu, Actions::tr("&Cut here, as a new output"), {Qt::Key_C},
                            [](DocumentView& view) { view.cutBar().toggleOutputs(); });
    actions.addForSelection(menu, Actions::tr("Cut here, as a &new input"), {Qt::SHIFT | Qt::Key_C},
                            [](DocumentView& view) { view.cutBar().toggleInputs(); });
    actions.addForSelection(
        menu, Actions::tr("Cut around the selection"), {},
        [](DocumentView& view) { view.cutBar().cutAroundSelection(); }, hasNodes);
    actions.add(menu, Actions::tr("Select the unsupported nodes"), {}, &DocumentView::selectUnsupported);
    actions.add(menu, Actions::tr("&Keep the part that is cut"), {Qt::CTRL | Qt::Key_Return},
                [](DocumentView& view) { view.cutBar().keepPart(); });
    actions.add(menu, Actions::tr("Save both &halves…"), {},
                [](DocumentView& view) { view.cutBar().saveHalves(); });
}

void addRemovals(const Actions& actions, QMenu& menu) {
    const auto onNodes = [](const char* id, const Arguments& more = {}) {
        return [id, more](DocumentView& view) {
            Edit edit{id, more};
            edit.arguments.set(edit.id == "take_branch" ? "node" : "nodes", nodeAddresses(view.document()));
            view.document().apply(edit);
        };
    };
    actions.addForSelection(menu, Actions::tr("&Bypass"), {Qt::Key_B}, onNodes("bypass"), hasNodes);
    actions.addForSelection(menu, Actions::tr("&Delete"), {QKeySequence::Delete}, onNodes("delete"),
                            hasNodes);
    actions.addForSelection(menu, Actions::tr("Delete with all do&wnstream"), {Qt::SHIFT | Qt::Key_Delete},
                            onNodes("delete", {{"downstream", {}}}), hasNodes);
    actions.addForSelection(menu, Actions::tr("Keep only the then branch"), {},
                            onNodes("take_branch", {{"branch", {"then"}}}), isIf);
    actions.addForSelection(menu, Actions::tr("Keep only the else branch"), {},
                            onNodes("take_branch", {{"branch", {"else"}}}), isIf);
}

void addPresets(const Actions& actions, QMenu& menu) {
    for (const char* op : {"Cast", "Transpose"})
        actions.add(
            menu, Actions::tr("Insert a %1…").arg(op), {},
            [op](DocumentView& view) { insertOperator(view, op); }, isOneTensor);
    actions.add(menu, Actions::tr("Split evenly…"), {},
                askAboutTensor("split", {{"parts", {"2"}}, {"axis", {"0"}}}), isOneTensor);
    actions.add(menu, Actions::tr("Clone…"), {}, askAboutTensor("clone", {{"copies", {"2"}}}), isOneTensor);
    actions.add(
        menu, Actions::tr("Concatenate…"), {},
        [](DocumentView& view) {
            askAndApply(view.document(),
                        {"concat", {{"tensors", view.document().selectedAddresses()}, {"axis", {"0"}}}},
                        view.window());
        },
        hasSeveral);
    actions.add(
        menu, Actions::tr("Sum"), {},
        [](DocumentView& view) {
            view.document().apply({"sum", {{"tensors", view.document().selectedAddresses()}}});
        },
        hasSeveral);
}

void addChanges(const Actions& actions, QMenu& menu) {
    actions.addForSelection(
        menu, Actions::tr("&Insert an operator…"), {Qt::Key_I},
        [](DocumentView& view) { insertOperator(view, {}); }, isOneTensor);
    actions.addForSelection(menu, Actions::tr("&Replace by an operator…"), {Qt::Key_R}, replaceByOperator,
                            hasNodes);
    QMenu* presets = menu.addMenu(Actions::tr("&Presets"));
    addPresets(actions, *presets);
    actions.context.addMenu(presets);
    actions.addForSelection(
        menu, Actions::tr("C&onnect an input…"), {Qt::Key_W},
        [](DocumentView& view) { connectAnInput(view.document(), soleNode(view.document()), view.window()); },
        isOneNode);
    actions.addForSelection(
        menu, Actions::tr("Edit &attributes…"), {Qt::Key_A},
        [](DocumentView& view) { editAttributes(view.document(), soleNode(view.document()), view.window()); },
        isOneNode);
    actions.addForSelection(
        menu, Actions::tr("R&ename…"), {Qt::Key_F2},
        [](DocumentView& view) { renameSelected(view.document(), view.window()); }, isOneThing);
}

void addWeights(const Actions& actions, QMenu& menu) {
    actions.addForSelection(
        menu, Actions::tr("Show the &values…"), {Qt::Key_V},
        [](DocumentView& view) { showWeight(view.document(), soleTensor(view.document()), view.window()); },
        isWeight);
    actions.addForSelection(
        menu, Actions::tr("Export the values…"), {},
        [](DocumentView& view) {
            const ModelIndex& index = view.document().index();
            const ValueRef weight = soleTensor(view.document());
            exportTensor(view.document(), index.storedValue(weight), index.value(weight).name, view.window());
        },
        isWeight);
    actions.addForSelection(
        menu, Actions::tr("Replace the values…"), {},
        [](DocumentView& view) {
            replaceWeight(view.document(), addressOf(view.document().index(), soleTensor(view.document())),
                          view.window());
        },
        isWeight);
    actions.addForSelection(menu, Actions::tr("Make the weight an input…"), {},
                            askAboutTensor("make_input", {{"keep_default", {}}}), isWeight);
    actions.addForSelection(menu, Actions::tr("Make the input a weight…"), {},
                            askAboutTensor("make_weight", {}), isInput);
    actions.addForSelection(
        menu, Actions::tr("Change the input's &type and shape…"), {},
        [](DocumentView& view) {
            const ValueInfo& input = *view.document().index().value(soleTensor(view.document())).input;
            askAndApply(view.document(), {"inputs", {{"inputs", {typedName(input.name, input.type)}}}},
                        view.window());
        },
        isInput);
}

}  // namespace

void Actions::addSurgeryMenu(QMenu& menu) const {
    for (const auto addSection : {addCuts, addRemovals, addChanges, addWeights}) {
        context.addSeparator();
        addSection(*this, menu);
        menu.addSeparator();
    }
    add(menu, tr("Rename dimensions…"), {}, [](DocumentView& view) {
        askAndApply(view.document(), {"rename"}, view.window(), {"names", "nodes"});
    });
    add(menu, tr("Edit &metadata…"), {},
        [](DocumentView& view) { editMetadata(view.document(), view.window()); });
}

}  // namespace scalpel
