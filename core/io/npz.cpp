#include "core/io/npz.h"

#include <deque>
#include <zip.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/npy.h"
#include "core/model/tensor_values.h"

namespace scalpel {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

std::string readMember(zip_t& archive, uint64_t position) {
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(zip_fopen_index(&archive, position, 0),
                                                                    zip_fclose);
    if (!member) throw Failure(lowercase(zip_strerror(&archive)));
    // In steps, because the size that the archive claims may be false.
    constexpr size_t kStep = 1 << 20;
    std::string bytes;
    for (zip_int64_t count = 1; count > 0;) {
        bytes.resize(bytes.size() + kStep);
        count = zip_fread(member.get(), &bytes[bytes.size() - kStep], kStep);
        if (count < 0) throw Failure(lowercase(zip_file_strerror(member.get())));
        bytes.resize(bytes.size() - kStep + count);
    }
    return bytes;
}

// A member's name may be any bytes but zero.
std::string memberName(const std::string& key) {
    return (key.contains('\0') ? printable(key) : key) + ".npy";
}

}  // namespace

std::vector<TensorPtr> readNpz(const Path& path) {
    const InputFile readable(path);
    const Archive archive(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
    if (!archive) fail("Cannot read {}: it is truncated, or not an .npz file.", quote(path.string()));
    std::vector<TensorPtr> tensors;
    for (int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
        std::string name = zip_get_name(archive.get(), i, ZIP_FL_ENC_RAW);
        if (name.ends_with(".npy")) name.resize(name.size() - 4);
        const auto tensor = attempt([&] { return decodeNpy(ownedBlob(readMember(*archive, i))); });
        if (!tensor)
            fail("Cannot read {} in {}: {}.", quote(name), quote(path.string()), tensor.error().message);
        tensors.push_back(withName(*tensor, name));
    }
    return tensors;
}

void writeNpz(std::span<const TensorPtr> tensors, const Path& path) {
    if (tensors.empty()) fail("There is no tensor to save as {}.", quote(path.string()));
    prepareTarget(path);
    std::deque<std::string> contents;
    Archive archive(zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
    if (!archive) fail("Cannot write {}.", quote(path.string()));
    for (const TensorPtr& tensor : tensors) {
        const std::string& bytes = contents.emplace_back(encodeNpy(*tensor)->bytes());
        zip_source_t* source = zip_source_buffer(archive.get(), bytes.data(), bytes.size(), 0);
        const int64_t position = zip_file_add(archive.get(), memberName(tensor->name).c_str(), source,
                                              ZIP_FL_OVERWRITE | ZIP_FL_ENC_GUESS);
        if (position < 0) zip_source_free(source);
        if (position < 0) fail("Cannot write {}: {}.", quote(path.string()), zip_strerror(archive.get()));
        zip_set_file_compression(archive.get(), position, ZIP_CM_STORE, 0);
    }
    if (zip_close(archive.get()) != 0)
        fail("Cannot write {}: {}.", quote(path.string()), zip_strerror(archive.get()));
    std::ignore = archive.release();
}

}  // namespace scalpel
