#include "ui/panels/history_panel.h"

#include <QPushButton>
#include <QUndoView>

#include "ui/dialogs/clipboard.h"
#include "ui/kit/widgets.h"

namespace scalpel {

HistoryPanel::HistoryPanel(Document& document, QWidget* parent) : QWidget(parent) {
    auto* steps = new QUndoView(&document.history());
    steps->setAccessibleName(tr("History"));
    steps->setEmptyLabel(tr("As opened"));
    const auto copyButton = [&](const QString& caption, Script script) {
        auto* button = new QPushButton(caption);
        button->setEnabled(false);
        connect(&document.history(), &History::canUndoChanged, button, &QWidget::setEnabled);
        connect(button, &QPushButton::clicked, this, [&document, script] { copyHistory(document, script); });
        return button;
    };
    layOutPanel(*this, wrappingLabel(tr("Click a step to go there."), "faint"),
                {copyButton(tr("Copy as a command"), Script::CommandLine),
                 copyButton(tr("Copy as Python"), Script::Python)},
                steps);
}

}  // namespace scalpel
