#pragma once

#include <variant>

#include "core/runtime/session.h"

// What a Session and its worker say to each other. Private to core/runtime.

namespace scalpel {

// The reply is the number of nodes that the provider has taken, if there is one.
struct OpenRequest {
    BlobPtr model;
    SessionOptions options;
    Path valuesFile;  // Where observers keep values. Empty if the model has none.
    Path profileStem;
};

struct RunRequest {
    Data feed;
};

struct EndProfileRequest {};  // The reply is the path of the trace.
struct CloseRequest {};

using Request = std::variant<CloseRequest, OpenRequest, RunRequest, EndProfileRequest>;

struct SeenTensor {
    int64_t id = 0;
    Observation observation;         // Without its values.
    std::optional<uint64_t> offset;  // Of those, in the file.
};

struct RunReply {
    Data outputs;
    std::vector<SeenTensor> seen;
    std::string failure;
    int64_t nanoseconds = 0;
};

std::string encodeRequest(const Request& request);
Request decodeRequest(const BlobPtr& bytes);

std::string encodeReply(const RunReply& reply);
RunReply decodeReply(const BlobPtr& bytes);

}  // namespace scalpel
