#pragma once

#include "core/io/external_data.h"
#include "core/io/save.h"
#include "ui/document/history.h"
#include "ui/document/task_queue.h"

namespace scalpel {

using Done = std::function<void(const Result<void>&)>;

// Where a document comes from and goes to. Loads and saves take their turns among the edits.
class DocumentFile : public QObject {
    Q_OBJECT

public:
    DocumentFile(History& history, TaskQueue& edits, Workers& workers)
        : history_(history), edits_(edits), workers_(workers) {}

    void load(const Path& path, const ExternalDataOptions& options, const Done& done);
    // What was loaded is a copy of what that file once held. From now on the document goes by its name.
    void standInFor(const Path& path);
    // Reads the file again, and makes the edits that it lacks. If one fails, the document stays as it was.
    void replay(const Done& done);
    void save(const Path& path, const SaveOptions& options, const Done& done);

    // The edits that lead from a file to the current model. Nothing if there are none.
    struct Unsaved {
        Path base;
        std::optional<FileStamp> stamp;
        std::vector<Edit> edits;
        ExternalDataOptions externalData;
        ModelPtr overwritten;  // What the file held when the edits began, if it holds that no longer.
    };
    std::optional<Unsaved> unsaved() const;

    const Path& path() const { return path_; }
    const Path& openedPath() const { return openedPath_; }            // Where the history starts.
    const std::optional<FileStamp>& stamp() const { return stamp_; }  // When it was last read or written.
    const ExternalDataOptions& externalData() const { return externalData_; }
    bool isSaving() const { return isSaving_; }
    bool isModified() const { return history_.model() != savedModel_; }

signals:
    void changed();
    void reported(const scalpel::Report& report);

private:
    void startLoading(const Path& path, const ExternalDataOptions& options, const std::vector<Edit>& replayed,
                      const Done& done);
    void startSaving(const Path& path, SaveOptions options, const Done& done);
    ExternalDataOptions savedExternalData() const;

    History& history_;
    TaskQueue& edits_;
    Workers& workers_;
    Path path_;
    Path openedPath_;
    std::optional<FileStamp> stamp_;
    std::optional<FileStamp> openedStamp_;
    ExternalDataOptions externalData_;
    ModelPtr savedModel_;
    StoredWeights storedWeights_;
    bool isSaving_ = false;
};

}  // namespace scalpel
