#pragma once

#include "core/runtime/environment.h"
#include "core/runtime/messages.h"

// Private to core/runtime.

namespace scalpel {

// The worker's side of the Observe operator.
class Observer {
public:
    // Values that are kept go to the file at `dump`.
    explicit Observer(Path dump) : dump_(std::move(dump)) {}

    void addTo(Ort::SessionOptions& options);
    void note(int64_t id, Look look, const Ort::ConstValue& value);
    std::vector<SeenTensor> takeSeen();  // The next run starts afresh.

private:
    Path dump_;
    std::optional<OutputFile> file_;
    std::map<int64_t, SeenTensor> entries_;
    std::shared_ptr<void> operator_;
    Ort::CustomOpDomain domain_{kObserverDomain};
};

}  // namespace scalpel
