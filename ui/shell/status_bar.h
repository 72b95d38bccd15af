#pragma once

#include <QPointer>
#include <QStatusBar>
#include <QTimer>

#include "ui/document/document.h"

class QLabel;
class QProgressBar;

namespace scalpel {

// The model in a line, the last note, and what is running.
class StatusBar : public QStatusBar {
    Q_OBJECT

public:
    explicit StatusBar(QWidget* parent = nullptr);

    void setDocument(Document* document);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void showSummary();
    void showActivity();
    void showNote(const QString& text);

    QPointer<Document> document_;
    QLabel* summary_;
    QLabel* note_;
    QString noteText_;
    QWidget* activity_;
    QLabel* activityTitle_;
    QProgressBar* progress_;
    QTimer delay_;  // Work that ends at once should not make the bar flicker.
};

}  // namespace scalpel
