#pragma once

#include "core/model/tensor.h"

// OneFlow's data sets. A part is a run of records, each after its length in 8 bytes.

namespace scalpel {

struct OfRecordOptions {
    Path folder;
    int64_t parts = 1;
    std::string prefix = "part-";
    int64_t suffixLength = 0;   // The number of a part is padded to this many digits.
    int64_t shuffleBuffer = 0;  // In records. With none, they come in order.
    uint64_t seed = 0;
};

struct OfFeature {
    std::string name;
    std::vector<int64_t> dims;  // Of one record.
    ElementType element = ElementType::Float;
};

// For each batch, a tensor for each feature, with the batch as its first axis. Reading wraps round at the
// end.
std::vector<std::vector<TensorPtr>> readOfRecords(const OfRecordOptions& options,
                                                  std::span<const OfFeature> features, int64_t batchSize,
                                                  int64_t batches);

// The values of a feature in one record, in raw form. A failure's message is a clause.
std::string decodeOfFeature(const BlobPtr& record, const OfFeature& feature);

}  // namespace scalpel
