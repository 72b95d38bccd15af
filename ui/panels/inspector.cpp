#include "ui/panels/inspector.h"

#include <QApplication>
#include <QEvent>
#include <QScrollBar>

#include "core/analysis/catalogue.h"
#include "core/analysis/foldability.h"
#include "core/analysis/labels.h"
#include "core/analysis/shapes/size_names.h"
#include "core/base/text.h"
#include "core/display/hidden_nodes.h"
#include "core/edit/surgery/new_node.h"
#include "core/edit/surgery/outputs.h"
#include "core/model/address.h"
#include "ui/dialogs/edit_dialog.h"
#include "ui/dialogs/marking.h"
#include "ui/dialogs/metadata_dialog.h"
#include "ui/dialogs/node_dialogs.h"
#include "ui/dialogs/weight_dialog.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"
#include "ui/panels/property_sheet.h"

namespace scalpel {
namespace {

constexpr size_t kMostListed = 40;

class Page {
    Q_DECLARE_TR_FUNCTIONS(Inspector)

public:
    Page(Document& document, PropertySheet& sheet)
        : document_(document),
          index_(document.index()),
          shapes_(document.picture()->snapshot()->shapes()),
          sizes_(document.picture()->snapshot()->sizes()),
          names_(document.picture()->snapshot()->sizeNames()),
          sheet_(sheet) {}

    // The overview is null until it has been worked out.
    void fill(const OverviewSheet* overview, const std::pair<QString, bool>& verdict) {
        const Selection& selection = document_.viewState().selection();
        if (selection.empty()) return fillModel(overview, verdict);
        if (selection.size() == 1)
            return selection[0].node != kNone ? fillNode(selection[0].node) : fillTensor(selection[0].value);
        if (document_.viewState().selectedLayer() >= 0)
            return fillLayer(document_.viewState().selectedLayer());
        sheet_.addTitle(toQt(counted(selection.size(), "item")), tr("Selection"));
        addOutputCheckBox();
        sheet_.addHeading(tr("Tensors"));
        addSome(document_.viewState().selectedTensors(),
                [this](size_t, ValueRef tensor) { addTensorLink("", tensor); });
    }

private:
    template <class Items, class Add>
    void addSome(const Items& items, const Add& add) {
        for (size_t i = 0; i < std::min(items.size(), kMostListed); ++i) add(i, items[i]);
        if (items.size() > kMostListed)
            sheet_.addParagraph(tr("and %1 more").arg(toQt(formatCount(items.size() - kMostListed))));
    }

    std::function<void()> revealing(Match match) const {
        return [&document = document_, match] { document.viewState().reveal(match); };
    }

    void addTensorLink(const std::string& name, ValueRef tensor) {
        if (tensor == kNone) return;
        std::string detail = toString(names_.type(tensor));
        const TensorPtr constant = index_.constant(tensor);
        if (constant && summarise(*constant).starts_with('=')) detail += " " + summarise(*constant);
        const QString text = displayName(index_.value(tensor).name);
        if (name.empty()) return sheet_.addWideLink(text, toQt(detail), revealing({.value = tensor}));
        sheet_.addLink(toQt(name), text, toQt(detail), revealing({.value = tensor}));
    }

    void addNodeLink(NodeRef ref) {
        const IndexedNode& entry = index_.node(ref);
        const bool isElsewhere = entry.scope != document_.picture()->diagram().scope;
        sheet_.addLink(displayName(entry.node->op), displayName(nodeLabel(*entry.node)),
                       isElsewhere ? toQt("in " + describeScope(index_, entry.scope)) : "",
                       revealing({.node = ref}));
    }

    void addScopeLink(const QString& name, ScopeRef scope) {
        sheet_.addLink(name, tr("Open its %1").arg(toQt(counted(index_.scope(scope).nodes.size(), "node"))),
                       "", [&document = document_, scope] { document.viewState().enter(scope); });
    }

