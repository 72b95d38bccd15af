#pragma once

#include "core/runtime/environment.h"
#include "core/runtime/run.h"

// Private to core/runtime.

namespace scalpel {

// The worker's side of the Observe operator. What it has seen travels as data, one datum for each id.
class Observer {
public:
    // Values that are kept go to the file at `dump`.
    explicit Observer(Path dump) : dump_(std::move(dump)) {}

    void addTo(Ort::SessionOptions& options);
    void note(int64_t id, bool keepsValues, const Ort::ConstValue& value);
    Data finish();

private:
    struct Entry {
        Observation observation;
        std::optional<uint64_t> offset;
    };

    Path dump_;
    std::optional<OutputFile> file_;
    std::map<int64_t, Entry> entries_;
    std::shared_ptr<void> operator_;
    Ort::CustomOpDomain domain_{kObserverDomain};
};

std::map<int64_t, Observation> readObservations(const Data& data, const Path& dump);

}  // namespace scalpel
