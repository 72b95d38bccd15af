#include "ui/document/document.h"

#include "core/base/text.h"
#include "core/workflow/checking.h"
#include "ui/kit/qt_text.h"

namespace scalpel {

Document::Document(Workers& workers, QObject* parent)
    : QObject(parent),
      history_([this] { return viewState_.bookmark(); }),
      file_(history_, edits_, workers),
      viewState_(history_, workers) {
    const auto announce = [this](Change change) { return [this, change] { emit changed(change); }; };
    for (const Job* job : std::initializer_list<const Job*>{&edits_, &runs_, &viewState_.drawing()})
        connect(job, &Job::stateChanged, this, announce(Change::Activity));
    connect(&history_, &History::modelChanged, this, announce(Change::File));
    connect(&file_, &DocumentFile::changed, this, announce(Change::File));
    connect(&file_, &DocumentFile::reported, this, qOverload<const Report&>(&Document::tell));
    connect(&viewState_, &ViewState::selectionChanged, this, announce(Change::Selection));
    connect(&viewState_, &ViewState::revealRequested, this, announce(Change::Reveal));
    connect(&viewState_, &ViewState::pictureChanged, this, [this](bool revealsSelection) {
        Changes changes = Change::Picture | Change::Selection;
        emit changed(changes.setFlag(Change::Reveal, revealsSelection));
    });
    connect(&viewState_, &ViewState::warned, this,
            [this](const QString& text) { tell(Notice::Level::Warning, text); });
}

Document::~Document() {
    cancelAllJobs();
}

void Document::apply(Edit edit) {
    apply({std::move(edit)}, nullptr);
}

void Document::apply(std::vector<Edit> edits, const Done& done) {
    enqueueEdits([edits = std::move(edits)] { return edits; }, done);
}

void Document::applyInTurn(const std::function<Edit(const Model&)>& makeEdit) {
    enqueueEdits([this, makeEdit] { return std::vector{makeEdit(*history_.model())}; }, nullptr);
}

void Document::enqueueEdits(std::function<std::vector<Edit>()> makeEdits, const Done& done) {
    ++editsUnderWay_;
    const auto finish = [this, done](const Result<void>& result) {
        --editsUnderWay_;
        if (done) return done(result);
        if (!result) tell(result.error());
    };
    edits_.enqueue([this, makeEdits = std::move(makeEdits), finish] {
        if (!history_.model()) return finish(std::unexpected(Error{"The model could not be opened."}));
        startEditing(makeEdits(), finish);
    });
}

void Document::startEditing(const std::vector<Edit>& edits, const Done& done) {
    const auto work = [edits, given = samples](const SnapshotPtr& snapshot, const Progress& progress) {
        return orThrow(applyEdits(snapshot, edits, progress, &given));
    };
    const auto finish = [this, done,
                         base = history_.model()](const Result<std::vector<EditOutcome>>& outcomes) {
        if (!outcomes) return done(std::unexpected(outcomes.error()));
        if (base != history_.model()) {
            const Error dropped{"The edit was dropped, because the history moved while it ran.",
                                ErrorKind::Cancelled};
            return done(std::unexpected(dropped));
        }
        tell(history_.record(*outcomes));
        done({});
    };
    const QString title = edits.size() == 1 ? toQt(requireEditKind(edits[0].id).title) : tr("Replaying");
    edits_.start(title, onCurrentModel(work), finish);
}

void Document::runTask(const QString& title, const std::function<Report(const Progress&)>& work) {
    edits_.enqueue(
        [=, this] { edits_.start(title, work, [this](const Result<Report>& report) { tell(report); }); });
}

Document::FindProblems Document::problemFinder() const {
    return [finder = problemFinder_](const SnapshotPtr& snapshot, const Target* target,
                                     const Progress& progress) {
        return checkModel(*finder, snapshot, target, LoadedWeights::Some, progress);
    };
}

void Document::forgetAnalyses() {
    if (!picture()) return;
    problemFinder_ = std::make_shared<ProblemFinder>();
    history_.keep(std::make_shared<Snapshot>(history_.model(), picture()->snapshot()->workers()));
    viewState_.redraw();
}

const Job* Document::runningJob() const {
    if (edits_.isRunning()) return &edits_;
    if (viewState_.drawing().isRunning()) return &viewState_.drawing();
    return runs_.isRunning() ? &runs_ : nullptr;
}

void Document::cancelRunningJob() {
    if (runningJob() == &runs_) {
        runs_.cancel();
    } else {
        edits_.cancel();
        viewState_.drawing().cancel();
    }
}

void Document::cancelAllJobs() {
    edits_.cancel();
    runs_.cancel();
    viewState_.drawing().cancel();
}

void Document::tell(const Report& report) {
    if (!report.notes.empty()) tell(Notice::Level::Note, toQt(report.notes.front()));
    StringList lines = report.notes.size() > 1 ? report.notes : StringList();
    lines.append_range(report.warnings);
    const Notice::Level level = report.warnings.empty() ? Notice::Level::Report : Notice::Level::Warning;
    if (!lines.empty()) tell(level, toQt(join(lines, "\n")));
}

void Document::tell(const Error& error) {
    const Notice::Level level =
        error.kind == ErrorKind::Cancelled ? Notice::Level::Note : Notice::Level::Error;
    tell(level, toQt(error.message));
}

void Document::tell(const Result<Report>& outcome) {
    if (outcome) {
        tell(*outcome);
    } else {
        tell(outcome.error());
    }
}

}  // namespace scalpel
