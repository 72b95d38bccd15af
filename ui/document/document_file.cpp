#include "ui/document/document_file.h"

#include "core/io/load.h"
#include "core/workflow/saving.h"

namespace scalpel {

void DocumentFile::load(const Path& path, const ExternalDataOptions& options, const Done& done) {
    if (!history_.model()) path_ = path;
    edits_.enqueue([=, this] { startLoading(path, options, {}, done); });
}

void DocumentFile::standInFor(const Path& path) {
    path_ = openedPath_ = path;
    stamp_ = stampOf(path);
    openedStamp_.reset();
    savedModel_.reset();
    emit changed();
}

void DocumentFile::replay(const Done& done) {
    edits_.enqueue([=, this] {
        // A new export in the original's place lacks every edit, and a file that was saved here only some.
        if (path_ == openedPath_ && stampOf(path_) != stamp_)
            return startLoading(path_, externalData_, history_.edits(), done);
        const Unsaved rest = unsaved().value_or(Unsaved{path_, stamp_, {}, savedExternalData()});
        if (!rest.overwritten) return startLoading(rest.base, rest.externalData, rest.edits, done);
        done(std::unexpected(Error{"The history stands before the last save, and no file leads there."}));
    });
}

// A save puts the weights beside the model.
ExternalDataOptions DocumentFile::savedExternalData() const {
    return stamp_ == openedStamp_ ? externalData_ : ExternalDataOptions{.ignore = externalData_.ignore};
}

void DocumentFile::startLoading(const Path& path, const ExternalDataOptions& options,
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
    const auto finish = [this, path, options, done](const Result<Opened>& opened) {
        if (!opened) return done(std::unexpected(opened.error()));
        path_ = openedPath_ = path;
        stamp_ = openedStamp_ = opened->stamp;
        externalData_ = options;
        savedModel_ = opened->snapshot->model();
        history_.restart(opened->snapshot);
        emit reported(history_.record(opened->outcomes));
        emit reported(opened->report);
        done({});
    };
    edits_.start(tr("Opening"), work, finish);
}

void DocumentFile::save(const Path& path, const SaveOptions& options, const Done& done) {
    isSaving_ = true;
    edits_.enqueue([=, this] { startSaving(path, options, done); });
}

void DocumentFile::startSaving(const Path& path, SaveOptions options, const Done& done) {
    options.earlier = storedWeights_;
    options.source = openedPath_;
    const SaveRequest request{history_.model(), history_.modelAt(0), path, options};
    const auto work = [request, &workers = workers_](const Progress& progress) {
        return orThrow(saveAndCheck(request, workers, progress));
    };
    const auto finish = [this, path, done, model = request.model](const Result<SavedModel>& saved) {
        isSaving_ = false;
        if (!saved) return done(std::unexpected(saved.error()));
        path_ = path;
        stamp_ = stampOf(path);
        savedModel_ = model;
        storedWeights_ = saved->weights;
        emit changed();
        emit reported(saved->report);
        done({});
    };
    edits_.start(tr("Saving"), work, finish);
}

std::optional<DocumentFile::Unsaved> DocumentFile::unsaved() const {
    if (!isModified()) return std::nullopt;
    for (int step = history_.index() - 1; step >= 0; --step) {
        if (history_.modelAt(step) == savedModel_)
            return Unsaved{path_, stamp_, history_.edits(step), savedExternalData()};
    }
    // The history has gone back past the save.
    const bool isIntact = openedStamp_ && stampOf(openedPath_) == openedStamp_;
    if (isIntact) return Unsaved{openedPath_, openedStamp_, history_.edits(), externalData_};
    return Unsaved{path_, stamp_, history_.edits(), {.ignore = externalData_.ignore}, history_.modelAt(0)};
}

}  // namespace scalpel
