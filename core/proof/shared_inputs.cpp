#include "core/proof/shared_inputs.h"

#include <algorithm>
#include <ranges>

#include "core/base/text.h"
#include "core/io/npy.h"
#include "core/model/address.h"
#include "core/proof/matching.h"

namespace scalpel {
namespace {

Datum retyped(Datum datum, const ValueInfo& input) {
    datum.name = input.name;
    for (TensorPtr& tensor : datum.tensors) tensor = convertElements(tensor, input.type.element);
    return datum;
}

class Sharer {
public:
    Sharer(const SnapshotPtr& reference, const SnapshotPtr& later, std::span<const ValueRef> same,
           const InputSpec& spec, Report& report, const Progress& progress)
        : reference_(reference),
          a_(reference->index()),
          b_(later->index()),
          same_(same),
          spec_(spec),
          report_(report),
          progress_(progress) {}

    std::vector<SharedInputs> share() {
        const ModelIndex narrowed(std::make_shared<Model>(narrowedModel()));
        InputSpec spec = spec_;
        for (const ValueRef input : b_.requiredInputs()) {
            // The reference gives these their values, unless a file does.
            if (same_[input] != kNone && !isInput(same_[input]))
                spec.sample.omitted.emplace(b_.value(input).name);
        }
        // The files may be for the model as it was, with its names and its inputs.
        Report report;
        auto feeds = attempt([&] { return makeInputs(narrowed, spec, report); });
        Report earlierReport;
        const auto earlier = feeds || spec.files.empty()
                                 ? Result<std::vector<Data>>(std::unexpect)
                                 : attempt([&] { return makeInputs(a_, spec_, earlierReport); });
        report_.warnings.append_range((earlier ? earlierReport : report).warnings);
        std::vector<SharedInputs> sets;
        for (const Data& feed : earlier ? *earlier : orThrow(feeds))
            sets.push_back(earlier ? complete({{feed}, forLater(feed)})
                                   : complete({forReference(feed), feed}));
        return sets;
    }

private:
    bool isInput(ValueRef value) const { return a_.value(value).input && !a_.value(value).initializer; }

    // Where the reference has a number and the later model a symbol, only the number fits both.
    Model narrowedModel() const {
        Model model = *b_.model();
        auto graph = std::make_shared<Graph>(*model.graph);
        for (ValueInfo& input : graph->inputs) {
            const ValueRef old = same_[b_.lookUp(kMainScope, input.name)];
            if (old == kNone || !isInput(old) || !input.type.shape) continue;
            const Shape fixed = a_.value(old).input->type.shape.value_or(Shape());
            for (auto [dim, before] : std::views::zip(*input.type.shape, fixed)) {
                if (!dim.value && before.value && spec_.files.empty()) dim = before;
            }
        }
        model.graph = graph;
        return model;
    }

    Data forLater(const Data& feed) const {
        Data data;
        for (const ValueRef input : b_.requiredInputs()) {
            const auto given = same_[input] == kNone
                                   ? feed.end()
                                   : std::ranges::find(feed, a_.value(same_[input]).name, &Datum::name);
            if (given != feed.end()) data.push_back(retyped(*given, *b_.value(input).input));
        }
        return data;
    }

    std::vector<Data> forReference(const Data& feed) const {
        Data given;
        for (const Datum& datum : feed) {
            const ValueRef old = same_[b_.lookUp(kMainScope, datum.name)];
            if (old != kNone && a_.value(old).input && !a_.constant(old))
                given.push_back(retyped(datum, *a_.value(old).input));
        }
        for (const ValueRef input : a_.requiredInputs()) {
            const TensorPtr frozen = b_.storedValue(b_.lookUp(kMainScope, a_.value(input).name));
            if (frozen) given.push_back({std::string(a_.value(input).name), {frozen}});
        }
        Data whole = sampleInputs(a_, {.seed = spec_.sample.seed}, given);
        std::ranges::copy_if(given, std::back_inserter(whole), [&](const Datum& datum) {
            return a_.isOverridable(a_.lookUp(kMainScope, datum.name));
        });
        return inBatches(whole);
    }

