#include "ui/shell/status_bar.h"

#include <QBoxLayout>
#include <QProgressBar>

#include "core/analysis/labels.h"
#include "core/base/text.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"

namespace scalpel {

StatusBar::StatusBar(QWidget* parent)
    : QStatusBar(parent),
      summary_(plainLabel({}, "faint")),
      note_(plainLabel({})),
      activity_(new QWidget),
      activityTitle_(plainLabel({}, "faint")),
      progress_(new QProgressBar) {
    setSizeGripEnabled(false);
    setFixedHeight(28);
    summary_->setContentsMargins(6, 0, 16, 0);
    note_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    addWidget(summary_);
    addWidget(note_, 1);

    progress_->setTextVisible(false);
    progress_->setFixedWidth(140);
    QToolButton* cancel = iconButton("close", tr("Cancel"));
    connect(cancel, &QToolButton::clicked, this, [this] {
        if (document_) document_->cancelRunningJob();
    });
    auto* layout = new QHBoxLayout(activity_);
    layout->setContentsMargins(0, 0, 4, 0);
    for (QWidget* part : QList<QWidget*>{activityTitle_, progress_, cancel}) layout->addWidget(part);
    addPermanentWidget(activity_);
    activity_->hide();
    delay_.setSingleShot(true);
    delay_.setInterval(100);
    connect(&delay_, &QTimer::timeout, activity_, &QWidget::show);
}

void StatusBar::setDocument(Document* document) {
    if (document_) document_->disconnect(this);
    document_ = document;
    showNote({});
    showSummary();
    showActivity();
    if (!document) return;
    connect(document, &Document::changed, this, [this](Document::Changes changes) {
        if (changes.testFlag(Document::Change::File)) showNote({});
        if (changes.testFlag(Document::Change::Picture)) showSummary();
        if (changes.testFlag(Document::Change::Activity)) showActivity();
    });
    connect(document, &Document::noticed, this, [this](const Notice& notice) {
        if (notice.level == Notice::Level::Note) showNote(notice.text);
    });
}

void StatusBar::showSummary() {
    if (!document_ || !document_->picture()) return summary_->clear();
    const ModelIndex& index = document_->index();
    summary_->setText(toQt(formatted("{} · {} · {}", counted(index.nodes().size(), "node"),
                                     elide(describeOpsets(index.model()->opsets), 50),
                                     formatBytes(document_->picture()->weightBytes()))));
}

void StatusBar::showActivity() {
    const Job* job = document_ ? document_->runningJob() : nullptr;
    if (!job) {
        delay_.stop();
        activity_->hide();
        return;
    }
    activityTitle_->setText(job->title());
    progress_->setRange(0, job->fraction() ? 100 : 0);
    progress_->setValue(static_cast<int>(100 * job->fraction().value_or(0)));
    if (!delay_.isActive()) delay_.start();
}

void StatusBar::showNote(const QString& text) {
    noteText_ = text;
    note_->setText(note_->fontMetrics().elidedText(text, Qt::ElideRight, note_->width()));
    note_->setToolTip(plainToolTip(text));
}

void StatusBar::resizeEvent(QResizeEvent* event) {
    QStatusBar::resizeEvent(event);
    showNote(noteText_);
}

}  // namespace scalpel
