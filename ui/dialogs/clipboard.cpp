#include "ui/dialogs/clipboard.h"

#include <QApplication>
#include <QClipboard>
#include <QDateTime>
#include <QMimeData>
#include <QStandardPaths>

#include "core/analysis/labels.h"
#include "core/base/text.h"
#include "core/edit/script.h"
#include "core/edit/surgery/extract.h"
#include "core/workflow/saving.h"
#include "ui/kit/qt_text.h"

namespace scalpel {
namespace {

struct CopiedNodes final : QMimeData {
    SnapshotPtr snapshot;
    std::vector<NodeRef> nodes;
};

// A paste is a merge with this file, so that recipes and journals can make it again.
Path newPastedFile() {
    const QString name = QDateTime::currentDateTime().toString("yyyy-MM-dd-HHmmss-zzz") + ".onnx";
    return toPath(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation)) / "onnx-scalpel" /
           "pasted" / toPath(name);
}

void revealLastOutput(Document& document) {
    const std::vector<ValueRef>& outputs = document.index().scope(kMainScope).outputs;
    if (!outputs.empty()) document.viewState().reveal({.value = outputs.back()});
}

}  // namespace

void copySelection(const Document& document) {
    QStringList names;
    for (const Match& match : document.viewState().selection()) {
        const Node* node = match.node == kNone ? nullptr : document.index().node(match.node).node;
        names << toQt(!node ? document.index().value(match.value).name : nodeLabel(*node));
    }
    auto* copied = new CopiedNodes;
    copied->setText(names.join('\n'));
    copied->snapshot = document.picture()->snapshot();
    copied->nodes = document.viewState().selectedNodes();
    QApplication::clipboard()->setMimeData(copied);
}

void pasteNodes(Document& document) {
    const auto* copied = dynamic_cast<const CopiedNodes*>(QApplication::clipboard()->mimeData());
    if (!copied || copied->nodes.empty())
        return document.tell(Notice::Level::Note,
                             Document::tr("First select nodes in a tab of this window, and copy them."));
    const Path file = newPastedFile();
    const auto save = [source = copied->snapshot, nodes = copied->nodes, file](const SnapshotPtr&,
                                                                               const Progress& progress) {
        std::filesystem::create_directories(file.parent_path());
        saveParts(source, std::array{PartToSave{cutAround(source->index(), nodes), file}}, {}, progress);
    };
    document.study(Document::tr("Pasting"), save, [&document, file](const Result<void>& saved) {
        if (!saved) return document.tell(saved.error());
        const Edit merge{
            "merge", {{"file", {file}}, {"side_by_side", {}}, {"share_nothing", {}}, {"prefix", {"pasted"}}}};
        document.apply({merge}, [&document](const Result<void>& merged) {
            if (!merged) return document.tell(merged.error());
            QObject::connect(
                &document.viewState(), &ViewState::pictureChanged, &document,
                [&document] { revealLastOutput(document); }, Qt::SingleShotConnection);
        });
    });
}

void copyHistory(Document& document, Script script) {
    const std::vector<Edit> steps = document.history().edits();
    const Path source = std::filesystem::absolute(document.file().openedPath());
    const Path target = Path(source).replace_filename(source.stem().string() + "_edited.onnx");
    QApplication::clipboard()->setText(
        toQt((script == Script::Python ? asPython : asCommandLine)(steps, source, target)));
    document.tell(Notice::Level::Note, Document::tr("Copied %1.").arg(toQt(counted(steps.size(), "step"))));
}

}  // namespace scalpel
