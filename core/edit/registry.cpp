#include <algorithm>

#include "core/base/text.h"
#include "core/edit/precision/accuracy.h"

// Declares the function where it is listed, so that an edit's file needs no header.
#define EDIT(function)              \
    [] {                            \
        extern EditKind function(); \
        return function();          \
    }()

namespace scalpel {

std::span<const EditKind> editKinds() {
    static const std::vector<EditKind> kKinds = {
        // The edits by hand come first, so that their names are those of the model as it was opened.
        EDIT(bypassEdit),
        EDIT(deleteEdit),
        EDIT(takeBranchEdit),
        EDIT(insertEdit),
        EDIT(replaceEdit),
        EDIT(connectEdit),
        EDIT(connectOutputEdit),
        EDIT(attributesEdit),
        EDIT(splitEdit),
        EDIT(cloneEdit),
        EDIT(concatEdit),
        EDIT(sumEdit),
        EDIT(weightEdit),
        EDIT(makeInputEdit),
        EDIT(makeWeightEdit),
        EDIT(declareInputEdit),
        EDIT(extractEdit),
        EDIT(metadataEdit),
        EDIT(mergeEdit),
        EDIT(joinEdit),

        EDIT(rewriteEdit),
        EDIT(inlineFunctionsEdit),
        EDIT(opsetEdit),
        EDIT(inputsEdit),
        EDIT(pinEdit),
        EDIT(batchEdit),
        EDIT(freezeInputsEdit),
        EDIT(freezeInitializersEdit),
        EDIT(outputsEdit),
        EDIT(imageInputEdit),
        EDIT(softmaxEdit),
        EDIT(topKEdit),
        EDIT(poolingEdit),
        EDIT(suppressionEdit),
        EDIT(endLayoutsEdit),
        EDIT(endTypesEdit),
        EDIT(foldEdit),
        EDIT(simplifyEdit),
        EDIT(fuseEdit),
        EDIT(decomposeEdit),
        EDIT(loopConditionsEdit),
        EDIT(sequencesEdit),
        EDIT(masksEdit),
        EDIT(retypeEdit),
        EDIT(unboundEdit),
        EDIT(boundEdit),
        EDIT(quantizeEdit),
        EDIT(fp16Edit),
        EDIT(bf16Edit),
        EDIT(renameEdit),
        EDIT(uniqueNamesEdit),
        EDIT(dropStaleTypesEdit),
        EDIT(cleanupEdit),
        EDIT(toposortEdit),
        EDIT(storeShapesEdit),
    };
    return kKinds;
}

const EditKind& requireEditKind(std::string_view id) {
    const auto kind = std::ranges::find(editKinds(), id, &EditKind::id);
    if (kind != editKinds().end()) return *kind;
    std::vector<std::string_view> ids;
    for (const EditKind& known : editKinds()) ids.push_back(known.id);
    fail("There is no edit called {}.{}", quote(id), suggestNearest(id, ids));
}

const Parameter* EditKind::parameter(std::string_view key) const {
    const auto found = std::ranges::find(parameters, key, &Parameter::key);
    return found == parameters.end() ? nullptr : &*found;
}

bool EditKind::isStartedBy(const Parameter& parameter) const {
    return flag.empty() && parameter.kind != Parameter::Kind::Switch && parameter.flag != kMinSnr.flag;
}

}  // namespace scalpel
