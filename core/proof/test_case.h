#pragma once

#include "core/analysis/snapshot.h"
#include "core/base/report.h"
#include "core/runtime/run.h"

// A folder with model.onnx, and test_data_set_N/input_i.pb and output_i.pb, as ONNX's test runners read it.

namespace scalpel {

// The model of a test case, or else the path itself.
Path modelFileOf(const Path& path);

// Those of a test case, or the folder itself if it is one. In order of their numbers.
std::vector<Path> dataSetsOf(const Path& folder);

// One .pb file. Only the declared type tells a tensor from a sequence or an optional.
Datum readDatum(const Path& path, const Type& type);

// `stem` is "input" or "output". A file without a known name goes by its position among `declared`.
Data readDataSet(const Path& folder, std::string_view stem, std::span<const ValueInfo> declared);

// Runs the model on each set of inputs. `gradients` is empty, or has an entry for each set.
Report writeTestCase(const Snapshot& snapshot, std::span<const Data> feeds, std::span<const Data> gradients,
                     const Path& folder, const Progress& progress);

}  // namespace scalpel
