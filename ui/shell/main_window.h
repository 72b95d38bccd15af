#pragma once

#include <QMainWindow>
#include <QUndoGroup>

#include "ui/document/document.h"
#include "ui/kit/preferences.h"

class QStackedWidget;
class QTabWidget;

namespace scalpel {

class DocumentView;
class FindBox;
class StatusBar;
class TensorFlowPage;

// The tabs, and what all documents share.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow(Workers& workers, ViewPreferences preferences);
    ~MainWindow() override;

    void open(const Path& given, const ExternalDataOptions& options = {});
    // A journal's copy of a model, which is no recent file.
    void openCopy(const Path& copy, const ExternalDataOptions& options);
    void importModel(const Path& source, std::optional<int> opset = {});
    void browse();
    bool closeTab(int index);
    void closeCurrentTab();

    DocumentView* currentView() const;
    QUndoGroup& histories() { return histories_; }
    FindBox& findBox() const { return *findBox_; }
    const ViewPreferences& preferences() const { return preferences_; }
    void setPreferences(const ViewPreferences& preferences);

signals:
    // The current document is another one, or something about it has changed.
    void currentChanged();
    void canvasMenuRequested(const QPoint& globalPosition);
    void openFailed(const QString& message);

protected:
    void resizeEvent(QResizeEvent* event) override;
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    DocumentView* viewAt(int index) const;  // Null for the page of a TensorFlow model.
    Path pathAt(int index) const;
    void addTab(QWidget* page);
    void removeTab(TensorFlowPage* page);
    void openTensorFlow(const Path& path);
    void refuseOpening(const QString& message);
    DocumentView* addView();
    void removeView(DocumentView* view);
    void onTabChanged();
    void showTitles();

    Workers& workers_;
    ViewPreferences preferences_;
    QUndoGroup histories_;
    QStackedWidget* pages_;
    QTabWidget* tabs_;
    FindBox* findBox_;
    StatusBar* status_;
};

}  // namespace scalpel
