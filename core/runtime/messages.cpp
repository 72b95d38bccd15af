#include "core/runtime/messages.h"

#include "core/io/decode.h"
#include "core/io/encode.h"

// The messages are in protobuf's wire format, with the code that reads and writes models. So a large tensor
// is not copied on its way, and stays in the reply's file.

namespace scalpel {
namespace {

using wire::Field;
using wire::Reader;
using wire::Rope;
using wire::Span;
using wire::Writer;

// One numbering serves all messages.
enum Key : uint8_t {
    kOpen = 1,
    kRun,
    kEndProfile,
    kModel,
    kOptimisation,
    kProvider,
    kProviderLibrary,
    kOptionKey,
    kOptionValue,
    kLibrary,
    kProfiles,
    kUsesAllCores,
    kValuesFile,
    kProfileStem,
    kDatum,
    kName,
    kIsSequence,
    kTensor,
    kSeen,
    kId,
    kElement,
    kDim,
    kStatistics,
    kVisits,
    kOrder,
    kOffset,
    kFailure,
    kTuning,
    kNanoseconds,
    kEnds,
    kIsNotFinite,
    kBins,
};

void writeData(Writer& message, const Data& data) {
    for (const Datum& datum : data) {
        Writer writer;
        writer.text(kName, datum.name);
        writer.integerUnlessZero(kIsSequence, datum.isSequence ? 1 : 0);
        for (const TensorPtr& tensor : datum.tensors) {
            Tensor withValues = *tensor;
            withValues.external.reset();
            writer.message(kTensor, encodeTensor(withValues));
        }
        message.message(kDatum, writer.finish());
    }
}

Datum readDatum(Reader& reader, Span span) {
    Datum datum;
    reader.forEach(span, [&](const Field& field) {
        if (field.number() == kName) datum.name = reader.text(field.payload);
        if (field.number() == kIsSequence) datum.isSequence = true;
        if (field.number() == kTensor) datum.tensors.push_back(decodeTensor(reader.blob(field.payload)));
    });
    return datum;
}

Rope encodeOpen(const OpenRequest& request) {
    Writer writer;
    writer.blob(kModel, request.model);
    writer.integer(kOptimisation, static_cast<int64_t>(request.options.optimisation));
    writer.text(kProvider, request.options.provider.name);
    writer.text(kProviderLibrary, request.options.provider.library.native());
    for (const auto& [key, value] : request.options.provider.options) {
        writer.text(kOptionKey, key);
        writer.text(kOptionValue, value);
    }
    for (const Path& library : request.options.libraries) writer.text(kLibrary, library.native());
    writer.integerUnlessZero(kProfiles, request.options.profiles ? 1 : 0);
    writer.integerUnlessZero(kUsesAllCores, request.options.usesAllCores ? 1 : 0);
    writer.integer(kTuning, static_cast<int64_t>(request.options.tuning));
    writer.text(kValuesFile, request.valuesFile.native());
    writer.text(kProfileStem, request.profileStem.native());
    return writer.finish();
}

OpenRequest readOpen(Reader& reader, Span span) {
    OpenRequest request;
    SessionOptions& options = request.options;
    std::string key;
    reader.forEach(span, [&](const Field& field) {
        switch (field.number()) {
            case kModel: request.model = reader.blob(field.payload); break;
            case kOptimisation:
                options.optimisation = static_cast<SessionOptions::Optimisation>(field.value);
                break;
            case kProvider: options.provider.name = reader.text(field.payload); break;
            case kProviderLibrary: options.provider.library = reader.text(field.payload); break;
            case kOptionKey: key = reader.text(field.payload); break;
            case kOptionValue: options.provider.options[key] = reader.text(field.payload); break;
            case kLibrary: options.libraries.emplace_back(reader.text(field.payload)); break;
            case kProfiles: options.profiles = true; break;
            case kUsesAllCores: options.usesAllCores = true; break;
            case kTuning: options.tuning = static_cast<SessionOptions::Tuning>(field.value); break;
            case kValuesFile: request.valuesFile = reader.text(field.payload); break;
            case kProfileStem: request.profileStem = reader.text(field.payload); break;
            default: break;
        }
    });
    return request;
}

RunRequest readRun(Reader& reader, Span span) {
    RunRequest request;
    reader.forEach(span,
                   [&](const Field& field) { request.feed.push_back(readDatum(reader, field.payload)); });
    return request;
}

// Both sides are the same program, so plain structs travel as their bytes.
template <class Plain>
std::string_view bytesOf(std::span<const Plain> values) {
    return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <class Plain>
std::vector<Plain> fromBytes(std::string_view bytes) {
    std::vector<Plain> values(bytes.size() / sizeof(Plain));
    if (!values.empty()) bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(Plain));
    return values;
}

Rope encodeSeen(const SeenTensor& seen) {
    const Observation& observation = seen.observation;
    Writer writer;
    writer.integer(kId, seen.id);
    writer.integer(kElement, static_cast<int64_t>(observation.element));
    for (const int64_t dim : observation.dims) writer.integer(kDim, dim);
    writer.text(kStatistics, bytesOf<Statistics>({&observation.statistics, 1}));
    writer.text(kEnds, bytesOf<float>(std::array{observation.spread.low, observation.spread.high}));
    writer.integerUnlessZero(kIsNotFinite, observation.spread.isFinite ? 0 : 1);
    writer.textUnlessEmpty(kBins, bytesOf<Spread::Bin>(observation.spread.bins));
    writer.integer(kVisits, static_cast<int64_t>(observation.visits));
    writer.integer(kOrder, static_cast<int64_t>(observation.order));
    if (seen.offset) writer.integer(kOffset, static_cast<int64_t>(*seen.offset));
    return writer.finish();
}

SeenTensor readSeen(Reader& reader, Span span) {
    SeenTensor seen;
    Observation& observation = seen.observation;
    reader.forEach(span, [&](const Field& field) {
        switch (field.number()) {
            case kId: seen.id = static_cast<int64_t>(field.value); break;
            case kElement: observation.element = static_cast<ElementType>(field.value); break;
            case kDim: reader.appendIntegers(field, observation.dims); break;
            case kStatistics:
                observation.statistics = fromBytes<Statistics>(reader.text(field.payload)).at(0);
                break;
            case kEnds: {
                const std::vector<float> ends = fromBytes<float>(reader.text(field.payload));
                observation.spread.low = ends.at(0);
                observation.spread.high = ends.at(1);
                break;
            }
            case kIsNotFinite: observation.spread.isFinite = false; break;
            case kBins: observation.spread.bins = fromBytes<Spread::Bin>(reader.text(field.payload)); break;
            case kVisits: observation.visits = field.value; break;
            case kOrder: observation.order = field.value; break;
            case kOffset: seen.offset = field.value; break;
            default: break;
        }
    });
    return seen;
}

}  // namespace

// An empty message closes the session.
std::string encodeRequest(const Request& request) {
    Writer writer;
    if (const auto* open = std::get_if<OpenRequest>(&request)) writer.message(kOpen, encodeOpen(*open));
    if (const auto* run = std::get_if<RunRequest>(&request)) {
        Writer feed;
        writeData(feed, run->feed);
        writer.message(kRun, feed.finish());
    }
    if (std::holds_alternative<EndProfileRequest>(request)) writer.message(kEndProfile, {});
    return writer.finish().flatten();
}

Request decodeRequest(const BlobPtr& bytes) {
    Reader reader(bytes);
    Request request = CloseRequest();
    reader.forEach(reader.all(), [&](const Field& field) {
        if (field.number() == kOpen) request = readOpen(reader, field.payload);
        if (field.number() == kRun) request = readRun(reader, field.payload);
        if (field.number() == kEndProfile) request = EndProfileRequest();
    });
    return request;
}

std::string encodeReply(const RunReply& reply) {
    Writer writer;
    writeData(writer, reply.outputs);
    for (const SeenTensor& seen : reply.seen) writer.message(kSeen, encodeSeen(seen));
    writer.textUnlessEmpty(kFailure, reply.failure);
    writer.integer(kNanoseconds, reply.nanoseconds);
    return writer.finish().flatten();
}

RunReply decodeReply(const BlobPtr& bytes) {
    Reader reader(bytes);
    RunReply reply;
    reader.forEach(reader.all(), [&](const Field& field) {
        if (field.number() == kDatum) reply.outputs.push_back(readDatum(reader, field.payload));
        if (field.number() == kSeen) reply.seen.push_back(readSeen(reader, field.payload));
        if (field.number() == kNanoseconds) reply.nanoseconds = static_cast<int64_t>(field.value);
        if (field.number() == kFailure) reply.failure = reader.text(field.payload);
    });
    return reply;
}

}  // namespace scalpel
