#pragma once

#include <map>
#include <utility>

#include "core/base/progress.h"
#include "core/model/model.h"

// Private to core/runtime.

namespace scalpel {

// The weights of a sent model may be anywhere, so their locations start from here. They are all of our
// making.
inline constexpr const char* kWeightsFolder = "/";

// A model on its way to a worker. Small weights travel with it. Large ones are read from the file that they
// lie in, and those that lie in none are written to one, which lasts as long as this.
class SentModel {
public:
    SentModel(const Model& model, const Progress& progress);

    BlobPtr takeBytes() { return std::exchange(bytes_, nullptr); }

    // The runtime reads behind the back of the check that our own reads make.
    void requireUnchangedWeights() const;

    // False if a file was replaced meanwhile, so that the runtime may have opened the wrong one.
    bool keptItsPaths() const;

private:
    Model withWeightsInFiles(const Model& model, const Progress& progress);

    BlobPtr bytes_;
    std::map<std::shared_ptr<const InputFile>, std::optional<Path>> files_;  // No path if it was copied.
    std::optional<TemporaryFolder> folder_;
};

}  // namespace scalpel
