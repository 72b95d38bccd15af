#pragma once

#include "core/model/model.h"
#include "core/model/spread.h"
#include "core/model/statistics.h"
#include "core/worker/workers.h"

namespace scalpel {

// What goes into one input of a model, or comes out of one output.
struct Datum {
    std::string name;
    std::vector<TensorPtr> tensors;  // One, unless it is a sequence or an empty optional.
    bool isSequence = false;

    TensorPtr tensor() const { return !isSequence && tensors.size() == 1 ? tensors.front() : nullptr; }
};

using Data = std::vector<Datum>;

// Runs the graph as it is written, once for each set of inputs. A Session offers more.
std::vector<Data> runModel(const Model& model, std::span<const Data> feeds, Workers& workers,
                           const Progress& progress);

// A model may have nodes of this operator. One passes a tensor on, and notes what it saw under its attribute
// `id`. So a run can look at every tensor and hold none.
inline constexpr const char* kObserverDomain = "scalpel";
inline constexpr const char* kObserverOp = "Observe";

// What an observer notes besides the type and the shape: its attribute `look`.
enum class Look : uint8_t {
    Shape,
    Range,      // These two are for float32.
    Histogram,  // With the range.
    Statistics,
    Values,  // With the statistics.
};

struct Observation {
    ElementType element = ElementType::Undefined;
    std::vector<int64_t> dims;  // At the first visit.
    Statistics statistics;      // Over all visits.
    Spread spread;              // The same.
    uint64_t visits = 0;
    uint64_t order = 0;  // Of the first visits.
    TensorPtr values;    // Those of the first visit, if they were kept.
};

struct ObservedRun {
    Data outputs;
    std::map<int64_t, Observation> observations;
    std::string failure;      // Of the run. What was seen until then is still here.
    int64_t nanoseconds = 0;  // Inside the runtime.
};

}  // namespace scalpel