    void addOutputCheckBox() {
        const std::vector<ValueRef> tensors = document_.viewState().selectedTensors();
        if (tensors.empty()) return;
        const bool isMarked = areModelOutputs(index_, tensors);
        const auto obstacle = isMarked ? std::nullopt : whyNotAnOutput(index_, tensors.front());
        sheet_.addCheckBox(tensors.size() == 1 ? tr("Output of the model") : tr("Outputs of the model"),
                           isMarked, !obstacle, [&document = document_, &sheet = sheet_, tensors] {
                               toggleOutputs(document, tensors, sheet.window());
                           });
        if (obstacle) sheet_.addParagraph(toQt(*obstacle));
    }

    void addButton(const QString& text, const std::function<void(Document&, QWidget*)>& act) {
        // Queued, because the edit may remove the button while the dialog is still open.
        sheet_.addButton(text, [&document = document_, act] {
            QTimer::singleShot(0, &document,
                               [&document, act] { act(document, QApplication::activeWindow()); });
        });
    }

    void fillLayer(int index) {
        const Diagram& diagram = document_.picture()->diagram();
        const Layer& layer = diagram.layers->all[index];
        sheet_.addTitle(toQt(layer.name), tr("Layer"));
        sheet_.addProperty(layer.isStack ? tr("Its layers") : tr("Class"), toQt(layer.type));
        sheet_.addProperty(tr("Holds"), toQt(layer.summary));
        if (layer.path != layer.name) sheet_.addProperty(tr("Path"), toQt(layer.path));
        sheet_.addProperty(tr("Nodes"), toQt(formatCount(layer.operatorCount)));
        if (!layer.oddity.empty())
            sheet_.addWarning(layer.isStack
                                  ? tr("Of its layers, %1 in operators or weights.").arg(toQt(layer.oddity))
                                  : tr("Its operators or weights differ from the rest of its stack."));
        const bool isOpen = diagram.isLayerOpen[index];
        addButton(isOpen ? tr("Close the layer") : tr("Open the layer"),
                  [=](Document& document, QWidget*) { document.viewState().setLayerOpen(index, !isOpen); });
        const Boundary boundary = boundaryOf(index_, layer.nodes);
        sheet_.addHeading(tr("Inputs"));
        addSome(boundary.inputs,
                [this](size_t i, ValueRef input) { addTensorLink(std::to_string(i), input); });
        sheet_.addHeading(tr("Outputs"));
        addSome(boundary.outputs,
                [this](size_t i, ValueRef output) { addTensorLink(std::to_string(i), output); });
    }

    // The outline has them all.
    void addInterface(const QString& heading, std::span<const ValueRef> tensors) {
        constexpr size_t kMostShown = 4;
        if (!tensors.empty()) sheet_.addHeading(heading);
        for (const ValueRef tensor : tensors | std::views::take(kMostShown))
            sheet_.addWideLink(displayName(index_.value(tensor).name), toQt(toString(names_.type(tensor))),
                               revealing({.value = tensor}));
        if (tensors.size() > kMostShown)
            sheet_.addParagraph(tr("and %1 more").arg(toQt(formatCount(tensors.size() - kMostShown))));
    }

    void addInputButtons(const ValueInfo& input) {
        const auto addForm = [this](const QString& caption, const Edit& edit) {
            addButton(caption,
                      [edit](Document& document, QWidget* parent) { askAndApply(document, edit, parent); });
        };
        if (!input.type.isTensor()) return;
        addForm(tr("Set its shape or type…"), {"inputs", {{"inputs", {typedName(input.name, input.type)}}}});
        addForm(tr("Freeze it at a value…"), {"freeze_inputs", {{"values", {input.name + '='}}}});
    }

