#pragma once

#include <deque>

#include <QUndoStack>

#include "core/analysis/target/target.h"
#include "core/display/picture.h"
#include "core/display/search.h"
#include "core/edit/edit.h"
#include "core/io/external_data.h"
#include "core/io/save.h"
#include "core/proof/samples.h"
#include "ui/job.h"

namespace scalpel {

using Selection = std::vector<Match>;

struct Notice {
    enum class Level : uint8_t { Note, Report, Warning, Error };  // A note fits the status bar.
    Level level = Level::Note;
    QString text;
    QString offer;  // The caption of a button, if there is one.
    std::function<void()> accept;
};

// One open model: its history, and the picture and selection that all views show. Loads, edits and saves run
// in the background, one after the other. The old picture stays until the new one is ready.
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

    Samples samples;  // For runs, and for the edits that ask for them.

    using Done = std::function<void(const Result<void>&)>;
    void load(const Path& path, const ExternalDataOptions& options, const Done& done);
    // What was loaded is a copy of what that file once held. From now on the document goes by its name.
    void standInFor(const Path& path);
    // Reads the file again, and makes the edits that it lacks. If one fails, the document stays as it was.
    void replay(const Done& done);
    void save(const Path& path, SaveOptions options, const Done& done);
    void apply(Edit edit);
    // All or nothing, as one step of the history each. An error goes to `done` if there is one.
    void apply(std::vector<Edit> edits, const Done& done);
    // For an edit that depends on what the edits before it leave, which the picture may not show yet.
    void applyInTurn(const std::function<Edit(const Model&)>& makeEdit);
    // Puts edits that have been worked out in the place of the history's steps from `step` on.
    void rewrite(int step, std::span<const EditOutcome> outcomes);
    void runTask(const QString& title, const std::function<Report(const Progress&)>& work);

    // Queues `work`, which gets the snapshot that is current when its turn comes, and a Progress.
    template <class Work, class Finish>
    void study(const QString& title, const Work& work, const Finish& finish) {
        enqueue([=, this] {
            taskJob_.start(
                title,
                [work, snapshot = snapshotMaker()](const Progress& progress) {
                    return work(snapshot(), progress);
                },
                finish);
        });
    }

    // Any thread may use it.
    using FindProblems = std::function<Problems(const Snapshot&, const Target*, const Progress&)>;
    FindProblems problemFinder() const;

    // The history up to its cursor, which is the recipe.
    std::vector<Edit> edits(int first = 0) const;

    // The edits that lead from a file to the current model. Nothing if there are none.
    struct Unsaved {
        Path base;
        std::optional<FileStamp> stamp;
        std::vector<Edit> edits;
        ExternalDataOptions externalData;
        ModelPtr overwritten;  // What the file held when the edits began, if it holds that no longer.
    };
    std::optional<Unsaved> unsaved() const;

    // After that many steps of the history.
    ModelPtr modelAt(int step) const;

    const Path& path() const { return path_; }
    const std::optional<FileStamp>& stamp() const { return stamp_; }  // When it was last read or written.
    const ExternalDataOptions& externalData() const { return externalData_; }
    bool isSaving() const { return isSaving_; }
    bool isModified() const { return model_ != savedModel_; }
    bool hasEditsToLose() const { return isModified() || editsUnderWay_ > 0; }
    bool wasOutputWhenOpened(std::string_view name) const { return options_.originalOutputs->contains(name); }
    QUndoStack& history() { return history_; }

    // Null until the first load is drawn. Its snapshot has shapes and sizes ready, and the selection's
    // numbers are its numbers.
    const PicturePtr& picture() const { return picture_; }
    const ModelIndex& index() const { return picture_->index(); }

    const Selection& selection() const { return selection_; }
    std::vector<ValueRef> selectedTensors() const;  // For a node, its outputs.
    StringList selectedAddresses() const;           // Of those.
    void select(Selection selection);
    std::vector<NodeRef> selectedNodes() const;
    void reveal(Match match);

    // A layer is one of the picture's, and is selected when all its nodes are.
    int selectedLayer() const;
    void selectLayer(int layer);
    void revealLayer(int layer);
    void setLayerOpen(int layer, bool isOpen);
    void resetLayers(bool expandsAll);

    // Shows only what feeds or follows the selection, or all again.
    void toggleFocus();
    bool isFocused() const { return picture_->diagram().isFocused; }

    // The addresses of the graphs that lead to the one shown, "main" first.
    const std::vector<std::string>& trail() const { return trail_; }
    void enter(ScopeRef scope);
    void leaveTo(size_t depth);

    void setDisplayOptions(const DisplayOptions& options);
    void showSeenShapes(const ModelPtr& model,
                        std::shared_ptr<const SeenShapes> shapes);  // Until the model changes.
    void redraw();

    const Job* runningJob() const;
    void cancel();
    void tell(Notice::Level level, const QString& text) { emit noticed({level, text}); }

    void tell(const Report& report);
    void tell(const Error& error);
    void tell(const Result<Report>& outcome) {
        if (outcome) {
            tell(*outcome);
        } else {
            tell(outcome.error());
        }
    }

signals:
    void changed(scalpel::Document::Changes changes);
    void noticed(const scalpel::Notice& notice);

private:
    class Command;

    // A selection and its graph, in terms that outlive a snapshot.
    struct Place {
        std::vector<std::string> trail;
        std::set<NodeId> nodes;
        std::vector<std::string> tensors;
    };

    void startLoading(const Path& path, const ExternalDataOptions& options, const std::vector<Edit>& replayed,
                      const Done& done);
    void enqueueEdits(std::function<std::vector<Edit>()> makeEdits, const Done& done);
    ExternalDataOptions savedExternalData() const;
    Place place() const;
    const Command& commandAt(int step) const;
    void record(std::span<const EditOutcome> outcomes);
    bool openLayersAround(NodeRef node);
    void setModel(ModelPtr model, std::optional<Place> restored);
    std::function<SnapshotPtr()> snapshotMaker() const;
    void draw();
    void show(const PicturePtr& picture);
    void enqueue(std::function<void()> task);
    void startNextTask();

    Workers& workers_;
    Path path_;
    Path openedPath_;
    std::optional<FileStamp> stamp_;
    std::optional<FileStamp> openedStamp_;
    std::shared_ptr<ProblemFinder> problemFinder_ = std::make_shared<ProblemFinder>();
    ExternalDataOptions externalData_;
    ModelPtr model_;
    ModelPtr openedModel_;
    ModelPtr savedModel_;
    StoredWeights storedWeights_;
    bool isSaving_ = false;
    int editsUnderWay_ = 0;
    SnapshotPtr latestSnapshot_;  // Of `model_`, or of a state shortly before it.
    QUndoStack history_;

    DisplayOptions options_;
    std::shared_ptr<layout::Engine> engine_;
    PicturePtr picture_;
    std::deque<PicturePtr>
        recentPictures_;  // Of other models, with the same options and graph. They make undo quick.
    Selection selection_;
    std::vector<std::string> trail_ = {"main"};
    std::optional<Place> placeToRestore_;
    bool revealsNextPicture_ = false;

    std::deque<std::function<void()>> tasks_;
    Job taskJob_;
    Job drawJob_;
};

Q_DECLARE_OPERATORS_FOR_FLAGS(Document::Changes)

}  // namespace scalpel
