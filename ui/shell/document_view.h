#pragma once

#include <QSplitter>

#include "ui/document/file_watcher.h"
#include "ui/document/journal.h"
#include "ui/document/model_runner.h"
#include "ui/document/target_runner.h"

class QLabel;
class QPushButton;
class QTabWidget;

namespace scalpel {

class BoundsPanel;
class Canvas;
class CostPanel;
class CutBar;
class MatchesPanel;
class Minimap;
class ProblemsPanel;
class TargetBar;

// One tab of the window: a document with its canvas and panels.
class DocumentView : public QSplitter {
    Q_OBJECT

public:
    explicit DocumentView(Workers& workers, QWidget* parent = nullptr);
    ~DocumentView() override;

    Document& document() { return document_; }
    Canvas& canvas() const { return *canvas_; }
    Minimap& minimap() const { return *minimap_; }
    ModelRunner& runner() { return runner_; }
    TargetRunner& targetRunner() const { return *targetRunner_; }
    TargetBar& targetBar() const;
    CutBar& cutBar() const { return *cutBar_; }
    MatchesPanel& matches() const { return *matches_; }
    CostPanel& cost() const { return *cost_; }
    void showBounds();
    void showProblems();
    void selectUnsupported();
    void showHistory();

private:
    QWidget* makeCentre();
    template <class PassingPanel>
    void addPassingPanel(PassingPanel* panel, const QString& title);
    void onChanged(Document::Changes changes);
    void showBanner(const Notice& notice);
    void showPanel(QWidget* panel);

    Document document_;
    ModelRunner runner_{document_};
    TargetRunner* targetRunner_ = new TargetRunner(document_);
    Journal journal_{document_};
    FileWatcher watcher_{document_};
    Canvas* canvas_;
    Minimap* minimap_;
    BoundsPanel* bounds_;
    ProblemsPanel* problems_;
    QWidget* history_ = nullptr;
    MatchesPanel* matches_ = nullptr;
    CostPanel* cost_ = nullptr;
    CutBar* cutBar_;
    QTabWidget* panels_;
    QWidget* banner_;
    QLabel* bannerText_;
    QPushButton* offer_;
    std::function<void()> accept_;
    bool hasShownPicture_ = false;
};

}  // namespace scalpel
