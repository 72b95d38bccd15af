#pragma once

#include "core/workflow/fitting.h"
#include "ui/document/document.h"

namespace scalpel {

// Compiles a document's model for a target, and fits it to one. A target is named as loadTarget() takes it.
class TargetRunner : public QObject {
    Q_OBJECT

public:
    // The document owns it, so that it outlives the threads of the jobs, which signal their stages.
    explicit TargetRunner(Document& document) : QObject(&document), document_(document) {}

    void compile(const std::string& target);

    // The cures become steps of the history.
    void fit(const std::string& target, bool asksCompiler);

    // With the Python that the user has chosen for this target.
    CompileRequest compileRequest(const std::string& target);

signals:
    void reachedStage(const QString& stage);
    void compiled(const std::string& target, const scalpel::ModelPtr& model, const scalpel::Verdict& verdict);
    void fitted(const scalpel::Fitting& fitting);
    void failed(const scalpel::Error& error, bool askedCompiler);

private:
    Document& document_;
};

}  // namespace scalpel
