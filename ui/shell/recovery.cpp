#include "ui/shell/recovery.h"

#include <QDir>
#include <QMessageBox>
#include <QPushButton>

#include "core/base/text.h"
#include "ui/document/journal.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"
#include "ui/shell/document_view.h"
#include "ui/shell/main_window.h"

namespace scalpel {
namespace {

void offer(MainWindow& window, const Path& journal, const std::shared_ptr<QLockFile>& lock,
           std::set<std::string>& recovered) {
    const Result<Recipe> recipe = attempt([&] { return readRecipe(journal); });
    // It would be applied on top of the other one, so it waits for the next start.
    if (recipe && recovered.contains(recipe->source)) return;
    QMessageBox box(QMessageBox::Question, Journal::tr("Unsaved edits"), {}, QMessageBox::Discard, &window);
    box.setTextFormat(Qt::PlainText);
    box.setEscapeButton(box.addButton(Journal::tr("Ask again later"), QMessageBox::RejectRole));
    QString text =
        recipe ? Journal::tr("Scalpel ended with %1 to %2.")
                     .arg(toQt(counted(recipe->steps.size(), "unsaved edit")), toQt(quote(recipe->source)))
               : Journal::tr("Scalpel ended with unsaved edits, which cannot be read. %1")
                     .arg(toQt(recipe.error().message));
    const bool hasCopy = recipe && !recipe->sourceCopy.empty();
    if (recipe && !hasCopy && stampText(stampOf(recipe->source)) != recipe->sourceStamp)
        text += stampOf(recipe->source) ? Journal::tr(" The file has changed since, so check the result.")
                                        : Journal::tr(" The file is gone. The edits are a recipe in %1.")
                                              .arg(toQt(quote(journal.string())));
    box.setText(text);
    const bool canRecover = recipe && stampOf(hasCopy ? recipe->sourceCopy : recipe->source);
    QPushButton* recover =
        canRecover ? box.addButton(Journal::tr("Recover"), QMessageBox::AcceptRole) : nullptr;
    box.setDefaultButton(recover);
    if (box.exec() == QMessageBox::Discard) return discardJournal(journal);
    if (!recover || box.clickedButton() != recover) return;
    recovered.insert(recipe->source);
    ExternalDataOptions data{.ignore = recipe->ignoresData};
    if (!recipe->dataFolder.empty()) data.folder = recipe->dataFolder;
    if (hasCopy) {
        window.openCopy(recipe->sourceCopy, data);
    } else {
        window.open(recipe->source, data);
    }
    if (!window.currentView()) return;
    Document& document = window.currentView()->document();
    document.apply(recipe->steps, [&window, &document, journal, lock, hasCopy,
                                   source = recipe->source](const Result<void>& applied) {
        if (applied && hasCopy) document.file().standInFor(source);
        if (applied) return discardJournal(journal);
        showError(&window, Journal::tr("Not recovered"),
                  Journal::tr("%1\n\nThe edits are still a recipe in %2.")
                      .arg(toQt(applied.error().message), toQt(quote(journal.string()))));
    });
}

}  // namespace

void offerRecovery(MainWindow& window) {
    discardOrphanedCopies();
    std::set<std::string> recovered;
    for (const QFileInfo& file :
         QDir(fromPath(journalFolder())).entryInfoList({"*.json"}, QDir::Files, QDir::Time)) {
        const Path journal = toPath(file.filePath());
        if (const std::shared_ptr lock = lockJournal(journal)) offer(window, journal, lock, recovered);
    }
}

}  // namespace scalpel
