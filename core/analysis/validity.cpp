#include "core/analysis/validity.h"

#include "core/analysis/onnx_services.h"
#include "core/io/encode.h"
#include "core/model/tensor_walk.h"

namespace scalpel {
namespace {

constexpr uint64_t kLargestCheckedTensor = 1024;
constexpr uint64_t kLargestCheckedIntegers = 64 << 10;

// The checker looks for no file when a location starts with '#'.
TensorPtr withoutLargeData(const TensorPtr& source, bool isNeeded) {
    const uint64_t limit =
        source->element == ElementType::Int64 ? kLargestCheckedIntegers : kLargestCheckedTensor;
    const bool staysInline =
        source->isReadable() && (isNeeded || !source->data || source->data->size() <= limit);
    if (staysInline && !source->external) return source;
    auto tensor = std::make_shared<Tensor>(*source);
    tensor->external.reset();
    if (!staysInline) tensor->external.emplace().entries.emplace_back("location", "#");
    return tensor;
}

}  // namespace

Result<std::optional<std::string>> findInvalidity(const Model& model, Workers& workers,
                                                  const Progress& progress) {
    const auto complaint = attempt([&] {
        const std::set<const Tensor*> indices = sparseIndices(model);
        const auto lighten = [&](const TensorPtr& tensor) {
            return withoutLargeData(tensor, indices.contains(tensor.get()));
        };
        const std::string request = encodeModel(mapTensors(model, lighten)).flatten();
        // Functions that call each other can stand for an astronomic number of nodes.
        return workers.call(kFullCheck, request,
                            progress.within(std::chrono::seconds(30 + (request.size() >> 20))));
    });
    progress.throwIfCancelled();
    if (!complaint && complaint.error().kind == ErrorKind::TimedOut)
        return std::unexpected(complaint.error());
    if (!complaint) return complaint.error().message;
    return complaint->empty() ? std::nullopt : std::optional(*complaint);
}

std::optional<std::string> findNewInvalidity(const Model& edited, const Model& original, Workers& workers,
                                             const Progress& progress) {
    const auto complaintAbout = [&](const Model& model) {
        return findInvalidity(model, workers, progress).value_or(std::nullopt);
    };
    std::optional<std::string> complaint = complaintAbout(edited);
    if (complaint && complaintAbout(original)) return std::nullopt;
    return complaint;
}

std::optional<std::string> warnIfInvalid(const Model& edited, const Model& original, Workers& workers,
                                         const Progress& progress) {
    const auto verdict = findInvalidity(edited, workers, progress);
    if (!verdict) return "The saved model was not checked. " + verdict.error().message;
    return verdict->transform([&](const std::string& complaint) {
        const bool wasInvalid =
            &edited == &original || findInvalidity(original, workers, progress).value_or(std::nullopt);
        return formatted("ONNX's checker refuses the saved model{}: {}",
                         wasInvalid ? ", as it did the original" : "", complaint);
    });
}

}  // namespace scalpel
