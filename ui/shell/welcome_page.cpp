#include "ui/shell/welcome_page.h"

#include <QBoxLayout>
#include <QDir>
#include <QPushButton>
#include <QStandardPaths>

#include "core/base/error.h"
#include "ui/kit/preferences.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

QPushButton* addLink(QWidget* column, const QString& text, const QString& toolTip) {
    auto* link =
        new QPushButton(withoutMnemonics(column->fontMetrics().elidedText(text, Qt::ElideMiddle, 230)));
    link->setProperty("link", true);
    link->setCursor(Qt::PointingHandCursor);
    link->setToolTip(plainToolTip(toolTip));
    column->layout()->addWidget(link);
    return link;
}

QWidget* makeColumn(const QString& heading) {
    auto* column = new QWidget;
    auto* layout = new QVBoxLayout(column);
    layout->setSpacing(0);
    layout->setAlignment(Qt::AlignTop);
    QLabel* label = plainLabel(heading.toUpper(), "heading");
    label->setContentsMargins(5, 0, 0, 6);
    layout->addWidget(label);
    return column;
}

}  // namespace

WelcomePage::WelcomePage(QWidget* parent) : QWidget(parent), recent_(makeColumn(tr("Recent"))) {
    auto* icon = new QLabel;
    icon->setPixmap(QIcon(":/icons/onnx-scalpel.svg").pixmap(56));
    auto* open = new QPushButton(tr("Open a model…"));
    open->setProperty("primary", true);
    connect(open, &QPushButton::clicked, this, &WelcomePage::browseRequested);
    auto* target = new QWidget;
    setRole(target, "drop");
    auto* invitation = new QVBoxLayout(target);
    invitation->setContentsMargins(32, 36, 32, 36);
    invitation->setSpacing(12);
    for (QWidget* part :
         QList<QWidget*>{icon, plainLabel("Scalpel", "title"),
                         plainLabel(tr("Drop an ONNX model here to see it and edit it."), "faint"), open}) {
        invitation->addWidget(part, 0, Qt::AlignHCenter);
    }

    QWidget* samples = makeColumn(tr("Samples"));
    for (const QString& name : QDir(":/samples").entryList()) {
        connect(addLink(samples, name, {}), &QPushButton::clicked, this, [this, name] { openSample(name); });
    }
    auto* card = new QWidget;
    card->setFixedWidth(560);
    auto* grid = new QGridLayout(card);
    grid->setVerticalSpacing(14);
    grid->addWidget(target, 0, 0, 1, 2);
    grid->addWidget(samples, 1, 0);
    grid->addWidget(recent_, 1, 1);
    (new QVBoxLayout(this))->addWidget(card, 0, Qt::AlignCenter);
}

void WelcomePage::showEvent(QShowEvent* /*event*/) {
    qDeleteAll(recent_->findChildren<QPushButton*>());
    const QStringList files = recentFiles().mid(0, 6);
    for (const QString& file : files) {
        connect(addLink(recent_, QFileInfo(file).fileName(), file), &QPushButton::clicked, this,
                [this, file] { emit openRequested(toPath(file)); });
    }
    recent_->setVisible(!files.empty());
}

// The samples are inside the program. A copy on disk can be saved and reloaded like any other model.
void WelcomePage::openSample(const QString& name) {
    const Path copy = toPath(QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation)) /
                      "samples" / toPath(name);
    const Result<void> copied = attempt([&] {
        if (!stampOf(copy)) writeWholeFile(copy, readResource(":/samples/" + name).toStdString());
    });
    if (!copied) return showError(this, tr("Cannot open the sample"), toQt(copied.error().message));
    emit openRequested(copy);
}

}  // namespace scalpel
