#include "core/proof/polygraphy_inputs.h"

#include <absl/strings/escaping.h>

#include "core/base/text.h"
#include "core/io/load.h"
#include "core/io/npy.h"
#include "core/io/user_json.h"

namespace scalpel {
namespace {

TensorPtr decodeArray(const std::string& name, const UserJson& value) {
    if (value.is_object() && value.contains("tensor"))
        fail("{} is a pickled PyTorch tensor. Save NumPy arrays instead", quote(name));
    const bool hasArray = value.is_object() && value.contains("array") && value["array"].is_string();
    std::string bytes;
    if (!hasArray || !absl::Base64Unescape(value["array"].get_ref<const std::string&>(), &bytes))
        fail("{} is not an array as Polygraphy's --save-inputs writes it", quote(name));
    return decodeNpy(ownedBlob(std::move(bytes)));
}

Data decodeSet(const UserJson& set) {
    if (!set.is_object()) fail("it is not a list of objects, as Polygraphy's --save-inputs writes it");
    Data data;
    for (const auto& [name, value] : set.items()) data.push_back({name, {decodeArray(name, value)}});
    return data;
}

}  // namespace

std::vector<Data> readPolygraphyInputs(const Path& path) {
    const std::string text = wholeFile(path)->bytes();
    const auto sets = attempt([&] {
        const UserJson root = parseUserJson(text);
        if (!root.is_array()) return std::vector<Data>{decodeSet(root)};
        std::vector<Data> read;
        for (const UserJson& set : root) read.push_back(decodeSet(set));
        return read;
    });
    if (!sets) fail("Cannot read {}: {}.", quote(path.string()), sets.error().message);
    return *sets;
}

}  // namespace scalpel
