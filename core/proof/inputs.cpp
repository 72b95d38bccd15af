#include "core/proof/inputs.h"

#include <algorithm>
#include <ranges>

#include "core/base/text.h"
#include "core/io/npy.h"
#include "core/io/npz.h"
#include "core/io/tensor_literal.h"
#include "core/proof/polygraphy_inputs.h"
#include "core/proof/test_case.h"

namespace scalpel {
namespace {

// In the order of their names. A folder of pictures often has labels too, or a subfolder for each class.
std::vector<Path> filesOf(const Path& folder) {
    constexpr std::array kNoInputs = {".txt", ".md", ".csv", ".xml", ".yaml", ".db", ".ini"};
    std::vector<Path> files;
    std::vector<Path> folders;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        if (entry.path().filename().string().starts_with('.') ||
            std::ranges::contains(kNoInputs, lowercase(entry.path().extension().string())))
            continue;
        if (entry.is_regular_file()) files.push_back(entry.path());
        if (entry.is_directory() && !entry.is_symlink()) folders.push_back(entry.path());
    }
    if (!files.empty()) folders.clear();
    for (const Path& inner : folders) files.append_range(filesOf(inner));
    std::ranges::sort(files);
    return files;
}

class Loader {
public:
    Loader(const ModelIndex& index, const InputSpec& spec, Report& report)
        : index_(index), spec_(spec), report_(report) {
        for (const ValueRef input : index.requiredInputs()) required_.push_back(*index.value(input).input);
    }

    Inputs load() {
        std::vector<Data> sets(1);
        if (std::optional<OfRecordInputs> records = spec_.records) {
            records->dataSet.seed = spec_.sample.seed;
            merge(readOfRecordInputs(index_, *records), records->dataSet.folder, sets);
        }
        for (const std::string& word : spec_.files) merge(readSource(word, sets.front()), word, sets);
        if (spec_.setCount) resize(sets, *spec_.setCount);
        for (size_t i = 0; i < sets.size(); ++i) sets[i] = completed(sets[i], i);
        warnOfLeftovers();
        InputOrigin origin{spec_.files, madeUp_, spec_.sample.seed, sets.size()};
        if (spec_.records) origin.files.push_back(spec_.records->dataSet.folder);
        return {std::move(sets), std::move(origin)};
    }

    // For each of the spec's words: a word for each file, if it is a folder with a set in each. Or else none.
    std::vector<StringList> listFolders() const {
        std::vector<StringList> lists;
        for (const std::string& word : spec_.files) {
            const std::string prefix = inputPrefixOf(word);
            const Path path = word.substr(prefix.size());
            StringList& words = lists.emplace_back();
            if (isTypedValue(path.string()) || !std::filesystem::is_directory(path) ||
                !dataSetsOf(path).empty())
                continue;
            const std::vector<Path> files = filesOf(path);
            if (prefix.empty() && areOneSet(files)) continue;
            for (const Path& file : files) words.push_back(prefix + file.string());
        }
        return lists;
    }

private:
    // "INPUT=", or nothing.
    std::string inputPrefixOf(const std::string& word) const {
        size_t equals = word.find('=');
        while (equals != std::string::npos && !findInput(word.substr(0, equals)))
            equals = word.find('=', equals + 1);
        if (equals == std::string::npos && word.contains('=') && !stampOf(word))
            fail("{} names no input before its '='. {}", quote(word), expected());
        return word.substr(0, equals + 1);
    }

    // Files that are called after the inputs, as ids.npy and mask.npy, are one set together.
    bool areOneSet(const std::vector<Path>& files) const {
        return std::ranges::all_of(files, [&](const Path& file) {
            return lowercase(file.extension().string()) == ".npy" && findInput(file.stem().string()) &&
                   file.parent_path() == files.front().parent_path();
        });
    }

