#include "core/workflow/checking.h"

#include "core/base/text.h"
#include "core/model/selectors.h"
#include "core/model/tensor_values.h"
#include "core/workflow/cures.h"

namespace scalpel {
namespace {

using Severity = Problem::Severity;

// Such a target takes an Erf, say, as a part of a Gelu, and not alone.
void forgiveFusedNodes(Problems& problems, const SnapshotPtr& snapshot, const Target& target,
                       const Progress& progress) {
    const auto isUnknownOperator = [](const Problem& problem) { return problem.kind == "target_operator"; };
    if (target.fusions.empty() || std::ranges::none_of(problems, isUnknownOperator)) return;
    const auto fused = applyEdit(snapshot, {"fuse", {{"operators", target.fusions}}}, progress);
    progress.throwIfCancelled();
    if (!fused) return;
    const ModelIndex& after = fused->snapshot->index();
    std::erase_if(problems, [&](const Problem& problem) {
        if (!isUnknownOperator(problem)) return false;
        const IndexedNode& entry = snapshot->index().node(problem.node);
        return entry.scope == kMainScope && after.lookUp(kMainScope, nodeAddress(*entry.node)) == kNone &&
               std::ranges::any_of(entry.outputs, [&](ValueRef output) {
                   return output != kNone && !snapshot->index().value(output).uses.empty();
               });
    });
}

Integers shapeFor(const InputShapes& given, const ValueInfo& input, Integers fallback) {
    for (const auto& [pattern, dims] : given) {
        if (!matchesPattern(pattern, input.name)) continue;
        const auto fits = [](const Dim& dim, int64_t size) { return dim.value.value_or(size) == size; };
        if (input.type.shape && !std::ranges::equal(*input.type.shape, dims, fits))
            fail("{} is {}, and cannot be {}.", quote(input.name), toString(input.type),
                 toString(toShape(dims)));
        fallback = dims;
    }
    return fallback;
}

InputProfile profileOf(const ValueInfo& input, const Tensor& sample, bool isMadeUp,
                       const CompileRequest& request) {
    Integers doubled = sample.dims;
    for (size_t axis = 0; axis < doubled.size(); ++axis) {
        if (!input.type.shape || !(*input.type.shape)[axis].value) doubled[axis] *= 2;
    }
    InputProfile profile{input.name, shapeFor(request.least, input, sample.dims), sample.dims,
                         shapeFor(request.most, input, doubled)};
    if (profile.least.size() != profile.usual.size() || profile.most.size() != profile.usual.size())
        fail("The shapes of {} differ in rank.", quote(input.name));
    for (size_t axis = 0; axis < doubled.size(); ++axis) {
        const auto isMeant = [&](const auto& entry) { return matchesPattern(entry.first, input.name); };
        if (std::ranges::none_of(request.least, isMeant))
            profile.least[axis] = std::min(profile.least[axis], profile.most[axis]);
        if (std::ranges::none_of(request.most, isMeant))
            profile.most[axis] = std::max(profile.most[axis], profile.least[axis]);
        if (profile.least[axis] > profile.most[axis])
            fail("The least shape of {} is larger than the largest.", quote(input.name));
        profile.usual[axis] = std::clamp(profile.usual[axis], profile.least[axis], profile.most[axis]);
    }
    const auto values =
        isInteger(sample.element) && !isMadeUp ? readNumbers(sample, kMostFollowedElements) : std::nullopt;
    if (values) profile.values.emplace(values->begin(), values->end());
    return profile;
}

// `found` are the problems that need no compiler.
void addExplanations(const ModelIndex& index, Problems& refusals, Problems found) {
    const bool isComplete = std::ranges::contains(refusals, "target_cpu", &Problem::kind);
    for (Problem& problem : found) {
        const bool isFromTable = problem.kind.starts_with("target_");
        const auto same = problem.node == kNone ? refusals.end()
                                                : std::ranges::find(refusals, problem.node, &Problem::node);
        if (isFromTable && same != refusals.end() && same->severity == Severity::Error) {
            const std::string subject = aboutNode(*index.node(problem.node).node, "");
            same->message +=
                " The table says: " +
                problem.message.substr(problem.message.starts_with(subject) ? subject.size() : 0);
            if (!same->cure) same->cure = problem.cure;
        } else if (!isFromTable) {
            refusals.push_back(std::move(problem));
        } else if (!isComplete || problem.node == kNone) {
            problem.message.insert(0, "By the table: ");
            problem.severity = Severity::Warning;
            refusals.push_back(std::move(problem));
        }
    }
}

}  // namespace

Problems checkModel(ProblemFinder& finder, const SnapshotPtr& snapshot, const Target* target,
                    LoadedWeights weights, const Progress& progress) {
    if (!target) return finder.find(*snapshot, weights, progress);
    const auto loaded = target->isOwnRuntime ? std::optional(weights) : std::nullopt;
    Problems problems =
        problemsOnTarget(finder.find(*snapshot, loaded, progress), *snapshot, *target, progress);
    forgiveFusedNodes(problems, snapshot, *target, progress);
    attachCures(problems, snapshot, *target, progress);
    return problems;
}

std::vector<InputProfile> makeProfiles(const ModelIndex& index, const CompileRequest& request) {
    const std::vector<ValueInfo>& declared = index.model()->graph->inputs;
    for (const InputShapes* shapes : {&request.least, &request.most}) {
        for (const auto& [pattern, dims] : *shapes) {
            if (std::ranges::none_of(
                    declared, [&](const ValueInfo& input) { return matchesPattern(pattern, input.name); }))
                fail("There is a shape for {}, which is not an input.", quote(pattern));
        }
    }
    Report ignored;
    const Inputs inputs = loadInputs(index, request.inputs, ignored);
    std::vector<InputProfile> profiles;
    for (const Datum& datum : inputs.sets.front()) {
        const auto input = std::ranges::find(declared, datum.name, &ValueInfo::name);
        if (input == declared.end() || !datum.tensor()) continue;
        profiles.push_back(profileOf(*input, *datum.tensor(),
                                     std::ranges::contains(inputs.origin.madeUp, datum.name), request));
    }
    return profiles;
}

Verdict compileModel(ProblemFinder& finder, const SnapshotPtr& snapshot, const Target& target,
                     const CompileRequest& request, const Progress& progress) {
    if (target.isOwnRuntime)
        return {judgeWithoutCompiler(target),
                checkModel(finder, snapshot, &target, LoadedWeights::All, progress)};
    Verdict verdict =
        askCompiler(snapshot, target, makeProfiles(snapshot->index(), request), request.setup, progress);
    if (verdict.problems.empty()) return verdict;
    if (!target.operators.empty())
        addExplanations(snapshot->index(), verdict.problems,
                        checkModel(finder, snapshot, &target, LoadedWeights::Some, progress));
    attachCures(verdict.problems, snapshot, target, progress);
    std::ranges::stable_sort(verdict.problems, {}, &Problem::severity);
    return verdict;
}

}  // namespace scalpel
