#include "ui/dialogs/pattern_dialogs.h"

#include <QFormLayout>
#include <QHeaderView>
#include <QTreeWidget>

#include "core/base/text.h"
#include "core/edit/decompose/decompose.h"
#include "core/edit/fuse/fuse.h"
#include "ui/dialogs/edit_dialog.h"
#include "ui/document/waiting.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

struct Offer {
    std::string op;
    size_t count = 0;
    QString remark;
    bool isTicked = false;
};

using Offers = std::vector<Offer>;

QTreeWidget* listOf(const Offers& offers) {
    constexpr int kMostShownRows = 12;
    auto* list = new QTreeWidget;
    list->setAccessibleName(QObject::tr("Operators"));
    list->setHeaderLabels({QObject::tr("Operator"), QObject::tr("Found"), QString()});
    list->setRootIsDecorated(false);
    list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    for (const Offer& offer : offers) {
        auto* row = new QTreeWidgetItem(list, {toQt(offer.op), toQt(formatCount(offer.count)), offer.remark});
        row->setCheckState(0, offer.isTicked ? Qt::Checked : Qt::Unchecked);
        row->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
    }
    list->setCurrentItem(list->topLevelItem(0));
    const int rows = std::min(list->topLevelItemCount(), kMostShownRows);
    list->setFixedHeight(list->header()->sizeHint().height() + (rows + 1) * list->sizeHintForRow(0));
    return list;
}

void chooseOperators(Document& document, const std::string& editId, const QString& nothingFound,
                     Offers (*find)(const SnapshotPtr&, const Progress&), QWidget* parent) {
    const Result<Offers> offers = waitFor<Offers>(
        document, [&](const auto& finish) { document.study(QObject::tr("Searching"), find, finish); });
    if (!offers && offers.error().kind == ErrorKind::Cancelled) return;  // The document may be gone.
    if (!offers) return document.tell(offers.error());
    if (offers->empty()) return document.tell(Notice::Level::Report, nothingFound);

    const EditKind& kind = requireEditKind(editId);
    QDialog dialog(parent);
    QFormLayout* form = layOutDialog(dialog, toQt(kind.title), toQt(kind.help) + '.', toQt(kind.title));
    QTreeWidget* list = listOf(*offers);
    form->addRow(list);
    runUntilValid(dialog, *form, [&] {
        StringList ticked;
        for (int row = 0; row < list->topLevelItemCount(); ++row) {
            if (list->topLevelItem(row)->checkState(0) == Qt::Checked) ticked.push_back((*offers)[row].op);
        }
        if (ticked.empty()) fail("Tick at least one operator.");
        applyAndWait(document, {editId, {{"operators", ticked}}});
    });
}

Offers offerFusions(const SnapshotPtr& snapshot, const Progress& progress) {
    const int64_t opset = snapshot->index().standardOpset(kMainScope);
    Offers offers;
    for (const FusionCount& found : countFusions(snapshot, progress)) {
        const bool isAvailable = found.opset <= opset;
        const QString remark = QObject::tr("Raises the opset from %1 to %2").arg(opset).arg(found.opset);
        if (found.count > 0)
            offers.push_back({found.op, found.count, isAvailable ? QString() : remark, isAvailable});
    }
    return offers;
}

// ONNX Runtime's own are ticked, since no other target takes them.
Offers offerDecompositions(const SnapshotPtr& snapshot, const Progress& /*progress*/) {
    Offers offers;
    for (const auto& [op, count] : countDecomposable(snapshot->index())) {
        const bool isRuntimes = isRuntimeOperator(op);
        offers.push_back({op, count, isRuntimes ? QObject::tr("Not standard ONNX") : QString(), isRuntimes});
    }
    return offers;
}

}  // namespace

void chooseFusions(Document& document, QWidget* parent) {
    chooseOperators(document, "fuse", QObject::tr("Nothing in this model can be fused."), offerFusions,
                    parent);
}

void chooseDecompositions(Document& document, QWidget* parent) {
    chooseOperators(document, "decompose", QObject::tr("Nothing in this model can be decomposed."),
                    offerDecompositions, parent);
}

}  // namespace scalpel