    // One set is repeated, with other random values for what it lacks.
    void resize(std::vector<Data>& sets, size_t count) {
        constexpr size_t kMostSets = 10'000;
        if (count > kMostSets) fail("There can be at most {} sets of inputs.", formatCount(kMostSets));
        if (sets.size() == 1 || sets.size() >= count) return sets.resize(count, Data(sets.front()));
        report_.warnings.push_back(
            formatted("The files have only {} of inputs.", counted(sets.size(), "set")));
    }

    void merge(const std::vector<Data>& read, const std::string& source, std::vector<Data>& sets) {
        if (read.empty()) fail("{} holds no inputs.", quote(source));
        if (sets.size() > 1 && read.size() > 1 && read.size() != sets.size())
            fail("{} has {}, and an earlier file has {}.", quote(source), counted(read.size(), "set"),
                 sets.size());
        if (read.size() > 1) sets.resize(read.size(), Data(sets.front()));
        for (size_t i = 0; i < sets.size(); ++i) {
            for (const Datum& datum : read[i % read.size()]) {
                if (findInput(datum.name)) {
                    sets[i].push_back(fitted(datum, source, sets[i]));
                } else {
                    leftovers_.emplace(datum.name, source);
                }
            }
        }
    }

    // An array that is no input may be for one that was frozen or cut away. But if an input is left without
    // values, its name is more likely misspelt.
    void refuseLeftoversIfIncomplete(const Data& given) const {
        const auto isGiven = [&](const ValueInfo& input) {
            return std::ranges::contains(given, input.name, &Datum::name) ||
                   spec_.sample.omitted.contains(input.name);
        };
        if (std::ranges::all_of(required_, isGiven)) return;
        for (const auto& [name, source] : leftovers_) {
            if (!index_.constant(index_.lookUp(kMainScope, name)))
                fail("{} has {}, which is not an input. {}", quote(source), quote(name), expected());
        }
    }

    void warnOfLeftovers() {
        std::vector<std::string> names;
        names.reserve(leftovers_.size());
        for (const auto& [name, source] : leftovers_) names.push_back(name);
        if (!names.empty())
            report_.warnings.push_back(
                formatted("The model has no input for {}, so those values are not used.", quoteSome(names)));
    }

    std::string expected() const {
        std::vector<std::string> parts;
        parts.reserve(required_.size());
        for (const ValueInfo& input : required_)
            parts.push_back(formatted("{} {}", quote(input.name), toString(input.type)));
        return parts.empty() ? "The model has no inputs."
                             : elide("The model takes " + join(parts, ", ") + ".", 900);
    }

    const ValueInfo* findInput(std::string_view name) const {
        const ValueRef value = index_.lookUp(kMainScope, name);
        return value == kNone ? nullptr : index_.value(value).input;
    }

    // An array without a name is for the first input that has none yet.
    std::vector<Data> readSource(const std::string& word, const Data& given) const {
        const std::string prefix = inputPrefixOf(word);
        const bool isNamed = !prefix.empty();
        const Path path = word.substr(prefix.size());
        if (isNamed && isTypedValue(path.string())) {
            const ValueInfo& input = *findInput(prefix.substr(0, prefix.size() - 1));
            return {{{input.name, {parseValuesOf(input, path.string())}}}};
        }
        const std::string ending = lowercase(path.extension().string());
        if (ending == ".json") return readPolygraphyInputs(path);
        if (std::filesystem::is_directory(path)) {
            std::vector<Data> sets;
            for (const Path& set : dataSetsOf(path)) sets.push_back(readDataSet(set, "input", required_));
            return sets.empty() ? readEachFile(path, prefix, given) : sets;
        }
        const auto open = std::ranges::find_if(required_, [&](const ValueInfo& input) {
            return !std::ranges::contains(given, input.name, &Datum::name);
        });
        const ValueInfo* target =
            findInput(isNamed ? prefix.substr(0, prefix.size() - 1) : path.stem().string());
        if (ending == ".npz") return {readArchive(path)};
        if (!target && open == required_.end()) fail("No input is left for {}. {}", quote(word), expected());
        if (!target) target = &*open;
        if (ending == ".npy") return {{{target->name, {readNpy(path)}}}};
        if (ending == ".pb") {
            Datum datum = readDatum(path, target->type);
            if (isNamed || !findInput(datum.name)) datum.name = target->name;
            return {{datum}};
        }
        const InputFile readable(path);
        const TensorPtr image = spec_.readImage ? spec_.readImage(path, target->type) : nullptr;
        if (!image)
            fail("{} is not .npy, .npz, .pb, .json, an image or the folder of a test case.",
                 quote(path.string()));
        return {{{target->name, {image}}}};
    }

