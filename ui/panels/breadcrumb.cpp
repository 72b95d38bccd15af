#include "ui/panels/breadcrumb.h"

#include <QBoxLayout>

#include "core/base/text.h"
#include "core/model/address.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

constexpr size_t kMostSteps = 4;
constexpr size_t kMostSiblings = 4;

QString shortName(std::string_view name) {
    return toQt(elide(printable(name), 28));
}

}  // namespace

Breadcrumb::Breadcrumb(Document& document, QWidget* parent) : QWidget(parent), document_(document) {
    setAccessibleName(tr("Path of the graph"));
    setRole(this, "bar");
    setFixedHeight(34);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(8, 0, 8, 1);
    layout->setSpacing(4);
    layout->setAlignment(Qt::AlignLeft);
    connect(&document, &Document::changed, this, [this](Document::Changes changes) {
        if (changes.testFlag(Document::Change::Picture)) rebuild();
    });
}

void Breadcrumb::rebuild() {
    const size_t steps = document_.viewState().trail().size();
    if (steps == 1 && layout()->count() == 1) return;  // It shows only "main", which no edit changes.
    while (QLayoutItem* item = layout()->takeAt(0)) {
        item->widget()->hide();
        item->widget()->deleteLater();
        delete item;
    }
    for (size_t depth = 0; depth < steps; ++depth) {
        if (depth == 0 || depth + kMostSteps > steps) addStep(depth);
        if (depth == 0 && steps > kMostSteps) layout()->addWidget(plainLabel("› …", "faint"));
    }
}

void Breadcrumb::addStep(size_t depth) {
    const ModelIndex& index = document_.index();
    const ScopeRef ref = findScope(index, document_.viewState().trail()[depth]);
    if (ref == kNone) return;
    const Scope& scope = index.scope(ref);
    const auto addButton = [this](const QString& text, const auto& onClick) {
        auto* button = new QToolButton;
        button->setText(withoutMnemonics(text));
        connect(button, &QToolButton::clicked, this, onClick);
        layout()->addWidget(button);
        return button;
    };
    if (depth > 0) layout()->addWidget(plainLabel("› ", "faint"));
    const Node* owner = scope.owner == kNone ? nullptr : index.node(scope.owner).node;
    if (owner)
        layout()->addWidget(
            plainLabel(shortName(owner->name.empty() ? owner->op : owner->name) + "  ›", "faint"));
    addButton(shortName(owner ? scope.attribute->name : scope.address),
              [this, depth] { document_.viewState().leaveTo(depth); });
    if (!owner || depth + 1 < document_.viewState().trail().size()) return;

    for (const ScopeRef sibling : index.node(scope.owner).bodies | std::views::take(kMostSiblings)) {
        if (sibling == ref) continue;
        setRole(addButton(tr("show %1").arg(shortName(index.scope(sibling).attribute->name)),
                          [this, depth, sibling] {
                              document_.viewState().leaveTo(depth - 1);
                              document_.viewState().enter(sibling);
                          }),
                "faint");
    }
}

}  // namespace scalpel
