#pragma once

#include <QAbstractScrollArea>

#include "ui/canvas/painter.h"

namespace scalpel {

// A window onto a picture that can be scrolled and zoomed. It knows nothing of documents.
class GraphView : public QAbstractScrollArea {
    Q_OBJECT

public:
    explicit GraphView(QWidget* parent = nullptr);

    const PicturePtr& picture() const { return picture_; }
    const Emphasis& emphasis() const { return emphasis_; }
    double scale() const { return scale_; }
    QPointF toPicture(const QPointF& onScreen) const { return origin_ + onScreen / scale_; }
    QPointF toScreen(const QPointF& inPicture) const { return (inPicture - origin_) * scale_; }
    QRectF visibleArea() const { return {origin_, QSizeF(viewport()->size()) / scale_}; }

    // Puts a point of the picture at a point of the screen.
    void place(const QPointF& inPicture, const QPointF& onScreen, double scale);
    void centreOn(const QPointF& inPicture);
    void ensureVisible(const QRectF& inPicture);
    void zoomBy(double factor);
    void fit();

signals:
    void viewChanged();

protected:
    double fittingScale() const;
    void setPicture(PicturePtr picture) { picture_ = std::move(picture); }
    void setEmphasis(Emphasis emphasis);
    void setHoveredWire(int wire);
    virtual void paintOverlay(QPainter& painter) = 0;

    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    bool viewportEvent(QEvent* event) override;

private:
    void zoomAt(const QPointF& onScreen, double factor) {
        place(toPicture(onScreen), onScreen, scale_ * factor);
    }

    PicturePtr picture_;
    Emphasis emphasis_;
    QPointF origin_;  // The point of the picture at the top left corner.
    double scale_ = 1;
};

}  // namespace scalpel
