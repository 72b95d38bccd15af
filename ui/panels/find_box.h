#pragma once

#include <QLineEdit>
#include <QPointer>

#include "ui/document/document.h"

class QListWidget;

namespace scalpel {

// Finds as you type. The arrow keys show each match in the graph, and Enter stays there.
class FindBox : public QLineEdit {
    Q_OBJECT

public:
    // The list of matches floats in `window`.
    explicit FindBox(QWidget* window);

    QSize sizeHint() const override;
    void setDocument(Document* document);

signals:
    void finished();

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;

private:
    void search();
    void showMatches(const std::vector<Match>& matches);
    void showCurrent();
    void accept();

    QPointer<Document> document_;
    QListWidget* list_;
    std::vector<Match> matches_;
    SnapshotPtr searched_;  // That `matches_` and `index_` are about.
    std::shared_ptr<const SearchIndex> index_;
    bool acceptsWhenFound_ = false;
    Job job_;
};

}  // namespace scalpel
