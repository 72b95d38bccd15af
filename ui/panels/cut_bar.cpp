#include "ui/panels/cut_bar.h"

#include <algorithm>

#include <QBoxLayout>
#include <QPushButton>

#include "core/base/text.h"
#include "core/edit/surgery/extract.h"
#include "core/edit/surgery/new_node.h"
#include "core/model/address.h"
#include "core/model/reach.h"
#include "ui/canvas/canvas.h"
#include "ui/dialogs/file_actions.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

StringList addressesOf(const ModelIndex& index, std::span<const ValueRef> values) {
    StringList addresses;
    for (const ValueRef value : values) {
        if (value != kNone && !index.storedValue(value)) addresses.push_back(addressOf(index, value));
    }
    return addresses;
}

// What the kept nodes read from outside, besides the chosen inputs.
StringList furtherInputs(const ModelIndex& index, ScopeRef scope, const std::vector<bool>& isKept,
                         std::span<const ValueRef> inputs) {
    std::set<ValueRef> read;
    for (const NodeRef node : index.scope(scope).nodes) {
        if (!isKept[node]) continue;
        read.insert_range(index.node(node).inputs);
        read.insert_range(index.node(node).captures);
    }
    std::erase_if(read, [&](ValueRef value) {
        return value == kNone || std::ranges::contains(inputs, value) ||
               (index.value(value).producer != kNone && index.value(value).scope == scope);
    });
    return addressesOf(index, std::vector(read.begin(), read.end()));
}

}  // namespace

CutBar::CutBar(Document& document, Canvas& canvas, QWidget* parent)
    : QWidget(parent),
      document_(document),
      canvas_(canvas),
      summary_(wrappingLabel({})),
      keep_(new QPushButton(tr("Keep this part"))),
      halves_(new QPushButton(tr("Save both halves…"))) {
    setRole(this, "report");
    summary_->setAccessibleName(tr("Cut"));
    keep_->setProperty("primary", true);
    auto* dismiss = new QPushButton(tr("Cancel"));
    connect(keep_, &QPushButton::clicked, this, &CutBar::keepPart);
    connect(halves_, &QPushButton::clicked, this, &CutBar::saveHalves);
    connect(dismiss, &QPushButton::clicked, this, &CutBar::cancel);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(14, 8, 10, 8);
    layout->addWidget(summary_, 1);
    for (QPushButton* button : {keep_, halves_, dismiss}) layout->addWidget(button);
    hide();
    connect(&document, &Document::changed, this, [this](Document::Changes changes) {
        if (changes.testFlag(Document::Change::Picture) && !isHidden()) refresh();
    });
}

void CutBar::toggleOutputs() {
    toggle(outputs_);
}

void CutBar::toggleInputs() {
    toggle(inputs_);
}

void CutBar::toggle(StringList& addresses) {
    // Of several nodes, or a layer, the tensors that leave them are meant.
    const std::vector<NodeRef> nodes = document_.viewState().selectedNodes();
    const StringList selected =
        nodes.size() == document_.viewState().selection().size()
            ? addressesOf(document_.index(), boundaryOf(document_.index(), nodes).outputs)
            : document_.viewState().selectedAddresses();
    const bool removes = std::ranges::all_of(
        selected, [&](const std::string& address) { return std::ranges::contains(addresses, address); });
    for (StringList* list : {&inputs_, &outputs_})
        std::erase_if(*list,
                      [&](const std::string& address) { return std::ranges::contains(selected, address); });
    if (!removes) addresses.append_range(selected);
    refresh();
}

void CutBar::cutAroundSelection() {
    const Boundary boundary = boundaryOf(document_.index(), document_.viewState().selectedNodes());
    inputs_ = addressesOf(document_.index(), boundary.inputs);
    outputs_ = addressesOf(document_.index(), boundary.outputs);
    refresh();
}

void CutBar::cancel() {
    inputs_.clear();
    outputs_.clear();
    refresh();
    canvas_.setFocus();
}

// Forgets the tensors that are gone, or that the graph which is shown cannot see.
std::vector<ValueRef> CutBar::resolve(StringList& addresses) const {
    std::vector<ValueRef> values;
    std::erase_if(addresses, [&](const std::string& address) {
        const std::vector<ValueRef> found = findValues(document_.index(), address);
        const bool isSeen =
            found.size() == 1 && document_.index().lookUp(document_.picture()->diagram().scope,
                                                          document_.index().value(found[0]).name) == found[0];
        if (isSeen) values.push_back(found[0]);
        return !isSeen;
    });
    return values;
}

void CutBar::refresh() {
    const ModelIndex& index = document_.index();
    const ScopeRef scope = document_.picture()->diagram().scope;
    const std::vector<ValueRef> inputs = resolve(inputs_);
    std::vector<ValueRef> outputs = resolve(outputs_);
    setVisible(!inputs.empty() || !outputs.empty());
    if (isHidden()) return canvas_.setCutPreview(std::nullopt);
    if (outputs.empty()) {
        const std::vector<bool> isAfter = findDownstream(index, inputs);
        outputs = index.scope(scope).outputs;
        std::erase_if(outputs, [&](ValueRef output) {
            return index.value(output).producer == kNone || !isAfter[index.value(output).producer];
        });
    }
    keptOutputs_ = addressesOf(index, outputs);
    const std::vector<bool> isKept = findUpstream(index, scope, outputs, inputs);
    canvas_.setCutPreview(CutPreview{isKept, inputs, outputs});

    const StringList further = furtherInputs(index, scope, isKept, inputs);
    std::string text =
        formatted("Keeps {} of {}, from {} to {}.", formatCount(std::ranges::count(isKept, true)),
                  counted(index.scope(scope).nodes.size(), "node"),
                  inputs.empty() ? "the inputs" : quoteSome(inputs_), quoteSome(keptOutputs_));
    if (!inputs.empty() && !further.empty())
        text += formatted(" The chosen inputs do not suffice: it also needs {}.", quoteSome(further));
    summary_->setText(outputs.empty() ? tr("No output follows from these inputs. Choose one too.")
                                      : toQt(text));
    keep_->setEnabled(!outputs.empty());
    halves_->setEnabled(scope == kMainScope && inputs_.empty() != outputs_.empty());
}

void CutBar::keepPart() {
    if (isHidden() || !keep_->isEnabled())
        return document_.tell(Notice::Level::Note, tr("First select where to cut, and press C."));
    Edit edit{"extract", {{"outputs", keptOutputs_}}};
    if (!inputs_.empty())
        edit.arguments = {{"inputs", inputs_}, {"outputs", keptOutputs_}, {"keep_inputs", {}}};
    document_.apply({edit}, [this](const Result<void>& applied) {
        if (applied) {
            cancel();
        } else {
            document_.tell(applied.error());
        }
    });
}

void CutBar::saveHalves() {
    if (isHidden() || !halves_->isEnabled())
        return document_.tell(Notice::Level::Note,
                              tr("First select where to cut the main graph in two, and press C."));
    const auto halves = attempt(
        [&] { return halvingEdits(document_.index(), resolve(inputs_.empty() ? outputs_ : inputs_)); });
    if (!halves) return document_.tell(halves.error());
    askAndSaveHalves(document_, *halves, window());
}

}  // namespace scalpel
