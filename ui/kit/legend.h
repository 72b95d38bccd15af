#pragma once

#include <QWidget>

namespace scalpel {

// The colours of the marks on the graph, between what their two ends stand for.
class Legend : public QWidget {
public:
    explicit Legend(QWidget* parent = nullptr);

    void setEnds(const QString& cool, const QString& hot);
    QSize sizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QString cool_;
    QString hot_;
};

}  // namespace scalpel
