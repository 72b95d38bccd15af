#pragma once

#include "core/proof/run_record.h"

namespace scalpel {

// How large a tensor that sets a size became in some runs.
struct SizeReading {
    std::string address;
    std::optional<Number> bound;
    std::optional<Number> largest;  // Nothing if no run computed it.
    bool binds = false;
};

// "The bound of 30 on 'frames' binds: the inputs reach 351."
std::string describe(const SizeReading& reading);

// A sentence for each of the bounds that came nearest to binding, and one for the rest.
std::vector<std::string> describeBounds(std::span<const SizeReading> readings);

// Reads the sizes of a model, bounded or not, off its runs.
class SizeGauge {
public:
    SizeGauge(const Snapshot& snapshot, const Progress& progress);

    void addTo(Watch& watch) const;
    void read(const RunRecord& observed);
    const std::vector<SizeReading>& readings() const { return readings_; }

private:
    struct Probe {
        ValueRef tensor = kNone;
        ValueRef clamped = kNone;
        std::vector<bool> counts;  // By element: in [n, 768] only n is the size. Empty if all count.
    };

    std::vector<Probe> probes_;
    std::vector<SizeReading> readings_;  // One for each probe.
};

}  // namespace scalpel
