#include "ui/panels/side_panel.h"

#include <QBoxLayout>

#include "ui/canvas/side_view.h"
#include "ui/kit/widgets.h"

namespace scalpel {

SidePanel::SidePanel(Document& document, ModelRunner& runner, GraphView& canvas, QWidget* parent)
    : QWidget(parent), document_(document), title_(plainLabel({})), view_(new SideView(canvas)) {
    setRole(this, "panel");
    title_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QToolButton* close = iconButton("close", tr("Close the other model"));
    auto* header = new QHBoxLayout;
    header->setContentsMargins(20, 4, 6, 4);
    header->addWidget(title_, 1);
    header->addWidget(close);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(header);
    layout->addWidget(view_, 1);
    hide();

    connect(close, &QToolButton::clicked, this, &SidePanel::dismiss);
    connect(&runner, &ModelRunner::found, this, [this](const Findings& findings) {
        if (!findings.reference) return;
        reference_ = findings.reference;
        compared_ = findings.snapshot->model();
        title_->setText(reference_->title);
        draw();
    });
    connect(&document, &Document::changed, this, [this](Document::Changes changes) {
        if (changes.testFlag(Document::Change::Picture)) draw();
    });
}

// With the same graph and the same layers open.
void SidePanel::draw() {
    if (!reference_ || !document_.picture()) return;
    if (document_.history().model() != compared_) return dismiss();
    job_.start({}, document_.viewState().drawingOf(reference_->snapshot),
               [this](const Result<PicturePtr>& picture) {
                   if (!picture) return document_.tell(picture.error());
                   if (!reference_ || reference_->snapshot != (*picture)->snapshot()) return;
                   show();
                   view_->show(*picture, reference_->marks);
               });
}

void SidePanel::dismiss() {
    reference_.reset();
    compared_.reset();
    view_->clear();
    hide();
}

}  // namespace scalpel