    // `prefix` is empty, or INPUT=.
    std::vector<Data> readEachFile(const Path& folder, const std::string& prefix, const Data& given) const {
        const std::vector<Path> files = filesOf(folder);
        std::vector<Data> sets;
        for (const Path& file : files) sets.append_range(readSource(prefix + file.string(), given));
        if (sets.empty() || !prefix.empty() || !areOneSet(files)) return sets;
        return {Data(std::from_range, sets | std::views::join)};
    }

    // NumPy calls the arrays that were saved without a name arr_0, arr_1 and so on.
    Data readArchive(const Path& path) const {
        Data data;
        for (const TensorPtr& tensor : readNpz(path)) {
            const bool isUnnamed = !findInput(tensor->name) &&
                                   tensor->name == formatted("arr_{}", data.size()) &&
                                   data.size() < required_.size();
            data.push_back({isUnnamed ? required_[data.size()].name : tensor->name, {tensor}});
        }
        return data;
    }

    Datum fitted(Datum datum, const std::string& source, const Data& given) {
        const ValueInfo* input = findInput(datum.name);
        if (std::ranges::contains(given, datum.name, &Datum::name))
            fail("The input {} is given twice.", quote(datum.name));
        const Type& type = input->type;
        const bool wantsSequence =
            std::ranges::contains(type.wrappers, Wrapper::Kind::Sequence, &Wrapper::kind);
        if (wantsSequence && !datum.tensors.empty()) datum.isSequence = true;
        for (TensorPtr& tensor : datum.tensors) {
            const auto fits = [](const Dim& dim, int64_t size) {
                return dim.value.value_or(-1) < 0 || dim.value == size;
            };
            const bool isSameKind = isFloat(type.element)
                                        ? isFloat(tensor->element)
                                        : isInteger(type.element) && isInteger(tensor->element);
            const std::string mismatch =
                formatted("{} has {} for the input {}, which is {}.", quote(source), toString(tensor->type()),
                          quote(datum.name), toString(type));
            if ((type.shape && !wantsSequence && !std::ranges::equal(*type.shape, tensor->dims, fits)) ||
                (tensor->element != type.element && !isSameKind))
                throw Failure(mismatch);
            if (tensor->element == type.element) continue;
            const auto converted = attempt([&] { return convertElements(tensor, type.element); });
            if (!converted) fail("{} {}", mismatch, converted.error().message);
            tensor = *converted;
            if (!std::ranges::contains(report_.warnings, mismatch + " It was converted."))
                report_.warnings.push_back(mismatch + " It was converted.");
        }
        return datum;
    }

    Data completed(const Data& given, size_t number) {
        refuseLeftoversIfIncomplete(given);
        SampleOptions options = spec_.sample;
        options.seed += number;
        Data data = sampleInputs(index_, options, given);
        std::vector<std::string> random;
        for (const Datum& datum : data) {
            if (!std::ranges::contains(given, datum.name, &Datum::name)) random.push_back(datum.name);
        }
        for (const std::string& name : random) {
            if (!std::ranges::contains(madeUp_, name)) madeUp_.push_back(name);
        }
        if (number == 0 && !random.empty() && !given.empty())
            report_.warnings.push_back(
                formatted("No file gives {}, so random values are used.", quoteSome(random)));
        std::ranges::copy_if(given, std::back_inserter(data), [&](const Datum& datum) {
            return !std::ranges::contains(required_, datum.name, &ValueInfo::name);
        });
        return data;
    }

