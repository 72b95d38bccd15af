#pragma once

#include "core/workflow/measuring.h"
#include "ui/document/findings.h"
#include "ui/kit/image_input.h"

namespace scalpel {

// Runs, compares and diffs a document's model, on its sample inputs. Each job gets the model
// that the edits before it leave.
class ModelRunner : public QObject {
    Q_OBJECT

public:
    explicit ModelRunner(Document& document) : document_(document) {}

    ImageOptions imageOptions;

    // A model from the history, or another file.
    using Reference = std::variant<ModelPtr, Path>;

    void runAll();
    void probe(const StringList& addresses);
    void measureSizes();
    void compare(const Reference& reference, const std::optional<Tolerance>& tolerance);
    void compareAfterCures(const ModelPtr& uncured);
    void diff(const Reference& reference, const QString& title = {});
    void checkTestCase(const Path& folder);
    void exportTestCase(const Path& folder, bool withGradients = false);

    // Converts to FP16. If the history has such a step, that step and those after it are done again.
    void calibrate();

signals:
    void found(const scalpel::Findings& findings);
    // After Measure, and after the comparison of a model that has bounds.
    void measured(const scalpel::Measurement& measurement);

private:
    template <class Work>
    void start(const QString& title, const Work& work);
    void announce(const Measurement& measurement);
    int halfStep() const;
    void startComparing(const Reference& reference, const std::optional<Tolerance>& tolerance,
                        Tolerance (*usual)(const Snapshot&, const Snapshot&, const Progress&));
    void startCalibrating();

    Document& document_;
    bool measuredOnMadeUp_ = false;
};

}  // namespace scalpel
