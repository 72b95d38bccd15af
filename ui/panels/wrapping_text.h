#pragma once

#include <QTextLayout>
#include <QWidget>

#include "ui/kit/theme.h"

namespace scalpel {

// QLabel breaks lines only at spaces, and tensor names have none. With `follow`, it is a link.
class WrappingText final : public QWidget {
public:
    static constexpr int kNarrowWidth = 84;  // Up to this, a line may also break between the humps of a name.

    explicit WrappingText(QColor Theme::* colour, int pixelSize = 12, std::function<void()> follow = {});

    void setText(const QString& text);
    int heightForWidth(int width) const override;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    const QTextLayout& layoutAt(int width) const;

    QString text_;
    QColor Theme::* colour_;
    int pixelSize_;
    std::function<void()> follow_;
    mutable std::map<int, QTextLayout> layouts_;  // By width.
};

}  // namespace scalpel