    void fillModel(const OverviewSheet* overview, const std::pair<QString, bool>& verdict) {
        const Model& model = *index_.model();
        const ScopeRef scope = document_.picture()->diagram().scope;
        if (scope != kMainScope) {
            sheet_.addTitle(toQt(describeScope(index_, scope)).mid(4), tr("Graph"));
            sheet_.addProperty(tr("Nodes"), toQt(formatCount(index_.scope(scope).nodes.size())));
            sheet_.addParagraph(tr("Dashed pills are tensors from outside. Backspace goes back."));
            sheet_.addHeading(tr("Inputs"));
            addSome(index_.scope(scope).inputs,
                    [this](size_t i, ValueRef input) { addTensorLink(std::to_string(i), input); });
            sheet_.addHeading(tr("Results"));
            addSome(index_.scope(scope).outputs,
                    [this](size_t i, ValueRef output) { addTensorLink(std::to_string(i), output); });
            return;
        }
        sheet_.addTitle(displayName(document_.file().path().filename().string()), tr("Model"));
        if (overview) overview->addNumbers(sheet_);
        if (verdict.second) {
            sheet_.addWarning(verdict.first);
        } else {
            sheet_.addProperty(tr("Target"), verdict.first);
        }
        addInterface(tr("Inputs"), index_.requiredInputs());
        addInterface(tr("Outputs"), index_.scope(kMainScope).outputs);
        if (overview) overview->addOperators(sheet_, document_);
        sheet_.addHeading(tr("File"));
        sheet_.addProperty(tr("Graph"), displayName(model.graph->name));
        sheet_.addProperty(tr("Producer"), displayName(trim(model.producer + " " + model.producerVersion)));
        sheet_.addProperty(tr("IR version"), QString::number(model.irVersion));
        sheet_.addProperty(tr("Imports"), toQt(describeOpsets(model.opsets)));
        sheet_.addProperty(tr("Description"), prose(model.doc));
        if (!model.metadata.empty()) sheet_.addHeading(tr("Metadata"));
        addSome(model.metadata, [this](size_t, const KeyValue& entry) {
            sheet_.addProperty(displayName(entry.key), prose(entry.value));
        });
        addButton(tr("Edit metadata…"), editMetadata);
        if (!model.functions.empty()) sheet_.addHeading(tr("Functions"));
        std::vector<ScopeRef> functions;
        for (ScopeRef ref = 1; ref < std::ssize(index_.scopes()); ++ref) {
            if (index_.scope(ref).owner == kNone) functions.push_back(ref);
        }
        addSome(functions, [this](size_t, ScopeRef ref) {
            addScopeLink(displayName(index_.scope(ref).function->name), ref);
        });
    }

    void fillNode(NodeRef ref) {
        const IndexedNode& entry = index_.node(ref);
        const Node& node = *entry.node;
        const auto info = lookUpOperator(node, index_.opsets(entry.scope));
        sheet_.addTitle(toQt(qualifiedOp(node)), tr("Node"));
        sheet_.addProperty(tr("Name"), displayName(node.name));
        sheet_.addProperty(tr("Note"), prose(node.doc));
        sheet_.addProperty(tr("Stays FP32"), toQt(node.remark));
        if (isQuantiserNode(entry)) addQuantisation(ref);
        if (const auto problem = shapes_.problems.find(ref); problem != shapes_.problems.end())
            sheet_.addWarning(toQt(problem->second));
        addOutputCheckBox();

        if (!node.attributes.empty() || entry.callee != kNone) sheet_.addHeading(tr("Attributes"));
        addSome(node.attributes, [this](size_t, const Attribute& attribute) {
            if (!attribute.graph)
                sheet_.addProperty(displayName(attribute.name), toQt(summarise(attribute, 32)));
        });
        addSome(entry.bodies, [this](size_t, ScopeRef body) {
            addScopeLink(displayName(index_.scope(body).attribute->name), body);
        });
        if (entry.callee != kNone) addScopeLink(tr("Function"), entry.callee);
        if (info->attributes.size() > entry.bodies.size() || info->since == 0)
            addButton(tr("Edit attributes…"),
                      [ref](Document& document, QWidget* parent) { editAttributes(document, ref, parent); });
        if (!entry.inputs.empty()) sheet_.addHeading(tr("Inputs"));
        addSome(entry.inputs,
                [&](size_t slot, ValueRef input) { addTensorLink(info->inputName(slot), input); });
        sheet_.addHeading(tr("Outputs"));
        addSome(entry.outputs,
                [&](size_t slot, ValueRef output) { addTensorLink(info->outputName(slot), output); });
        sheet_.addHeading(tr("Folding"));
        sheet_.addParagraph(toQt(explainFolding(shapes_, ref)));
        if (info->doc.empty()) return;
        sheet_.addHeading(tr("Documentation, since opset %1").arg(info->since));
        sheet_.addParagraph(reflowed(info->doc));
    }

