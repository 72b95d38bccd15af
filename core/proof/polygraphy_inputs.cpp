#include "core/proof/polygraphy_inputs.h"

#include <absl/strings/escaping.h>

#include <nlohmann/json.hpp>

#include "core/base/text.h"
#include "core/io/load.h"
#include "core/io/npy.h"

namespace scalpel {
namespace {

using Json = nlohmann::ordered_json;

TensorPtr decodeArray(const std::string& name, const Json& value) {
    if (value.is_object() && value.contains("tensor"))
        fail("{} is a pickled PyTorch tensor. Save NumPy arrays instead", quote(name));
    const bool hasArray = value.is_object() && value.contains("array") && value["array"].is_string();
    std::string bytes;
    if (!hasArray || !absl::Base64Unescape(value["array"].get_ref<const std::string&>(), &bytes))
        fail("{} is not an array as Polygraphy's --save-inputs writes it", quote(name));
    return decodeNpy(ownedBlob(std::move(bytes)));
}

}  // namespace

std::vector<Data> readPolygraphyInputs(const Path& path) {
    const Json root = Json::parse(wholeFile(path)->bytes(), nullptr, false);
    const auto sets = attempt([&] {
        if (root.is_discarded()) fail("it is not valid JSON");
        std::vector<Data> read;
        for (const Json& set : root.is_array() ? root : Json::array({root})) {
            if (!set.is_object())
                fail("it is not a list of objects, as Polygraphy's --save-inputs writes it");
            Data& data = read.emplace_back();
            for (const auto& [name, value] : set.items()) data.push_back({name, {decodeArray(name, value)}});
        }
        return read;
    });
    if (!sets) fail("Cannot read {}: {}.", quote(path.string()), sets.error().message);
    return *sets;
}

}  // namespace scalpel
