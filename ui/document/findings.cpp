#include "ui/document/findings.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/labels.h"
#include "core/base/text.h"
#include "core/display/hidden_nodes.h"
#include "core/model/address.h"
#include "core/model/half.h"
#include "core/workflow/noise_sources.h"
#include "ui/kit/qt_text.h"

namespace scalpel {
namespace {

using Verdict = Difference::Verdict;

void raise(Findings& findings, NodeRef node, const Mark& mark) {
    // It also shows on the nodes that hold it.
    const ModelIndex& index = findings.snapshot->index();
    for (; node != kNone; node = index.scope(index.node(node).scope).owner) {
        const auto [entry, isNew] = findings.marks.try_emplace(node, mark);
        if (mark.heat > entry->second.heat) entry->second = mark;
    }
}

// The mark of a hidden Q or DQ stands on the node before it, which is not what was added or removed.
std::string subjectOf(const ModelIndex& index, NodeRef node) {
    return node != kNone && isQuantiserNode(index.node(node)) ? "Q/DQ " : "";
}

// From 1, which is cool, to the end of FP16's range.
Mark magnitudeMark(const Statistics& statistics) {
    if (statistics.finite() < statistics.count) return {2, statistics.nans > 0 ? "NaN" : "inf"};
    const auto size = static_cast<double>(largestMagnitude(statistics));
    return {std::clamp(std::log(std::max(size, 1.0)) / std::log(kLargestHalf), 0.0, 1.0),
            formatted("{:.3g}", size)};
}

Findings::Row rowOf(const RunRecord& observed, ValueRef value) {
    const ModelIndex& index = observed.snapshot->index();
    Findings::Row row{{}, displayName(addressOf(index, value)), {}, {.value = value}};
    const auto seen = observed.seen.find(value);
    const auto output = std::ranges::find(observed.outputs, index.value(value).name, &Datum::name);
    if (seen == observed.seen.end()) {
        row.detail = output != observed.outputs.end()
                         ? toQt("It holds " + counted(output->tensors.size(), "tensor") + ".")
                         : QObject::tr("It was not computed, or is not a tensor of numbers of a known type.");
        return row;
    }
    const Observation& observation = seen->second;
    row.verdict = toQt(toString(Type{observation.element, toShape(observation.dims)}));
    row.values = observation.values;
    const bool isShort =
        row.values && observation.visits == 1 && (elementCount(observation.dims) <= 6 || !row.values->data);
    row.detail = toQt(isShort ? formatValues(*row.values, 6) : summarise(observation.statistics));
    if (observation.visits > 1)
        row.detail += QObject::tr(" Computed %1 times; the first values are kept.").arg(observation.visits);
    row.isBad = observation.statistics.finite() < observation.statistics.count;
    return row;
}

// An error at the tolerance is halfway.
void markErrors(Findings& findings, const Comparison& comparison) {
    constexpr double kDecibelsToEnd = 20;
    constexpr double kFactorToEnd = 100;
    const std::optional<double> minSnr = comparison.tolerance.minSnr;
    const double rtol = std::max(comparison.tolerance.rtol, 1e-9);
    const auto inDecibels = [](double snr) { return formatted("{:.0f} dB", snr); };
    for (const auto& [value, difference] : comparison.inner) {
        const bool hasError = difference.hasNumbers && !difference.isBeyondMeasure();
        if (hasError && difference.absolute == 0) continue;
        Mark mark{2, difference.lonelyNonFinite > 0 ? "∞ or NaN" : "differs"};
        if (hasError) {
            const double beyond = minSnr ? (*minSnr - difference.snr()) / kDecibelsToEnd
                                         : std::log(difference.relative / rtol) / std::log(kFactorToEnd);
            mark = {std::clamp((1 + beyond) / 2, 0.0, 1.0),
                    minSnr ? inDecibels(difference.snr()) : formatted("±{:.2g}", difference.absolute)};
        }
        raise(findings, findings.snapshot->index().value(value).producer, mark);
    }
    if (findings.marks.empty()) return;
    findings.legend = minSnr ? std::pair(toQt(inDecibels(*minSnr + kDecibelsToEnd)),
                                         toQt(inDecibels(*minSnr - kDecibelsToEnd)))
                             : std::pair(toQt(formatted("{:g}", rtol / kFactorToEnd)),
                                         toQt(formatted("{:g} relative", rtol * kFactorToEnd)));
}

void addRanking(Findings& findings, const Comparison& comparison) {
    const ModelIndex& index = findings.snapshot->index();
    const NoiseSources sources = findNoiseSources(index, comparison);
    for (const auto& [layer, path, share] : sources.layers)
        findings.rows.push_back({.verdict = QObject::tr("layer"),
                                 .name = toQt(path),
                                 .detail = toQt(describeShare(share)),
                                 .layer = layer});
    for (const auto& [node, snr, share] : sources.nodes) {
        findings.rows.push_back({displayName(index.node(node).node->op),
                                 displayName(nodeLabel(*index.node(node).node)),
                                 toQt(describeShare(share, snr)),
                                 {.node = node}});
    }
}

// "180 differences: 120 added (QuantizeLinear 60, DequantizeLinear 60); 60 changed (Conv 53, …)."
std::string summariseChanges(const ModelIndex& later, std::span<const Change> changes) {
    constexpr size_t kMostKinds = 3;
    if (changes.empty()) return "No differences.";
    std::map<Change::Kind, std::map<std::string, size_t>> counts;
    for (const Change& change : changes) {
        const bool isOfNode =
            change.subject == "node" && change.kind != Change::Kind::Removed && change.node != kNone;
        ++counts[change.kind]
                [isOfNode ? printable(later.node(change.node).node->op) : formatted("{}s", change.subject)];
    }
    StringList parts;
    for (const auto& [kind, bySubject] : counts) {
        std::vector<std::pair<size_t, std::string>> sorted;
        size_t total = 0;
        for (const auto& [subject, count] : bySubject) total += sorted.emplace_back(count, subject).first;
        std::ranges::sort(sorted, std::greater());
        StringList subjects;
        for (const auto& [count, subject] : sorted | std::views::take(kMostKinds))
            subjects.push_back(formatted("{} {}", subject, formatCount(count)));
        if (sorted.size() > kMostKinds) subjects.emplace_back("…");
        parts.push_back(formatted("{} {} ({})", formatCount(total), toString(kind), join(subjects, ", ")));
    }
    return formatted("{}: {}.", counted(changes.size(), "difference"), join(parts, "; "));
}

void leadToFailure(Findings& findings, NodeRef failed) {
    if (failed == kNone) return;
    raise(findings, failed, {3, "fails"});
    findings.leadCaption = QObject::tr("Go to the node");
    findings.lead = {.node = failed};
}

}  // namespace

Findings findingsOf(const RunRecord& observed, std::span<const ValueRef> listed) {
    const ModelIndex& index = observed.snapshot->index();
    Findings findings{observed.snapshot, toQt(observed.failure), !observed.failure.empty()};
    for (const ValueRef value : listed.empty() ? std::span(index.scope(kMainScope).outputs) : listed)
        findings.rows.push_back(rowOf(observed, value));
    for (const auto& [value, observation] : observed.seen) {
        if (listed.empty() && isFloat(observation.element))
            raise(findings, index.value(value).producer, magnitudeMark(observation.statistics));
    }
    if (listed.empty()) findings.legend = {"1", toQt(formatCount(static_cast<uint64_t>(kLargestHalf)))};
    if (observed.failure.empty()) {
        findings.summary = listed.empty()
                               ? QObject::tr("Each node shows the largest magnitude of its result.")
                               : QObject::tr("Double-click a tensor for its values.");
    }
    if (const ValueRef first = observed.firstNonFinite(); first != kNone) {
        findings.summary +=
            QObject::tr(" The first NaN or infinity is in %1.").arg(toQt(quote(addressOf(index, first))));
        findings.leadCaption = QObject::tr("Go to the first NaN or infinity");
        findings.lead = {.value = first};
        findings.isBad = true;
    }
    leadToFailure(findings, observed.failedNode);
    return findings;
}

Findings findingsOf(const SnapshotPtr& later, const Comparison& comparison) {
    const ModelIndex& index = later->index();
    StringList lines = {comparison.verdict(index)};
    lines.append_range(comparison.report.notes);
    lines.append_range(comparison.report.warnings);
    Findings findings{later, toQt(join(lines, "\n")), !comparison.matches()};
    findings.isDoubtful = comparison.leavesBoundsInDoubt();
    for (const auto* list : {&comparison.outputs, &comparison.lastShared}) {
        for (const Comparison::Output& output : *list) {
            findings.rows.push_back({toQt(toString(output.difference.verdict)),
                                     displayName(output.name),
                                     toQt(describe(output)),
                                     {.value = index.lookUp(kMainScope, output.name)},
                                     nullptr,
                                     output.difference.verdict != Verdict::Same});
        }
    }
    markErrors(findings, comparison);
    addRanking(findings, comparison);
    leadToFailure(findings, comparison.failedNode);
    if (comparison.firstDivergence == kNone) return findings;
    findings.leadCaption = QObject::tr("Go to the first divergence");
    findings.lead = {.value = comparison.firstDivergence};
    return findings;
}

Findings findingsOf(const SnapshotPtr& later, std::span<const Change> changes) {
    Findings findings{later, toQt(summariseChanges(later->index(), changes))};
    for (const Change& change : changes) {
        findings.rows.push_back(
            {toQt(toString(change.kind)), displayName(change.name), toQt(change.message),
             change.value != kNone ? Match{.value = change.value} : Match{.node = change.node}});
        raise(findings, change.node,
              change.kind == Change::Kind::Added ? Mark{-1, subjectOf(later->index(), change.node) + "added"}
              : change.kind == Change::Kind::Changed ? Mark{0.5, "changed"}
                                                     : Mark{1, "lost a feeder"});
    }
    return findings;
}

std::map<NodeRef, Mark> marksOfRemoved(const SnapshotPtr& earlier, std::span<const Change> reversed) {
    Findings findings{earlier};
    for (const Change& change : reversed) {
        if (change.kind != Change::Kind::Removed)
            raise(findings, change.node,
                  change.kind == Change::Kind::Added
                      ? Mark{1, subjectOf(earlier->index(), change.node) + "removed"}
                      : Mark{0.5, "changed"});
    }
    return findings.marks;
}

}  // namespace scalpel
