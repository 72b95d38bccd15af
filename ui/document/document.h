#pragma once

#include "core/proof/samples.h"
#include "core/target/target.h"
#include "ui/document/document_file.h"
#include "ui/document/view_state.h"

namespace scalpel {

struct Notice {
    enum class Level : uint8_t { Note, Report, Warning, Error };  // A note fits the status bar.
    Level level = Level::Note;
    QString text;
    QString offer;  // The caption of a button, if there is one.
    std::function<void()> accept;
};

// One open model: its history, its file and its view state, and the work that goes on for them in the
// background. Loads, edits and saves take turns in one queue. Runs have another, so that a long one holds up
// no edit.
class Document : public QObject {
    Q_OBJECT

public:
    enum class Change : uint8_t {
        Picture = 1,
        Selection = 2,
        Reveal = 4,  // The selection should be brought into view.
        File = 8,    // Its name, or whether it is modified.
        Activity = 16,
    };
    Q_DECLARE_FLAGS(Changes, Change)

    explicit Document(Workers& workers, QObject* parent = nullptr);
    ~Document() override;

    History& history() { return history_; }
    const History& history() const { return history_; }
    DocumentFile& file() { return file_; }
    const DocumentFile& file() const { return file_; }
    ViewState& viewState() { return viewState_; }
    const ViewState& viewState() const { return viewState_; }

    const PicturePtr& picture() const { return viewState_.picture(); }
    const ModelIndex& index() const { return picture()->index(); }

    Samples samples;  // For runs, and for the edits that ask for them.

    void apply(Edit edit);
    // All or nothing, as one step of the history each. An error goes to `done` if there is one.
    void apply(std::vector<Edit> edits, const Done& done);
    // For an edit that depends on what the edits before it leave, which the picture may not show yet.
    void applyInTurn(const std::function<Edit(const Model&)>& makeEdit);
    bool hasEditsToLose() const { return file_.isModified() || editsUnderWay_ > 0; }

    // Each `work` gets a snapshot and a Progress, and `finish` its Result.
    // This one takes its turn among the edits, for what is short or must not be overtaken.
    template <class Work, class Finish>
    void study(const QString& title, const Work& work, const Finish& finish) {
        edits_.enqueue([=, this] { edits_.start(title, onCurrentModel(work), finish); });
    }
    // This one gets the model that the edits so far leave, and lets later ones pass.
    template <class Work, class Finish>
    void run(const QString& title, const Work& work, const Finish& finish) {
        afterEdits([=, this] { runNow(title, work, finish); });
    }
    // The two halves of that, for work that needs more of the history than its model.
    void afterEdits(std::function<void()> task) { edits_.enqueue(std::move(task)); }
    template <class Work, class Finish>
    void runNow(const QString& title, const Work& work, const Finish& finish) {
        runs_.enqueue([=, this, bound = onCurrentModel(work)] { runs_.start(title, bound, finish); });
    }
    void runTask(const QString& title, const std::function<Report(const Progress&)>& work);

    // Any thread may use it.
    using FindProblems = std::function<Problems(const SnapshotPtr&, const Target*, const Progress&)>;
    FindProblems problemFinder() const;

    // After ONNX Runtime has come to know other operators.
    void forgetAnalyses();

    // The one that the user waits for most: an edit, then a drawing, then a run. Null if there is none.
    const Job* runningJob() const;
    void cancelRunningJob();
    void cancelAllJobs();

    void tell(Notice::Level level, const QString& text) { emit noticed({level, text}); }
    void tell(const Report& report);
    void tell(const Error& error);
    void tell(const Result<Report>& outcome);

signals:
    void changed(scalpel::Document::Changes changes);
    void noticed(const scalpel::Notice& notice);

private:
    template <class Work>
    auto onCurrentModel(const Work& work) const {
        return [work, snapshot = history_.snapshotMaker()](const Progress& progress) {
            return work(snapshot(), progress);
        };
    }

    void enqueueEdits(std::function<std::vector<Edit>()> makeEdits, const Done& done);
    void startEditing(const std::vector<Edit>& edits, const Done& done);

    std::shared_ptr<ProblemFinder> problemFinder_ = std::make_shared<ProblemFinder>();
    int editsUnderWay_ = 0;
    History history_;
    TaskQueue edits_;
    TaskQueue runs_;
    DocumentFile file_;
    ViewState viewState_;
};

Q_DECLARE_OPERATORS_FOR_FLAGS(Document::Changes)

}  // namespace scalpel
