#include "core/proof/shared_inputs.h"

#include <algorithm>
#include <ranges>

#include "core/base/text.h"
#include "core/io/npy.h"
#include "core/model/selectors.h"
#include "core/proof/difference.h"
#include "core/proof/quantised.h"

namespace scalpel {
namespace {

struct Port {
    const ModelIndex& index;
    ValueRef value;
};

// The scale and zero point of a tensor that has one of each.
std::optional<std::pair<Number, Number>> storedQuantisation(Port port) {
    const std::optional<Quantisation> how = findQuantisation(port.index, port.value);
    if (!how) return std::nullopt;
    const auto numberIn = [&](ValueRef value) -> std::optional<Number> {
        const TensorPtr stored = port.index.storedValue(value);
        const auto numbers = stored ? readNumbers(*stored, 1) : std::nullopt;
        return numbers && numbers->size() == 1 ? std::optional(numbers->front()) : std::nullopt;
    };
    const std::optional<Number> scale = numberIn(how->scale);
    const std::optional<Number> zeroPoint = how->zeroPoint == kNone ? 0 : numberIn(how->zeroPoint);
    if (!scale || !zeroPoint) return std::nullopt;
    return std::pair(*scale, *zeroPoint);
}

// The values of a tensor of one model, as an input of the other takes them.
Datum carried(Datum datum, Port from, Port to) {
    const ValueInfo& input = *to.index.value(to.value).input;
    const ElementType element = input.type.element;
    datum.name = input.name;
    for (TensorPtr& tensor : datum.tensors) {
        if (tensor->element == element) continue;
        if (const auto coded = storedQuantisation(from); coded && isFloat(element)) {
            const auto scalar = [](Number value) {
                return makeTensor(ElementType::Double, {}, std::array{value});
            };
            tensor = dequantise(tensor, {}, *scalar(coded->first), scalar(coded->second));
        }
        if (const auto coded = storedQuantisation(to);
            coded && isFloat(tensor->element) && isInteger(element))
            tensor = quantise(*tensor, element, coded->first, coded->second);
        tensor = convertElements(tensor, element);
    }
    return datum;
}

const Datum* findDatum(const Data& data, std::string_view name) {
    const auto found = std::ranges::find(data, name, &Datum::name);
    return found == data.end() ? nullptr : &*found;
}

void addOnce(std::vector<std::string>& list, const std::string& text) {
    if (!std::ranges::contains(list, text)) list.push_back(text);
}

// Without the sizes, shapes and ranges that are for inputs which this model lacks.
SampleOptions optionsFor(const ModelIndex& index, SampleOptions options) {
    const std::map<std::string, int64_t> symbols = sampleDimensions(index, {});
    std::erase_if(options.dimensions, [&](const auto& entry) { return !symbols.contains(entry.first); });
    std::erase_if(options.ranges, [&](const auto& entry) {
        return !entry.first.empty() && index.lookUp(kMainScope, entry.first) == kNone;
    });
    std::erase_if(options.shapes, [&](const auto& entry) {
        return std::ranges::none_of(index.model()->graph->inputs, [&](const ValueInfo& input) {
            return matchesPattern(entry.first, input.name);
        });
    });
    return options;
}

class Sharer {
public:
    Sharer(const SnapshotPtr& reference, const SnapshotPtr& later, const Pairing& pairing,
           const InputSpec& spec, Report& report, const Progress& progress)
        : reference_(reference),
          a_(reference->index()),
          b_(later->index()),
          same_(pairing.values),
          frozen_(pairing.frozen),
          spec_(spec),
          report_(report),
          progress_(progress) {}

    SharedInputSets share() {
        std::vector<SharedInputs> sets;
        const Result<std::vector<Data>> joint = loadForBoth();
        const auto earlier = joint || spec_.files.empty() ? std::nullopt : loadForReference();
        for (const Data& feed : earlier ? *earlier : orThrow(joint)) {
            const Data given = earlier ? feed : forReference(feed);
            const Data whole = filled(a_, withFrozen(given));
            Data later = earlier ? forLater(whole) : ownInputs(feed);
            std::vector<Data> parts = inBatches(whole);
            addComputed(parts.front(), later);
            sets.push_back({std::move(parts), filled(b_, later)});
        }
        if (!earlier) noteSwappedNames();
        return {std::move(sets), origin_, guessedInputs()};
    }

private:
    bool isInput(ValueRef value) const { return a_.value(value).input && !a_.value(value).initializer; }

