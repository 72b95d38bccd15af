#include "ui/shell/menus/own_forms.h"

#include "core/edit/node_address.h"
#include "core/edit/surgery/new_node.h"
#include "ui/dialogs/metadata_dialog.h"
#include "ui/dialogs/node_dialogs.h"
#include "ui/dialogs/operator_dialog.h"
#include "ui/dialogs/outputs_dialog.h"
#include "ui/dialogs/pattern_dialogs.h"
#include "ui/dialogs/quantise_dialog.h"
#include "ui/dialogs/weight_dialog.h"
#include "ui/kit/qt_text.h"
#include "ui/shell/menus/actions.h"

namespace scalpel {
namespace {

void insertOperator(Document& document, Edit edit, QWidget* parent) {
    const ModelIndex& index = document.index();
    const Value& value = index.value(soleTensor(document));
    // On the edge of a captured tensor, only the readers that are shown are meant.
    const ScopeRef shown = document.picture()->diagram().scope;
    StringList readers;
    for (const Use& use : value.uses) {
        if (value.scope != shown && index.node(use.reader).scope == shown)
            readers.push_back(addressOfNode(index, use.reader));
    }
    if (!readers.empty()) edit.arguments.set("readers", readers);
    chooseOperator(document, edit, readers.empty() ? value.scope : shown, {std::string(value.name)},
                   toQt(edit.arguments.word("op")), parent);
}

void replaceByOperator(Document& document, const Edit& edit, QWidget* parent) {
    const std::vector<NodeRef> nodes = document.viewState().selectedNodes();
    StringList inputs;
    for (const ValueRef input : boundaryOf(document.index(), nodes).inputs)
        inputs.emplace_back(input == kNone ? "" : document.index().value(input).name);
    chooseOperator(document, edit, document.index().node(nodes.front()).scope, inputs, {}, parent);
}

}  // namespace

void openOwnForm(DocumentView& view, const Edit& edit) {
    Document& document = view.document();
    QWidget* parent = view.window();
    if (edit.id == "insert") {
        insertOperator(document, edit, parent);
    } else if (edit.id == "replace") {
        replaceByOperator(document, edit, parent);
    } else if (edit.id == "connect") {
        connectAnInput(document, soleNode(document), parent);
    } else if (edit.id == "attributes") {
        editAttributes(document, soleNode(document), parent);
    } else if (edit.id == "rename") {
        renameSelected(document, parent);
    } else if (edit.id == "weight" && edit.arguments.has("file")) {
        replaceWeight(document, edit.arguments.word("tensor"), parent);
    } else if (edit.id == "weight") {
        showWeight(document, soleTensor(document), parent);
    } else if (edit.id == "metadata") {
        editMetadata(document, parent);
    } else if (edit.id == "outputs") {
        editOutputList(document, parent);
    } else if (edit.id == "fuse") {
        chooseFusions(document, parent);
    } else if (edit.id == "decompose") {
        chooseDecompositions(document, parent);
    } else if (edit.id == "quantize") {
        askAndQuantise(document, view.runner(), edit, parent);
    } else if (edit.id == "bound") {
        view.showBounds();
    }
}

}  // namespace scalpel