    std::vector<Data> inBatches(const Data& whole) const {
        const auto partsOf = [&](const Datum& datum) -> int64_t {
            const Shape shape =
                a_.value(a_.lookUp(kMainScope, datum.name)).input->type.shape.value_or(Shape());
            const int64_t size = shape.empty() ? 0 : shape[0].value.value_or(0);
            const TensorPtr tensor = datum.tensor();
            return size > 0 && tensor && tensor->data && !tensor->dims.empty() && tensor->dims[0] % size == 0
                       ? std::max<int64_t>(tensor->dims[0] / size, 1)
                       : 1;
        };
        int64_t count = 1;
        for (const Datum& datum : whole) count = std::max(count, partsOf(datum));
        std::vector<Data> parts(count, whole);
        for (size_t slot = 0; slot < whole.size() && count > 1; ++slot) {
            if (partsOf(whole[slot]) != count) continue;
            const Tensor& tensor = *whole[slot].tensor();
            Integers dims = tensor.dims;
            dims[0] /= count;
            const BlobPtr raw = rawData(tensor);
            const uint64_t size = raw->size() / count;
            for (int64_t i = 0; i < count; ++i)
                parts[i][slot].tensors = {
                    withData(tensor, tensor.element, dims, sliceBlob(*raw, i * size, size))};
        }
        return parts;
    }

    // The later model's inputs that are weights or inner tensors of the reference.
    SharedInputs complete(SharedInputs inputs) const {
        std::vector<ValueRef> open = b_.requiredInputs();
        std::erase_if(open, [&](ValueRef input) { return same_[input] == kNone || isInput(same_[input]); });
        if (!open.empty()) {
            Watch watch;
            for (const ValueRef input : open) watch.forValues.push_back(same_[input]);
            const Trial trial = runTrial(reference_, inputs.reference.front(), watch, progress_);
            for (const ValueRef input : open) {
                const auto seen = trial.seen.find(same_[input]);
                const ValueInfo& info = *b_.value(input).input;
                if (seen == trial.seen.end() || !seen->second.values)
                    fail("The reference model gave no values for the input {}. {}", quote(info.name),
                         trial.failure);
                std::erase_if(inputs.later, [&](const Datum& datum) { return datum.name == info.name; });
                inputs.later.push_back(retyped({{}, {seen->second.values}}, info));
            }
        }
        Data all = sampleInputs(b_, {.seed = spec_.sample.seed}, inputs.later);
        std::ranges::copy_if(inputs.later, std::back_inserter(all), [&](const Datum& datum) {
            return b_.isOverridable(b_.lookUp(kMainScope, datum.name));
        });
        inputs.later = std::move(all);
        return inputs;
    }

    const SnapshotPtr& reference_;
    const ModelIndex& a_;
    const ModelIndex& b_;
    std::span<const ValueRef> same_;
    const InputSpec& spec_;
    Report& report_;
    const Progress& progress_;
};

}  // namespace

std::vector<ValueRef> sameTensors(const ModelIndex& reference, const ModelIndex& later) {
    const Matching matching = matchModels(reference, later);
    std::vector<ValueRef> same = matchValues(later, reference);
    for (ValueRef value = 0; value < std::ssize(same); ++value) {
        const Value& entry = later.value(value);
        const ValueRef placed = matching.values[value];
        // A name means what it says, unless the very node or input is still there under another.
        const NodeRef producer = placed == kNone ? kNone : reference.value(placed).producer;
        const bool isSameNode = producer != kNone && entry.producer != kNone &&
                                reference.node(producer).node->id == later.node(entry.producer).node->id;
        if (same[value] == kNone || isSameNode || (entry.input && placed != kNone)) same[value] = placed;
    }
    // Two exports of one model may agree on nothing but the order of their outputs.
    const std::vector<ValueRef>& first = reference.scope(kMainScope).outputs;
    const std::vector<ValueRef>& second = later.scope(kMainScope).outputs;
    for (size_t i = 0; i < first.size() && first.size() == second.size(); ++i) {
        if (same[second[i]] == kNone && later.lookUp(kMainScope, reference.value(first[i]).name) == kNone)
            same[second[i]] = first[i];
    }
    return same;
}

std::vector<SharedInputs> shareInputs(const SnapshotPtr& reference, const SnapshotPtr& later,
                                      std::span<const ValueRef> same, const InputSpec& spec, Report& report,
                                      const Progress& progress) {
    return Sharer(reference, later, same, spec, report, progress).share();
}

std::optional<Datum> joinBatches(const Data& parts, const Datum& whole) {
    if (parts.size() == 1) return parts.front();
    const TensorPtr first = parts.front().tensor();
    if (!first || !first->data || !whole.tensor() || first->dims.empty() || whole.tensor()->dims.empty())
        return std::nullopt;
    Integers dims = first->dims;
    dims[0] *= std::ssize(parts);
    std::string raw;
    for (const Datum& part : parts) {
        if (part.tensor()->dims != first->dims || dims[0] != whole.tensor()->dims[0]) return std::nullopt;
        raw += rawData(*part.tensor())->bytes();
    }
    return Datum{whole.name, {withData(*first, first->element, dims, ownedBlob(std::move(raw)))}};
}

}  // namespace scalpel