    // An input of the later model that is a weight or an inner tensor of the reference.
    bool isComputed(ValueRef input) const { return same_[input] != kNone && !isInput(same_[input]); }

    // The inputs that only the reference has, and whose name means no other input.
    std::vector<ValueRef> formerInputs() const {
        std::vector<ValueRef> inputs = a_.requiredInputs();
        for (const ValueRef input : b_.scope(kMainScope).inputs) {
            if (b_.constant(input)) continue;
            std::erase_if(inputs, [&](ValueRef old) {
                return old == same_[input] || a_.value(old).name == b_.value(input).name;
            });
        }
        return inputs;
    }

    // Where the reference has a number and the later model a symbol, only the number fits both.
    ValueInfo narrowed(ValueRef input) const {
        ValueInfo info = *b_.value(input).input;
        if (same_[input] == kNone || !isInput(same_[input]) || !info.type.shape || !spec_.files.empty())
            return info;
        const Shape fixed = a_.value(same_[input]).input->type.shape.value_or(Shape());
        for (auto [dim, before] : std::views::zip(*info.type.shape, fixed)) {
            if (!dim.value && before.value) dim = before;
        }
        return info;
    }

    // A model of nothing but inputs. Those that a file may give, but need not, have a default.
    ModelPtr jointInputs() const {
        auto graph = std::make_shared<Graph>();
        const auto add = [&](const ValueInfo& input, bool isRequired) {
            graph->inputs.push_back(input);
            if (!isRequired)
                graph->initializers.push_back(std::make_shared<Tensor>(Tensor{.name = input.name}));
        };
        const std::vector<ValueRef> required = b_.requiredInputs();
        for (const ValueRef input : required) add(narrowed(input), !isComputed(input));
        for (const ValueRef input : b_.scope(kMainScope).inputs) {
            if (b_.isOverridable(input)) add(*b_.value(input).input, false);
        }
        for (const ValueRef input : formerInputs()) add(*a_.value(input).input, false);
        constexpr int64_t kFirstWithDefaults = 4;
        auto model = std::make_shared<Model>();
        model->irVersion = kFirstWithDefaults;
        model->graph = graph;
        return model;
    }

    Result<std::vector<Data>> load(const ModelIndex& index, const InputSpec& spec) {
        return attempt([&] {
            Report report;
            Inputs inputs = loadInputs(index, spec, report);
            report_.add(report);
            origin_ = inputs.origin;
            return std::move(inputs.sets);
        });
    }

    // With the later model's names.
    Result<std::vector<Data>> loadForBoth() {
        const ModelIndex joint(jointInputs());
        InputSpec spec = spec_;
        const std::map<std::string, int64_t> symbols = sampleDimensions(joint, {});
        for (const ModelIndex* index : {&a_, &b_}) {
            for (const auto& [symbol, size] : sampleDimensions(*index, {})) {
                if (!symbols.contains(symbol)) spec.sample.dimensions.erase(symbol);
            }
        }
        return load(joint, spec);
    }

    // The files may be for the model as it was, with its names and its inputs.
    std::optional<std::vector<Data>> loadForReference() {
        InputSpec spec = spec_;
        for (const auto& [input, value] : frozen_) spec.sample.omitted.emplace(a_.value(input).name);
        Result<std::vector<Data>> sets = load(a_, spec);
        return sets ? std::optional(std::move(*sets)) : std::nullopt;
    }

    std::vector<std::string> guessedInputs() const {
        std::vector<std::string> names;
        if (std::ranges::any_of(b_.requiredInputs(), [&](ValueRef input) { return isComputed(input); }))
            return names;
        for (const ValueRef input : formerInputs()) {
            if (std::ranges::contains(origin_.madeUp, a_.value(input).name))
                names.emplace_back(a_.value(input).name);
        }
        return names;
    }

    void noteSwappedNames() {
        const auto isSwapped = [&](ValueRef input) {
            const ValueRef namesake = a_.lookUp(kMainScope, b_.value(input).name);
            return namesake != kNone && isInput(namesake) && namesake != same_[input];
        };
        if (!spec_.files.empty() && std::ranges::any_of(b_.requiredInputs(), isSwapped))
            report_.notes.emplace_back("Inputs have changed names. The files were read with the new names.");
    }

