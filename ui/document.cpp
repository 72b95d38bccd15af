#include "ui/document.h"

#include <utility>

#include <QThreadPool>

#include "core/base/text.h"
#include "core/io/load.h"
#include "core/model/address.h"
#include "core/workflow/checking.h"
#include "core/workflow/saving.h"
#include "ui/qt_text.h"
#include "ui/theme.h"

namespace scalpel {
namespace {

constexpr size_t kMostRecentPictures = 3;

}  // namespace

// The only kind of undo step: models are values, so undoing is going back to the earlier one.
class Document::Command final : public QUndoCommand {
public:
    Command(Document& document, Edit edit, const QString& title, ModelPtr after)
        : QUndoCommand(title + '\n' + withoutMnemonics(title)),
          document_(document),
          edit_(std::move(edit)),
          before_(document.model_),
          after_(std::move(after)),
          place_(document.place()) {}

    const Edit& edit() const { return edit_; }
    const ModelPtr& after() const { return after_; }
    const ModelPtr& before() const { return before_; }
    void undo() override { document_.setModel(before_, place_); }
    void redo() override {
        document_.setModel(after_, std::exchange(isFirstRun_, false) ? std::nullopt : std::optional(place_));
    }

private:
    Document& document_;
    Edit edit_;
    ModelPtr before_;
    ModelPtr after_;
    Place place_;
    bool isFirstRun_ = true;
};

Document::Document(Workers& workers, QObject* parent)
    : QObject(parent), workers_(workers), engine_(std::make_shared<layout::Engine>(workers)) {
    connect(&taskJob_, &Job::stateChanged, this, &Document::startNextTask);
    for (const Job* job : {&taskJob_, &drawJob_}) {
        connect(job, &Job::stateChanged, this, [this] { emit changed(Change::Activity); });
    }
}

Document::~Document() {
    history_.disconnect();
    cancel();
}

void Document::enqueue(std::function<void()> task) {
    tasks_.push_back(std::move(task));
    startNextTask();
}

void Document::startNextTask() {
    // A task may end without starting a job.
    while (!taskJob_.isRunning() && !tasks_.empty()) {
        const std::function<void()> task = std::move(tasks_.front());
        tasks_.pop_front();
        task();
    }
}

const Job* Document::runningJob() const {
    if (taskJob_.isRunning()) return &taskJob_;
    return drawJob_.isRunning() ? &drawJob_ : nullptr;
}

void Document::cancel() {
    taskJob_.cancel();
    drawJob_.cancel();
}

void Document::tell(const Report& report) {
    if (!report.notes.empty()) tell(Notice::Level::Note, toQt(report.notes.front()));
    StringList lines = report.notes.size() > 1 ? report.notes : StringList();
    lines.append_range(report.warnings);
    if (!lines.empty())
        tell(report.warnings.empty() ? Notice::Level::Report : Notice::Level::Warning,
             toQt(join(lines, "\n")));
}

void Document::tell(const Error& error) {
    tell(error.kind == ErrorKind::Cancelled ? Notice::Level::Note : Notice::Level::Error,
         toQt(error.message));
}

void Document::load(const Path& path, const ExternalDataOptions& options, const Done& done) {
    if (!model_) path_ = path;
    enqueue([=, this] { startLoading(path, options, {}, done); });
}

void Document::standInFor(const Path& path) {
    path_ = openedPath_ = path;
    stamp_ = stampOf(path);
    openedStamp_.reset();
    savedModel_.reset();
    emit changed(Change::File);
}

void Document::replay(const Done& done) {
    enqueue([=, this] {
        // A new export in the original's place lacks every edit, and a file that was saved here only some.
        if (path_ == openedPath_ && stampOf(path_) != stamp_)
            return startLoading(path_, externalData_, edits(), done);
        const std::optional<Unsaved> rest =
            isModified() ? unsaved() : Unsaved{path_, stamp_, {}, savedExternalData()};
        if (rest && !rest->overwritten)
            return startLoading(rest->base, rest->externalData, rest->edits, done);
        done(std::unexpected(Error{"The history stands before the last save, and no file leads there."}));
    });
}

// A save puts the weights beside the model.
ExternalDataOptions Document::savedExternalData() const {
    return stamp_ == openedStamp_ ? externalData_ : ExternalDataOptions{.ignore = externalData_.ignore};
}

void Document::startLoading(const Path& path, const ExternalDataOptions& options,
                            const std::vector<Edit>& replayed, const Done& done) {
    struct Opened {
        std::optional<FileStamp> stamp;
        SnapshotPtr snapshot;
        Report report;
        std::vector<EditOutcome> outcomes;
    };
    const auto work = [path, options, replayed, &workers = workers_](const Progress& progress) {
        Opened opened{stampOf(path)};
        LoadedModel loaded = orThrow(loadModel(path, options));
        progress.throwIfCancelled();
        opened.snapshot = std::make_shared<Snapshot>(loaded.model, workers);
        opened.report = std::move(loaded.report);
        opened.outcomes = orThrow(applyEdits(opened.snapshot, replayed, progress));
        return opened;
    };
    const auto finish = [this, path, options, replayed, done](const Result<Opened>& opened) {
        if (!opened) return done(std::unexpected(opened.error()));
        path_ = openedPath_ = path;
        stamp_ = openedStamp_ = opened->stamp;
        externalData_ = options;
        latestSnapshot_ = opened->snapshot;
        openedModel_ = savedModel_ = latestSnapshot_->model();
        auto outputs = std::make_shared<std::set<std::string, std::less<>>>();
        for (const ValueInfo& output : openedModel_->graph->outputs) outputs->insert(output.name);
        options_.originalOutputs = outputs;
        history_.clear();
        setModel(openedModel_, std::nullopt);
        record(opened->outcomes);
        tell(opened->report);
        done({});
    };
    taskJob_.start(tr("Opening"), work, finish);
}

void Document::save(const Path& path, SaveOptions options, const Done& done) {
    isSaving_ = true;
    enqueue([this, path, options = std::move(options), done]() mutable {
        options.earlier = storedWeights_;
        options.source = openedPath_;
        const auto work = [request = SaveRequest{model_, openedModel_, path, options},
                           &workers = workers_](const Progress& progress) {
            return orThrow(saveAndCheck(request, workers, progress));
        };
        taskJob_.start(tr("Saving"), work,
                       [this, path, done, model = model_](const Result<SavedModel>& saved) {
                           isSaving_ = false;
                           if (!saved) return done(std::unexpected(saved.error()));
                           path_ = path;
                           stamp_ = stampOf(path);
                           savedModel_ = model;
                           storedWeights_ = saved->weights;
                           emit changed(Change::File);
                           tell(saved->report);
                           done({});
                       });
    });
}

void Document::apply(Edit edit) {
    apply({std::move(edit)}, nullptr);
}

void Document::apply(std::vector<Edit> edits, const Done& done) {
    enqueueEdits([edits = std::move(edits)] { return edits; }, done);
}

void Document::applyInTurn(const std::function<Edit(const Model&)>& makeEdit) {
    enqueueEdits([this, makeEdit] { return std::vector{makeEdit(*model_)}; }, nullptr);
}

void Document::enqueueEdits(std::function<std::vector<Edit>()> makeEdits, const Done& done) {
    ++editsUnderWay_;
    const auto finish = [this, done](const Result<void>& result) {
        --editsUnderWay_;
        if (done) return done(result);
        if (!result) tell(result.error());
    };
    enqueue([this, makeEdits = std::move(makeEdits), finish] {
        if (!model_) return finish(std::unexpected(Error{"The model could not be opened."}));
        const std::vector<Edit> edits = makeEdits();
        const auto work = [edits, snapshot = snapshotMaker(), given = samples](const Progress& progress) {
            return orThrow(applyEdits(snapshot(), edits, progress, &given));
        };
        const QString title = edits.size() == 1 ? toQt(requireEditKind(edits[0].id).title) : tr("Replaying");
        taskJob_.start(
            title, work, [this, finish, base = model_](const Result<std::vector<EditOutcome>>& outcomes) {
                if (!outcomes) return finish(std::unexpected(outcomes.error()));
                if (base != model_)
                    return finish(
                        std::unexpected(Error{"The edit was dropped, because the history moved while it ran.",
                                              ErrorKind::Cancelled}));
                record(*outcomes);
                finish({});
            });
    });
}

void Document::rewrite(int step, std::span<const EditOutcome> outcomes) {
    history_.setIndex(step);
    record(outcomes);
}

void Document::record(std::span<const EditOutcome> outcomes) {
    Report report;
    for (const EditOutcome& outcome : outcomes) {
        latestSnapshot_ = outcome.snapshot;
        if (latestSnapshot_->model() != model_)
            history_.push(new Command(*this, outcome.edit, toQt(outcome.title), latestSnapshot_->model()));
        if (outcomes.size() == 1) report.notes = outcome.report.notes;
        report.warnings.append_range(outcome.report.warnings);
    }
    if (outcomes.size() > 1) report.notes = {formatted("Applied {}.", counted(outcomes.size(), "step"))};
    tell(report);
}

std::vector<Edit> Document::edits(int first) const {
    std::vector<Edit> edits;
    for (int step = first; step < history_.index(); ++step) edits.push_back(commandAt(step).edit());
    return edits;
}

ModelPtr Document::modelAt(int step) const {
    return step == 0 ? openedModel_ : commandAt(step - 1).after();
}

const Document::Command& Document::commandAt(int step) const {
    return dynamic_cast<const Command&>(*history_.command(step));
}

std::optional<Document::Unsaved> Document::unsaved() const {
    if (!isModified()) return std::nullopt;
    for (int step = history_.index() - 1; step >= 0; --step) {
        if (commandAt(step).before() == savedModel_)
            return Unsaved{path_, stamp_, edits(step), savedExternalData()};
    }
    // The history has gone back past the save.
    const bool isIntact = openedStamp_ && stampOf(openedPath_) == openedStamp_;
    if (isIntact) return Unsaved{openedPath_, openedStamp_, edits(), externalData_};
    return Unsaved{path_, stamp_, edits(), {.ignore = externalData_.ignore}, openedModel_};
}

Document::FindProblems Document::problemFinder() const {
    return
        [finder = problemFinder_](const Snapshot& snapshot, const Target* target, const Progress& progress) {
            return checkModel(*finder, snapshot, target, LoadedWeights::Some, progress);
        };
}

void Document::runTask(const QString& title, const std::function<Report(const Progress&)>& work) {
    enqueue(
        [=, this] { taskJob_.start(title, work, [this](const Result<Report>& report) { tell(report); }); });
}

// Indexing a large model takes a moment, so it is left to the thread that needs it.
std::function<SnapshotPtr()> Document::snapshotMaker() const {
    return [model = model_, latest = latestSnapshot_] {
        return latest->model() == model ? latest : std::make_shared<Snapshot>(model, *latest);
    };
}

void Document::setModel(ModelPtr model, std::optional<Place> restored) {
    model_ = std::move(model);
    options_.seenShapes.reset();
    if (restored && std::exchange(trail_, restored->trail) != trail_) recentPictures_.clear();
    placeToRestore_ = std::move(restored);
    emit changed(Change::File);
    draw();
}

void Document::setDisplayOptions(const DisplayOptions& options) {
    options_.attributes = options.attributes;
    options_.weights = options.weights;
    options_.names = options.names;
    redraw();
}

void Document::showSeenShapes(const ModelPtr& model, std::shared_ptr<const SeenShapes> shapes) {
    if (model != model_) return;
    options_.seenShapes = std::move(shapes);
    redraw();
}

void Document::redraw() {
    recentPictures_.clear();
    draw();
}

void Document::draw() {
    if (!model_) return;
    const auto recent = std::ranges::find(
        recentPictures_, model_, [](const PicturePtr& picture) { return picture->snapshot()->model(); });
    PicturePtr ready;
    if (recent != recentPictures_.end()) {
        ready = *recent;
        recentPictures_.erase(recent);
    }
    const auto work = [makeSnapshot = snapshotMaker(), trail = trail_, options = options_, engine = engine_,
                       previous = picture_, ready](const Progress& progress) {
        if (ready) return ready;
        const SnapshotPtr snapshot = makeSnapshot();
        ScopeRef scope = kNone;
        for (auto address = trail.rbegin(); scope == kNone; ++address)
            scope = findScope(snapshot->index(), *address);
        return makePicture(snapshot, scope, options, graphTextMeasure(), *engine, progress, previous);
    };
    drawJob_.start(tr("Drawing"), work, [this](const Result<PicturePtr>& picture) {
        if (picture) return show(*picture);
        tell(Notice::Level::Warning, tr("%1 The picture is not up to date; View ▸ Redraw draws it again.")
                                         .arg(toQt(picture.error().message)));
    });
}

Document::Place Document::place() const {
    Place place{trail_};
    for (const Match& match : selection_) {
        if (match.node != kNone) place.nodes.insert(index().node(match.node).node->id);
        if (match.value != kNone) place.tensors.push_back(addressOf(index(), match.value));
    }
    return place;
}

void Document::show(const PicturePtr& picture) {
    const Place restored = std::exchange(placeToRestore_, std::nullopt).value_or(place());
    picture_ = picture;
    recentPictures_.push_front(picture);
    if (recentPictures_.size() > kMostRecentPictures) {
        // Freeing a large snapshot takes as long as a frame.
        QThreadPool::globalInstance()->start([oldest = std::move(recentPictures_.back())] {});
        recentPictures_.pop_back();
    }
    if (picture->snapshot()->model() == model_) latestSnapshot_ = picture->snapshot();
    while (trail_.size() > 1 && trail_.back() != index().scope(picture->diagram().scope).address)
        trail_.pop_back();

    selection_.clear();
    for (NodeRef node = 0; !restored.nodes.empty() && node < std::ssize(index().nodes()); ++node) {
        if (restored.nodes.contains(index().node(node).node->id)) selection_.push_back({.node = node});
    }
    for (const std::string& address : restored.tensors) {
        const std::vector<ValueRef> found = findValues(index(), address);
        if (found.size() == 1) selection_.push_back({.value = found.front()});
    }
    Changes changes = Change::Picture | Change::Selection;
    changes.setFlag(Change::Reveal, std::exchange(revealsNextPicture_, false));
    emit changed(changes);
    if (!picture->geometry().warning.empty()) tell(Notice::Level::Warning, toQt(picture->geometry().warning));
}

}  // namespace scalpel
