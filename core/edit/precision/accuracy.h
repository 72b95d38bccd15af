#pragma once

#include <set>

#include "core/edit/declaration.h"
#include "core/runtime/session.h"

namespace scalpel {

using NodeSet = std::set<NodeRef>;

// An edit that lowers the precision, as the search sees it.
struct Lowering {
    std::string_view name;  // "INT8"
    SnapshotPtr original;
    std::vector<NodeRef> candidates;  // The nodes that it would lower, producers first.
    std::function<void(Draft&, const NodeSet& kept)> apply;
    SessionOptions::Optimisation judgedWith = SessionOptions::Optimisation::None;

    SnapshotPtr keeping(const NodeSet& kept, const Progress& progress) const;
};

// The parameters that these edits share.
inline const Parameter kMinSnr{
    "min_snr",
    "Leave as few nodes in FP32 as give every output this signal-to-noise ratio on "
    "the sample inputs",
    "DB", "--min-snr"};
inline const Parameter kCalibrated{.key = "calibrated",
                                   .help = "The nodes that calibration kept in FP32. Scalpel writes this key",
                                   .isRecorded = true};
inline constexpr std::string_view kNeededBySamples = "the sample inputs need it";

// Few candidates that must stay FP32 for the outputs to have that signal-to-noise ratio. Fails, as Unmet, if
// it takes all.
NodeSet findDamagingNodes(const Lowering& lowering, double minSnr, const Samples& samples, Report& report,
                          const Progress& progress);

// Puts the nodes in the place of the request for them, so that a recipe needs no sample inputs.
void recordKept(Arguments& recorded, const ModelIndex& index, const NodeSet& kept);
NodeSet readKept(const ModelIndex& index, const StringList& recorded);

}  // namespace scalpel
