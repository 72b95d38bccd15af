#include "ui/panels/find_box.h"

#include <utility>

#include <QGuiApplication>
#include <QKeyEvent>
#include <QListWidget>

#include "core/analysis/labels.h"
#include "core/base/text.h"
#include "core/model/address.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/theme.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

constexpr size_t kMostShown = 500;
constexpr int kVisibleRows = 9;
constexpr int kListWidth = 400;

bool addsToSelection() {
    return QGuiApplication::keyboardModifiers().testFlag(Qt::ControlModifier);
}

void describeMatch(const Snapshot& snapshot, const Match& match, QListWidgetItem& item) {
    const ModelIndex& index = snapshot.index();
    const bool isNode = match.node != kNone;
    const Node* node = isNode ? index.node(match.node).node : nullptr;
    const ScopeRef scope = isNode ? index.node(match.node).scope : index.value(match.value).scope;
    std::string detail =
        isNode ? qualifiedOp(*node) + " node" : toString(snapshot.shapes().type(match.value));
    if (scope != kMainScope) detail += ", in " + describeScope(index, scope);
    item.setText(displayName(!isNode ? index.value(match.value).name : nodeLabel(*node)));
    item.setData(TwoLineDelegate::kDetailRole, toQt(detail));
}

}  // namespace

FindBox::FindBox(QWidget* window) : QLineEdit(window), list_(new QListWidget(window)) {
    setAccessibleName(tr("Find"));
    setPlaceholderText(tr("Find a name, op or shape"));
    addAction(themedIcon("find", &Theme::faintText), LeadingPosition);
    setMinimumWidth(150);
    setRole(list_, "popup");
    list_->setAccessibleName(tr("Matches"));
    list_->setItemDelegate(new TwoLineDelegate(this));
    list_->setUniformItemSizes(true);
    list_->setFocusPolicy(Qt::NoFocus);
    list_->setFocusProxy(this);
    list_->hide();
    connect(this, &QLineEdit::textChanged, this, &FindBox::search);
    connect(list_, &QListWidget::itemClicked, this, &FindBox::accept);
}

QSize FindBox::sizeHint() const {
    return {300, QLineEdit::sizeHint().height()};
}

void FindBox::setDocument(Document* document) {
    if (document_ == document) return;
    document_ = document;
    searched_.reset();
    index_.reset();
    list_->hide();
}

void FindBox::search() {
    if (!document_ || !document_->picture()) return;
    const SnapshotPtr snapshot = document_->picture()->snapshot();
    const auto work = [snapshot, known = snapshot == searched_ ? index_ : nullptr,
                       query = text().toStdString()](const Progress&) {
        const auto index = known ? known : std::make_shared<SearchIndex>(snapshot->shapes());
        return std::pair(index, index->find(query));
    };
    job_.start({}, work, [this, snapshot](const auto& found) {
        if (!found) return;
        searched_ = snapshot;
        index_ = found->first;
        showMatches(found->second);
        if (std::exchange(acceptsWhenFound_, false)) accept();
    });
}

void FindBox::showMatches(const std::vector<Match>& matches) {
    matches_.assign_range(matches | std::views::take(kMostShown));
    list_->clear();
    for (const Match& match : matches_) describeMatch(*searched_, match, *new QListWidgetItem(list_));
    if (matches.empty() || matches.size() > kMostShown) {
        auto* note = new QListWidgetItem(
            matches.empty() ? tr("Nothing matches")
                            : tr("and %1 more").arg(toQt(formatCount(matches.size() - kMostShown))),
            list_);
        note->setData(TwoLineDelegate::kDetailRole,
                      tr("Every word must occur in a name, operator, type or shape"));
        note->setFlags({});
    }
    const QPoint corner = mapTo(list_->parentWidget(), rect().bottomRight());
    list_->setGeometry(corner.x() - kListWidth, corner.y() + 4, kListWidth,
                       std::min(list_->count(), kVisibleRows) * list_->sizeHintForRow(0) + 2);
    list_->setVisible(hasFocus() && !text().trimmed().isEmpty());
    list_->raise();
}

void FindBox::showCurrent() {
    const auto row = static_cast<size_t>(std::max(list_->currentRow(), 0));
    if (!document_ || !document_->picture() || row >= matches_.size()) return;
    if (document_->picture()->snapshot() != searched_) return search();
    document_->viewState().reveal(matches_[row], addsToSelection());
}

void FindBox::accept() {
    if (matches_.empty()) return;
    showCurrent();
    if (addsToSelection()) return;
    list_->hide();
    emit finished();
}

void FindBox::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if ((key == Qt::Key_Down || key == Qt::Key_Up) && !matches_.empty()) {
        list_->setCurrentRow(std::clamp<int>(list_->currentRow() + (key == Qt::Key_Down ? 1 : -1), 0,
                                             static_cast<int>(matches_.size()) - 1));
        showCurrent();
    } else if (key == Qt::Key_Return || key == Qt::Key_Enter) {
        acceptsWhenFound_ = job_.isRunning();
        if (!acceptsWhenFound_) accept();
    } else if (key == Qt::Key_Escape) {
        list_->hide();
        emit finished();
    } else {
        QLineEdit::keyPressEvent(event);
    }
}

void FindBox::focusInEvent(QFocusEvent* event) {
    QLineEdit::focusInEvent(event);
    search();  // Also builds the index while the user starts to type.
}

void FindBox::focusOutEvent(QFocusEvent* event) {
    QLineEdit::focusOutEvent(event);
    list_->hide();
}

}  // namespace scalpel
