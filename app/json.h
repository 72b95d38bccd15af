#pragma once

#include <nlohmann/json.hpp>

#include "core/model/index.h"

namespace scalpel {

using Json = nlohmann::ordered_json;

// Bytes of a name that are not UTF-8 become U+FFFD.
inline std::string toText(const Json& json, int indent = 2) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

template <class T>
Json orNull(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

// [] for the main graph; else [{"function": …}] or [{"node": …, "attribute": …}, …], outermost first.
inline Json graphPath(const ModelIndex& index, ScopeRef ref) {
    Json path = Json::array();
    for (; ref != kNone && ref != kMainScope; ref = index.scope(ref).parent) {
        const Scope& scope = index.scope(ref);
        Json step = scope.owner == kNone ? Json{{"function", scope.address}}
                                         : Json{{"node", nodeAddress(*index.node(scope.owner).node)},
                                                {"attribute", scope.attribute->name}};
        if (scope.position != kNone) step["position"] = scope.position;
        path.insert(path.begin(), std::move(step));
    }
    return path;
}

}  // namespace scalpel
