#pragma once

#include "ui/canvas/graph_view.h"
#include "ui/canvas/navigation.h"

namespace scalpel {

// The graph of a document, with selection, the pin that marks an output, and the way into subgraphs.
class Canvas : public GraphView {
    Q_OBJECT

public:
    explicit Canvas(Document& document, QWidget* parent = nullptr);

    // The middle of the pin on the screen, while the pointer is at an edge.
    std::optional<QPointF> pinPosition() const;

    void enterSelected();
    void setMarks(std::map<NodeRef, Mark> marks);  // Like the preview, they go with the picture.
    void setCutPreview(std::optional<CutPreview> preview);

signals:
    void escaped();
    void menuRequested(const QPoint& globalPosition);

protected:
    void paintOverlay(QPainter& painter) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    bool viewportEvent(QEvent* event) override;

private:
    struct Pin {
        int wire = -1;
        QPointF position;  // On the screen.
    };

    struct Drag {
        QPointF start;
        QPointF grabbed;  // The point of the picture under the pointer.
        bool selectsBox = false;
        int wire = -1;               // That is being dragged to another input.
        std::optional<QPointF> end;  // Once the pointer has really moved.
    };

    struct View {
        QPointF origin;
        double scale = 1;
    };

    void onChanged(Document::Changes changes);
    void showPicture();
    void showEmphasis();
    void paintDraggedWire(QPainter& painter, const QPointF& from, const QPointF& to);
    void keepInPlace(const Picture& before, const QRectF& visible);
    void showStart();
    void showSelection();
    Hit hitAt(const QPointF& onScreen) const;
    bool isOnPin(const QPointF& onScreen) const;
    void hover(const QPointF& onScreen);
    void setPin(std::optional<Pin> pin);
    void click(const QMouseEvent& event);
    void selectBox(const QRectF& onScreen, bool adds);

    Document& document_;
    std::optional<CutPreview> cut_;
    std::map<NodeRef, Mark> marks_;
    std::optional<Pin> pin_;
    std::optional<Drag> drag_;
    std::map<std::string, View> views_;  // Of the graphs that were left, by address.
};

}  // namespace scalpel