    void addDeclaration(ValueRef ref) {
        const Value& value = index_.value(ref);
        const Type declared = value.stored ? value.stored->type : Type();
        if (declared != shapes_.type(ref)) sheet_.addProperty(tr("Declared as"), toQt(toString(declared)));
        if (declared.isTensor() && !declared.shape)
            sheet_.addWarning(tr("This output has no shape, and ONNX's checker wants one."));
        addButton(tr("Declare type…"),
                  [ref](Document& document, QWidget* parent) { declareOutputType(document, ref, parent); });
    }

    void addStoredValues(const Tensor& tensor) {
        sheet_.addHeading(tr("Values"));
        sheet_.addProperty(tr("Size"), toQt(formatBytes(tensor.storedSize())));
        if (tensor.external) sheet_.addProperty(tr("Data file"), displayName(tensor.external->location()));
        if (tensor.isReadable()) return sheet_.addParagraph(toQt(formatValues(tensor, 48)));
        sheet_.addWarning(
            tr("The values are not available. File ▸ Locate external data names their folder."));
    }

    void addBounds(ValueRef ref) {
        if (const Clamp* clamp = sizes_.clampOn(ref)) {
            sheet_.addProperty(tr("Bound"), toQt(formatBound(shapes_, *clamp)));
        }
        if (const UnboundedSize* size = sizes_.find(ref)) {
            sheet_.addWarning(tr("Its value sizes %1, and comes from %2 with no cap on the way. %3")
                                  .arg(toQt(describeReaders(index_, size->readers)),
                                       toQt(describeSource(index_, size->path.front())),
                                       toQt(size->obstacle)));
        }
    }

    void addQuantisation(NodeRef quantiser) {
        if (quantiser == kNone) return;
        for (const auto& [name, text] : describeQuantiser(shapes_, quantiser))
            sheet_.addProperty(toQt(name), toQt(text));
    }

    void fillTensor(ValueRef ref) {
        const Value& value = index_.value(ref);
        const Type type = names_.type(ref);
        const TensorPtr stored = index_.storedValue(ref);
        QString kind = value.input ? tr("Input") : tr("Tensor");
        if (stored) kind = index_.isOverridable(ref) ? tr("Input with a default") : tr("Constant");
        sheet_.addTitle(displayName(value.name), kind);
        if (!value.isDefined()) sheet_.addWarning(tr("Nothing in the model produces this tensor."));
        sheet_.addProperty(tr("Type"), type.isKnown()
                                           ? toQt(toString(Type{type.element, std::nullopt, type.wrappers}))
                                           : tr("unknown"));
        sheet_.addProperty(tr("Shape"), type.shape ? toQt(toString(*type.shape)) : tr("unknown"));
        for (const std::string& line : names_.explain(ref)) sheet_.addParagraph(toQt(line));
        const std::optional<Exprs>& values = shapes_.fact(ref).values;
        if (!stored && values && std::ranges::none_of(*values, &Expr::hasUnknowns)) {
            sheet_.addProperty(tr("Value"), displayName(join(*values | std::views::transform(&Expr::text) |
                                                                 std::ranges::to<std::vector>(),
                                                             ", ")));
        }
        addBounds(ref);
        addQuantisation(findQuantiserOf(index_, ref));
        addOutputCheckBox();
        if (value.input && value.scope == kMainScope && !stored) addInputButtons(*value.input);
        if (isModelOutput(index_, ref)) addDeclaration(ref);
        if (stored) addStoredValues(*stored);
        if (stored)
            addButton(tr("Show all values…"),
                      [ref](Document& document, QWidget* parent) { showWeight(document, ref, parent); });
        if (value.producer != kNone) {
            sheet_.addHeading(tr("Producer"));
            addNodeLink(value.producer);
        }
        if (!value.uses.empty()) sheet_.addHeading(tr("Readers"));
        addSome(value.uses, [this](size_t, const Use& use) { addNodeLink(use.reader); });
    }

