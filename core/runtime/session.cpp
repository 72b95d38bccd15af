#include "core/runtime/session.h"

#include "core/base/text.h"
#include "core/io/load.h"
#include "core/runtime/messages.h"
#include "core/runtime/sent_model.h"

namespace scalpel {
namespace {

constexpr size_t kLargestReplyInMemory = 4 << 20;
constexpr std::string_view kValuesFile = "values";

std::map<int64_t, Observation> withKeptValues(std::vector<SeenTensor> seen, const Path& valuesFile) {
    std::map<int64_t, Observation> observations;
    std::shared_ptr<const InputFile> file;
    for (auto& [id, observation, offset] : seen) {
        if (offset) {
            if (!file) file = std::make_shared<const InputFile>(valuesFile);
            Tensor values{.element = observation.element, .dims = observation.dims};
            values.data = fileBlob({file, *offset}, rawSize(values).value_or(0));
            observation.values = std::make_shared<Tensor>(std::move(values));
        }
        observations.emplace(id, std::move(observation));
    }
    return observations;
}

std::unique_ptr<SentModel> prepareToSend(const Model& model, const Progress& progress) {
    auto sent = attempt([&] { return std::make_unique<SentModel>(model, progress); });
    if (!sent && sent.error().kind != ErrorKind::Cancelled) sent.error().kind = ErrorKind::NotSent;
    return orThrow(std::move(sent));
}

}  // namespace

Session::Session(const Model& model, const SessionOptions& options, Workers& workers,
                 const Progress& progress)
    : worker_(workers, kSession) {
    OpenRequest request{.options = options};
    const bool observes = opsetVersion(model.opsets, kObserverDomain) > 0;
    if (observes || options.profiles) folder_.emplace();
    if (observes) request.valuesFile = folder_->path() / kValuesFile;
    if (options.profiles) request.profileStem = folder_->path() / "profile";
    Result<std::string> opened;
    do {
        model_ = prepareToSend(model, progress);
        request.model = model_->takeBytes();
        opened = attempt([&] { return worker_.call(encodeRequest(request), progress); });
    } while (isOpen() && !model_->keptItsPaths());
    nodesOnProvider_ = parseInteger(orThrow(opened)).value_or(0);
}

// The worker goes back to the pool, where it must not hold on to the model.
Session::~Session() {
    if (!isOpen()) return;
    const Progress briefly{.timeout = kTimeoutForOneNode};
    std::ignore = attempt([&] { worker_.call(encodeRequest(CloseRequest()), briefly); });
}

Data Session::run(const Data& feed, const Progress& progress) {
    ObservedRun result = observe(feed, progress);
    if (!result.failure.empty()) throw Failure(result.failure);
    return std::move(result.outputs);
}

ObservedRun Session::observe(const Data& feed, const Progress& progress) {
    model_->requireUnchangedWeights();
    std::string bytes = worker_.call(encodeRequest(RunRequest{feed}), progress);
    model_->requireUnchangedWeights();
    const bool isLarge = bytes.size() > kLargestReplyInMemory;
    const BlobPtr encoded = isLarge ? fileBlob({spill(bytes)}, bytes.size()) : ownedBlob(std::move(bytes));
    RunReply reply = decodeReply(encoded);
    ObservedRun result{.outputs = std::move(reply.outputs),
                       .failure = std::move(reply.failure),
                       .nanoseconds = reply.nanoseconds};
    if (folder_) result.observations = withKeptValues(std::move(reply.seen), folder_->path() / kValuesFile);
    return result;
}

std::string Session::takeProfile(const Progress& progress) {
    const Path file = worker_.call(encodeRequest(EndProfileRequest()), progress);
    if (file.empty()) fail("The session is not profiling.");
    return wholeFile(file)->bytes();
}

std::vector<Data> runModel(const Model& model, std::span<const Data> feeds, Workers& workers,
                           const Progress& progress) {
    Session session(model, {}, workers, progress);
    std::vector<Data> results;
    for (const Data& feed : feeds) results.push_back(session.run(feed, progress));
    return results;
}

}  // namespace scalpel
