#include "core/io/save.h"

#include "core/base/text.h"
#include "core/io/encode.h"
#include "core/io/storage_plan.h"
#include "core/io/text_form.h"
#include "core/model/tensor_walk.h"

// A save has one commit point: the rename of the model file. New data is on disk before it, under names that
// no model refers to, and old data is removed after it.

namespace scalpel {
namespace {

// Takes back the data files of a save that does not reach its commit point.
class Rollback {
public:
    Rollback() = default;
    Rollback(const Rollback&) = delete;
    Rollback& operator=(const Rollback&) = delete;
    ~Rollback() {
        std::error_code error;
        for (const Path& path : paths_) std::filesystem::remove(path, error);
    }

    void add(Path path) { paths_.push_back(std::move(path)); }
    void dismiss() { paths_.clear(); }

private:
    std::vector<Path> paths_;
};

void writeFiles(const StoragePlan& plan, const wire::Rope& modelFile, const Path& target,
                const std::optional<Access>& dataAccess, Durability durability, const Progress& progress) {
    uint64_t total = modelFile.size();
    for (const auto& file : plan.newFiles) total += file.contents.size();
    uint64_t done = 0;
    const auto write = [&](const wire::Rope& contents, const Path& path) {
        OutputFile file(path, durability);
        contents.writeTo(file, [&](uint64_t bytes) { progress.report(done += bytes, total); });
        file.commit();
    };

    const Path folder = folderOf(target);
    Rollback rollback;
    for (const auto& file : plan.newFiles) {
        const Path path = folder / file.name;
        prepareTarget(path);
        if (dataAccess) {
            reserveFile(path, *dataAccess);
            rollback.add(path);
        }
        write(file.contents, path);
        if (!dataAccess) rollback.add(path);
    }
    const bool lasts = durability == Durability::Lasting;
    if (lasts && !plan.newFiles.empty()) syncFolder(folderOf(folder / plan.newFiles.front().name));
    write(modelFile, target);
    rollback.dismiss();
    if (lasts) syncFolder(folder);
}

std::string describeFiles(const StoragePlan& plan, const Path& target, uint64_t modelSize) {
    const std::string model = formatted("Saved {} ({})", quote(target.string()), formatBytes(modelSize));
    if (plan.newFiles.empty())
        return model + (plan.placed.empty() ? "." : ". Its external data is unchanged.");
    uint64_t bytes = 0;
    for (const auto& file : plan.newFiles) bytes += file.contents.size();
    const size_t count = plan.newFiles.size();
    return formatted("{} and {} ({}).", model,
                     count == 1 ? quote(plan.newFiles[0].name) : counted(count, "data file"),
                     formatBytes(bytes));
}

SavedModel save(const Model& model, const Path& target, const SaveOptions& options,
                const Progress& progress) {
    SavedModel saved;
    DataFolder folder(target);
    const bool replacesSource = options.source.empty() || stampOf(options.source) == stampOf(target);
    const StoragePlan plan = planStorage(model, target, options, folder, saved.report);
    wire::Rope modelFile;
    if (isTextFormPath(target)) {
        modelFile.append(printModelText(plan.model, saved.report));
    } else {
        modelFile = encodeModel(plan.model);
    }
    if (modelFile.size() > INT32_MAX) {
        fail(
            "The model file would take {}, and ONNX allows 2 GB. Lower the size threshold for external data.",
            formatBytes(modelFile.size()));
    }
    prepareTarget(target);
    std::error_code error;
    if (std::filesystem::is_symlink(target, error)) {
        saved.report.notes.push_back(formatted(
            "{} was a link. It is now a file, and what it led to is unchanged.", quote(target.string())));
    }
    writeFiles(plan, modelFile, target, folder.accessForData(), options.durability, progress);
    saved.report.notes.push_back(describeFiles(plan, target, modelFile.size()));

    for (const auto& [blob, external] : plan.placed) {
        saved.weights[blob] = {external.entries,
                               stampOf(folder.path() / external.location()).value_or(FileStamp())};
    }
    const std::vector<std::string> removed = folder.removeOrphans(dataLocations(plan.model), !replacesSource);
    if (!removed.empty()) {
        saved.report.notes.push_back(
            formatted("Removed {}, which held the old weights.", quoteSome(removed)));
    }
    return saved;
}

}  // namespace

Result<SavedModel> saveModel(const Model& model, const Path& target, const SaveOptions& options,
                             const Progress& progress) {
    return attempt([&] { return save(model, target, options, progress); });
}

Result<std::string> saveModelToBytes(const Model& model) {
    return attempt([&] { return encodeModel(withInlineData(model)).flatten(); });
}

}  // namespace scalpel