    static bool takes(const ModelIndex& index, ValueRef value) {
        return value != kNone && index.value(value).scope == kMainScope && index.value(value).input &&
               !index.constant(value);
    }

    Data ownInputs(Data feed) const {
        std::erase_if(feed,
                      [&](const Datum& datum) { return !takes(b_, b_.lookUp(kMainScope, datum.name)); });
        return feed;
    }

    Data forLater(const Data& feed) const {
        Data data;
        for (const ValueRef input : b_.scope(kMainScope).inputs) {
            if (!takes(b_, input) || !takes(a_, same_[input])) continue;
            if (const Datum* given = findDatum(feed, a_.value(same_[input]).name))
                data.push_back(carried(*given, {a_, same_[input]}, {b_, input}));
        }
        return data;
    }

    Data forReference(const Data& feed) const {
        Data data;
        for (const Datum& datum : feed) {
            const ValueRef input = b_.lookUp(kMainScope, datum.name);
            if (!takes(b_, input)) {
                data.push_back(datum);
            } else if (takes(a_, same_[input])) {
                data.push_back(carried(datum, {b_, input}, {a_, same_[input]}));
            }
        }
        return data;
    }

    // The later model cannot take another value, so no file can give the reference one.
    Data withFrozen(Data given) {
        for (const auto& [input, tensor] : frozen_) {
            const ValueInfo& info = *a_.value(input).input;
            const Datum value{info.name, {convertElements(tensor, info.type.element)}};
            const Datum* other = findDatum(given, info.name);
            if (other && measureDifference(value, *other, {0, 0}).verdict == Difference::Verdict::Different)
                addOnce(report_.warnings,
                        formatted("A file has another value for {}, which is frozen. That is not used.",
                                  quote(info.name)));
            addOnce(report_.notes, formatted("The reference was given the frozen value of {}: {}.",
                                             quote(info.name), formatValues(*value.tensor(), 4)));
            std::erase_if(given, [&](const Datum& datum) { return datum.name == info.name; });
            given.push_back(value);
        }
        return given;
    }

    // What is still open is an input of only one of the models.
    Data filled(const ModelIndex& index, const Data& given) {
        Data whole = sampleInputs(index, optionsFor(index, spec_.sample), given);
        for (const Datum& datum : whole) {
            if (!findDatum(given, datum.name)) addOnce(origin_.madeUp, datum.name);
        }
        std::ranges::copy_if(given, std::back_inserter(whole), [&](const Datum& datum) {
            return index.isOverridable(index.lookUp(kMainScope, datum.name));
        });
        return whole;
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

    void addComputed(const Data& feed, Data& later) {
        std::vector<ValueRef> open = b_.requiredInputs();
        std::erase_if(open, [&](ValueRef input) { return !isComputed(input); });
        if (open.empty()) return;
        Watch watch;
        for (const ValueRef input : open) watch.forValues.push_back(same_[input]);
        const RunRecord observed = recordRun(reference_, feed, watch, progress_);
        for (const ValueRef input : open) {
            const std::string_view name = b_.value(input).name;
            const auto seen = observed.seen.find(same_[input]);
            if (seen == observed.seen.end() || !seen->second.values)
                fail("The reference model gave no values for the input {}. {}", quote(name),
                     observed.failure);
            const bool wasGiven =
                std::erase_if(later, [&](const Datum& datum) { return datum.name == name; }) > 0;
            if (wasGiven && !takes(a_, same_[input]))
                addOnce(report_.warnings,
                        formatted("The reference makes {} itself, so a file's values for it are not used.",
                                  quote(name)));
            later.push_back(carried({{}, {seen->second.values}}, {a_, same_[input]}, {b_, input}));
        }
    }

    const SnapshotPtr& reference_;
    const ModelIndex& a_;
    const ModelIndex& b_;
    std::span<const ValueRef> same_;
    const std::map<ValueRef, TensorPtr>& frozen_;
    const InputSpec& spec_;
    Report& report_;
    const Progress& progress_;
    InputOrigin origin_;
};

}  // namespace

SharedInputSets shareInputs(const SnapshotPtr& reference, const SnapshotPtr& later, const Pairing& pairing,
                            const InputSpec& spec, Report& report, const Progress& progress) {
    return Sharer(reference, later, pairing, spec, report, progress).share();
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
