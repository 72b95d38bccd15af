#include <algorithm>

#include "core/edit/fold/fold.h"
#include "core/edit/simplify/rules.h"
#include "core/rewrite/unused.h"

// Declares a rule where it is listed, so that its file needs no header.
#define RULE(function)            \
    [](Rewriter& at) {            \
        bool function(Rewriter&); \
        return function(at);      \
    }

namespace scalpel {

// Each is a file of this folder.
const std::vector<Rule> kSimplifyRules = {
    RULE(dropNoOp),         RULE(mergeCasts),     RULE(mergeTransposes),
    RULE(mergeSqueezes),    RULE(mergeReshapes),  RULE(mergeSlices),
    RULE(fixReshapeTarget), RULE(gatherAsVector), RULE(fuseIntoConvWeights),
    RULE(fusePadIntoConv),  RULE(fuseGemm),
};

namespace {

size_t applyRules(Rewriter& rewriter) {
    return rewriter.sweep(kSimplifyRules);
}

bool rewrite(Draft& draft, ConstantFolder& folder, const std::function<size_t(Rewriter&)>& step) {
    const auto shapes = folder.shapes();
    Rewriter rewriter(draft, *shapes);
    if (step(rewriter) == 0) return false;
    draft.commit();
    removeUnused(draft);
    return true;
}

void simplify(Draft& draft, const FoldSettings& settings) {
    const SnapshotPtr before = draft.snapshot();
    ConstantFolder folder(draft, settings);
    // The training graphs read the main graph's tensors by name, and change its weights.
    const bool isTrained = !before->model()->training.empty();
    folder.fold();
    for (bool changed = !isTrained; changed;) {
        changed = false;
        while (rewrite(draft, folder, applyRules)) changed = true;
        changed |= rewrite(draft, folder, [](Rewriter& at) { return mergeEqualWeights(at); });
        changed |= rewrite(draft, folder, [](Rewriter& at) { return mergeEqualNodes(at); });
        changed |= dropOutputCopies(draft) > 0;
        if (changed) folder.fold();
    }
    reportChange(draft, "Simplified", before->index());
    if (isTrained)
        draft.report.notes.emplace_back("Only constants were folded: the model has training information.");
    folder.report();
}

}  // namespace

EditKind simplifyEdit() {
    Declaration<FoldSettings> declaration(
        {.id = "simplify",
         .title = "Simplify",
         .help = "Fold, then drop what does nothing or stands twice, and merge what one operator can do",
         .reach = Reach::Pass,
         .flag = "--simplify"});
    return withFoldLimits(declaration).appliedBy(simplify);
}

}  // namespace scalpel
