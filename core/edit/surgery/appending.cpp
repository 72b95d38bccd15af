#include "core/edit/surgery/appending.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/rewrite/rewire.h"

namespace scalpel {

Sources sourcesOf(const ModelIndex& index, const std::vector<ValueRef>& tensors) {
    Sources sources{.tensors = tensors};
    for (const ValueRef tensor : tensors) {
        sources.names.emplace_back(index.value(tensor).name);
        sources.scope = std::max(sources.scope, index.value(tensor).scope);
    }
    for (const ValueRef tensor : tensors) requireSeenFrom(index, sources.scope, tensor);
    return sources;
}

Builder builderAfter(Draft& draft, const Sources& sources) {
    return {draft,
            afterDefinitions(draft.index(), sources.scope, sources.tensors),
            {.stem = sources.names[0], .nodePrefix = ""}};
}

void finishAppending(Draft& draft, const Sources& sources, const StringList& results, std::string title) {
    draft.commit();
    draft.title = std::move(title);
    draft.report.notes.push_back(formatted("Added {}.", quoteSome(results)));
    if (sources.scope != kMainScope) return;
    for (const std::string& name : results) {
        const ValueRef result = draft.index().lookUp(kMainScope, name);
        const auto problem = draft.shapes().problems.find(draft.index().value(result).producer);
        if (problem != draft.shapes().problems.end()) fail("The tensors do not fit: {}", problem->second);
        const Type type = draft.shapes().type(result);
        if (type.isKnown()) draft.graph(kMainScope).outputs.push_back({name, type});
    }
}

void requireFewResults(int64_t count, std::string_view noun) {
    constexpr int64_t kMost = 1024;
    if (count < 1 || count > kMost)
        fail("The number of {} must be from 1 to {}, not {}.", noun, kMost, count);
}

}  // namespace scalpel