    const ModelIndex& index_;
    const InputSpec& spec_;
    Report& report_;
    std::vector<ValueInfo> required_;
    std::vector<std::string> madeUp_;
    std::map<std::string, std::string> leftovers_;  // The arrays that are no input, each with its file.
};

}  // namespace

bool isTypedValue(std::string_view text) {
    text = trim(text);
    const bool isLiteral = text.starts_with('[') || text.ends_with('}') || parseNumber(text) ||
                           text == "true" || text == "false";
    return isLiteral && !stampOf(text);
}

std::string blameMadeUp(const InputOrigin& origin) {
    if (!origin.isMadeUp()) return {};
    return formatted(
        " The values of {} were made up, which may be the cause. Give real ones as a file, or like {}=[1, "
        "2].",
        quoteSome(origin.madeUp), printable(origin.madeUp.back()));
}

std::string describe(const InputOrigin& origin) {
    const std::string invention = formatted("made up with seed {}", origin.seed);
    if (origin.files.empty()) return origin.isMadeUp() ? invention : "none";
    constexpr size_t kMostFiles = 8;
    std::string text = quoteSome(origin.files, kMostFiles);
    if (origin.setCount > 1) text += formatted(" ({})", counted(origin.setCount, "set"));
    if (origin.isMadeUp()) text += formatted(", and {} {}", quoteSome(origin.madeUp), invention);
    return text;
}

Inputs loadInputs(const ModelIndex& index, const InputSpec& spec, Report& report) {
    return Loader(index, spec, report).load();
}

InputOrigin streamInputs(const ModelIndex& index, const InputSpec& spec, Report& report,
                         const Progress& progress, const std::function<void(const Data&)>& visit,
                         size_t most) {
    const std::vector<StringList> folders = Loader(index, spec, report).listFolders();
    size_t fileCount = 1;
    for (const StringList& files : folders) fileCount = std::max(fileCount, files.size());
    // The loader explains folders that do not fit together.
    const bool goesByFile =
        fileCount > 1 && !spec.records && std::ranges::all_of(folders, [&](const StringList& files) {
            return files.size() <= 1 || files.size() == fileCount;
        });
    const size_t available = goesByFile ? std::min(fileCount, spec.setCount.value_or(fileCount)) : 1;
    const size_t steps = std::min(available, most);
    InputOrigin origin{spec.files, {}, spec.sample.seed, 0};
    InputSpec part = spec;
    for (size_t step = 0; step < steps; ++step) {
        progress.report(step, steps);
        const size_t number = step * available / steps;
        for (size_t i = 0; i < folders.size() && goesByFile; ++i) {
            if (folders[i].size() > 1) part.files[i] = folders[i][number];
        }
        if (goesByFile) part.setCount.reset();
        part.sample.seed = spec.sample.seed + number;
        Report repeated;  // Each file would give the warnings of the first.
        const Inputs inputs = loadInputs(index, part, step == 0 ? report : repeated);
        if (!goesByFile) origin.files = inputs.origin.files;
        for (const std::string& name : inputs.origin.madeUp) {
            if (!std::ranges::contains(origin.madeUp, name)) origin.madeUp.push_back(name);
        }
        for (const Data& set :
             inputs.sets | std::views::take(std::min(inputs.sets.size(), most - origin.setCount))) {
            visit(set);
            ++origin.setCount;
        }
    }
    return origin;
}

Inputs firstInputs(const ModelIndex& index, const InputSpec& spec, Report& report) {
    Inputs first;
    first.origin = streamInputs(index, spec, report, {}, [&](const Data& set) { first.sets = {set}; }, 1);
    return first;
}

std::vector<Data> makeInputs(const ModelIndex& index, const InputSpec& spec, Report& report) {
    return loadInputs(index, spec, report).sets;
}

}  // namespace scalpel
