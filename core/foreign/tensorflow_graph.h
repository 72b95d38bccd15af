#pragma once

#include <set>

#include "core/foreign/format.h"
#include "core/model/blob.h"

// The nodes of a TensorFlow model, read without TensorFlow. Attributes and weights are passed over.

namespace scalpel {

struct TfNode {
    std::string name;
    std::string op;
    std::vector<std::string> inputs;  // The names of nodes, without a port or the mark of a control edge.
};

struct TfModel {
    ForeignFormat format = ForeignFormat::GraphDef;
    std::vector<std::vector<TfNode>> graphs;  // One for each meta graph.
    std::vector<std::vector<TfNode>> functions;
    std::set<std::string, std::less<>> functionNames;
};

// A SavedModel's folder or file, or a GraphDef, binary or text.
TfModel readTfModel(const Path& path);

// A failure's message is a clause.
TfModel decodeTfModel(const BlobPtr& source, ForeignFormat format);

struct TfEnds {
    std::vector<std::string> inputs;   // The placeholders.
    std::vector<std::string> outputs;  // The results that nothing reads.
};

TfEnds findEnds(const TfModel& model);

}  // namespace scalpel