    Document& document_;
    const ModelIndex& index_;
    const Shapes& shapes_;
    const Sizes& sizes_;
    const SizeNames& names_;
    PropertySheet& sheet_;
};

}  // namespace

Inspector::Inspector(Document& document, QWidget* parent)
    : QScrollArea(parent), document_(document), sheet_(new PropertySheet) {
    setAccessibleName(tr("Inspector"));
    setRole(this, "panel");
    setWidgetResizable(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setMinimumWidth(220);
    setWidget(sheet_);
    // The pause keeps both cores for the drawing, and for a quick run of edits.
    pause_.setSingleShot(true);
    connect(&pause_, &QTimer::timeout, this, &Inspector::countInBackground);
    connect(&document.history(), &History::modelChanged, this, [this] { verdict_ = {}; });
    connect(&document.history(), &History::restarted, this, [this] { overview_.reset(); });
    connect(&document, &Document::changed, this, [this](Document::Changes changes) {
        const bool isUpToDate =
            document_.picture() && document_.index().model() == document_.history().model();
        const bool showsFileName = isUpToDate && document_.viewState().selection().empty();
        if (changes == Document::Change::Selection) verticalScrollBar()->setValue(0);
        if (changes.testFlag(Document::Change::Selection) ||
            (changes.testFlag(Document::Change::File) && showsFileName))
            refill();
    });
}

// A scroll area would resize the sheet only in the next round of events, and squeezed rows may be painted
// before.
bool Inspector::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == QEvent::LayoutRequest && watched == widget()) QScrollArea::event(event);
    return QScrollArea::eventFilter(watched, event);
}

void Inspector::showVerdict(const QString& text, bool isBad) {
    verdict_ = {text, isBad};
    if (document_.picture() && document_.viewState().selection().empty()) refill();
}

void Inspector::countInBackground() {
    const auto work = [snapshot = document_.picture()->snapshot(),
                       options = document_.samples.inputs.sample](const Progress& progress) {
        const auto sizes = attempt([&] { return sampleDimensions(snapshot->index(), options); });
        return OverviewSheet{
            snapshot,
            makeOverview(snapshot->shapes(progress), sizes.value_or(std::map<std::string, int64_t>())),
            countOperators(snapshot->index())};
    };
    job_.start({}, work, [this](const Result<OverviewSheet>& overview) {
        if (!overview) {
            overview_.reset();
            return;
        }
        overview_ = *overview;
        if (document_.viewState().selection().empty()) refill();
    });
}

// After an edit the earlier numbers stay until the new ones are there, so that the sheet does not jump.
void Inspector::refill() {
    constexpr int kPauseAfterEdit = 40;
    const bool isCounted = overview_ && overview_->snapshot == document_.picture()->snapshot();
    if (!isCounted && document_.viewState().selection().empty())
        pause_.start(overview_ ? kPauseAfterEdit : 0);
    sheet_->fill([this] { Page(document_, *sheet_).fill(overview_ ? &*overview_ : nullptr, verdict_); });
}

}  // namespace scalpel
