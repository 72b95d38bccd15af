#include "core/edit/fuse/fuse.h"

#include <algorithm>
#include <utility>

#include "core/analysis/catalogue.h"
#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/fuse/fuser.h"
#include "core/edit/new_parts.h"
#include "core/edit/opset/opset.h"
#include "core/edit/pass_report.h"
#include "core/model/selectors.h"
#include "core/rewrite/unused.h"

// Declares a fusion where it is listed, so that its file needs no header.
#define FUSION(function)        \
    [](Fuser& fuser) {          \
        bool function(Fuser&);  \
        return function(fuser); \
    }

namespace scalpel {

struct Fusion {
    std::string op;
    bool (*fuse)(Fuser&);
};

// Each is in a file of this folder.
const std::vector<Fusion> kFusions = {
    {"LayerNormalization", FUSION(fuseLayerNormalization)},
    {"RMSNormalization", FUSION(fuseRmsNormalization)},
    {"GroupNormalization", FUSION(fuseGroupNormalization)},
    {"Gelu", FUSION(fuseGelu)},
    {"HardSwish", FUSION(fuseHardSwish)},
    {"Swish", FUSION(fuseSwish)},
    {"Mish", FUSION(fuseMish)},
    {"SpaceToDepth", FUSION(fuseSpaceToDepth)},
    {"Attention", FUSION(fuseAttention)},
    {"RotaryEmbedding", FUSION(fuseRotaryEmbedding)},
};

namespace {

struct Fusing {
    StringList operators;
};

using Fusions = std::vector<Fusion>;

Fusions chooseFusions(const StringList& words) {
    std::vector<std::string_view> names;
    names.reserve(kFusions.size());
    for (const Fusion& fusion : kFusions) names.emplace_back(fusion.op);
    for (const std::string& word : words) {
        if (std::ranges::any_of(names, [&](std::string_view op) { return matchesOperator(word, op); }))
            continue;
        fail("{} is not an operator that can be fused. Those are {}.", quote(word),
             join(StringList(names.begin(), names.end()), ", "));
    }
    Fusions chosen = kFusions;
    std::erase_if(chosen, [&](const Fusion& fusion) {
        return std::ranges::none_of(words,
                                    [&](const auto& word) { return matchesOperator(word, fusion.op); });
    });
    return chosen;
}

bool mayEndPattern(const Node& node) {
    return node.isOneOf({"Add", "Sub", "Mul", "Div", "MatMul", "Concat", "Reshape", "Squeeze"});
}

struct Found {
    OperatorCounts counts;
    LeftAlone left;
};

// Makes no operator that is newer than the graph's opset, unless that `mayRise`.
Found fuseAll(Draft& draft, const Shapes& shapes, const Fusions& fusions, bool mayRise) {
    Found found;
    FusionSweep sweep{draft};
    std::vector<int64_t> firstOpsets;
    firstOpsets.reserve(fusions.size());
    for (const Fusion& fusion : fusions) firstOpsets.push_back(firstOpsetWith(fusion.op));
    Rewriter(draft, shapes).sweepBackwards([&](Rewriter& at) {
        if (!mayEndPattern(at.node())) return false;
        Fuser fuser(at, sweep);
        for (size_t i = 0; i < fusions.size(); ++i) {
            const bool isAvailable = mayRise || firstOpsets[i] <= at.index().standardOpset(at.entry().scope);
            if (!isAvailable || !fusions[i].fuse(fuser)) continue;
            ++found.counts[fusions[i].op];
            return true;
        }
        return false;
    });
    for (const auto& [reason, nodes] : sweep.left) {
        for (const IndexedNode& entry : shapes.index->nodes()) {
            if (nodes.contains(entry.node)) found.left[reason].push_back(describe(*entry.node));
        }
    }
    return found;
}

Found findAtAnyOpset(const Draft& draft, const Shapes& shapes, const Fusions& fusions) {
    Draft discarded(draft.snapshot(), draft.progress());
    return fuseAll(discarded, shapes, fusions, true);
}

bool hasOverridableNumber(const ModelIndex& index) {
    return std::ranges::any_of(index.scope(kMainScope).inputs, [&](ValueRef input) {
        const TensorPtr preset = index.isOverridable(input) ? index.storedValue(input) : nullptr;
        return preset && elementCount(preset->dims) == 1U;
    });
}

void fuse(Draft& draft, const Fusing& settings) {
    const bool isNamed = !settings.operators.empty();
    const Fusions fusions = isNamed ? chooseFusions(settings.operators) : kFusions;
    if (!draft.index().model()->training.empty())
        fail(
            "Nothing can be fused in a model with training information: its training graphs read any "
            "tensor.");
    CertainShapes shapes(draft);
    const Found possible = findAtAnyOpset(draft, *shapes.now(), fusions);
    OperatorCounts beyondOpset = possible.counts;
    const int64_t opset = draft.index().standardOpset(kMainScope);
    std::erase_if(beyondOpset, [&](const auto& entry) { return firstOpsetWith(entry.first) <= opset; });
    int64_t needed = opset;
    for (const auto& [op, count] : beyondOpset) needed = std::max(needed, firstOpsetWith(op));
    if (isNamed && needed > opset) convertOpset(draft, needed);

    const SnapshotPtr before = draft.snapshot();
    const StringList conversionNotes = std::exchange(draft.report.notes, {});
    const Found found = fuseAll(draft, *shapes.now(), fusions, false);
    if (found.counts.empty()) {
        draft.report.notes.emplace_back("Nothing was fused.");
    } else {
        removeOrphans(draft, before->index());
        shareNewParts(draft, shapes, before->index());
        if (found.counts.size() == 1) draft.title = "Fuse " + found.counts.begin()->first;
        reportChange(draft, formatted("Fused {}", listCounts(found.counts)), before->index());
    }
    draft.report.notes.append_range(conversionNotes);
    reportLeft(draft, possible.left, "spelled out");
    if (hasOverridableNumber(draft.index())) {
        draft.report.notes.emplace_back(
            "A number that the caller may override is no constant. Freeze the initializers to find more.");
    }
    if (isNamed || beyondOpset.empty()) return;
    draft.report.notes.push_back(
        formatted("Opset {} has no operator for {}. Name those, and the opset rises to {} at most.", opset,
                  listCounts(beyondOpset), needed));
}

}  // namespace

void fuseOperators(Draft& draft, const StringList& operators) {
    if (!findAtAnyOpset(draft, *CertainShapes(draft).now(), chooseFusions(operators)).counts.empty())
        fuse(draft, {operators});
}

std::vector<FusionCount> countFusions(const SnapshotPtr& snapshot, const Progress& progress) {
    const Draft draft(snapshot, progress);
    OperatorCounts counts = findAtAnyOpset(draft, *CertainShapes(draft).now(), kFusions).counts;
    std::vector<FusionCount> all;
    all.reserve(kFusions.size());
    for (const Fusion& fusion : kFusions)
        all.push_back({fusion.op, counts[fusion.op], firstOpsetWith(fusion.op)});
    return all;
}

EditKind fuseEdit() {
    return Declaration<Fusing>({.id = "fuse",
                                .title = "Fuse",
                                .help = "Put one operator in the place of its spelled-out form",
                                .reach = Reach::Pass})
        .list(&Fusing::operators,
              {"operators",
               "Fuse these operators, and raise the opset for them; with none, all that the opset has",
               "[OP]", "--fuse"})
        .menu({.hasOwnForm = true})
        .appliedBy(fuse);
}

}  // namespace scalpel
