#pragma once

#include <QSplitter>

#include "ui/document.h"

class QLabel;
class QTabWidget;

namespace scalpel {

class BoundsPanel;
class Canvas;
class Minimap;

// One tab of the window: a document with its canvas and panels.
class DocumentView : public QSplitter {
    Q_OBJECT

public:
    explicit DocumentView(Workers& workers, QWidget* parent = nullptr);
    ~DocumentView() override;

    Document& document() { return document_; }
    Canvas& canvas() const { return *canvas_; }
    Minimap& minimap() const { return *minimap_; }
    void showBounds();
    void showHistory();

private:
    QWidget* makeCentre();
    void onChanged(Document::Changes changes);
    void showBanner(const Notice& notice);
    void showPanel(int index);

    Document document_;
    Canvas* canvas_;
    Minimap* minimap_;
    BoundsPanel* bounds_;
    QTabWidget* panels_;
    QWidget* banner_;
    QLabel* bannerText_;
    bool hasShownPicture_ = false;
};

}  // namespace scalpel
