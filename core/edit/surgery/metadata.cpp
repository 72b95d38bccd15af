#include <algorithm>

#include "core/base/text.h"
#include "core/edit/edit.h"

namespace scalpel {

void editMetadata(Draft& draft, const Arguments& arguments) {
    if (arguments.entries().empty()) return;
    Model& model = draft.model();
    for (const std::string& key : arguments.words("remove")) {
        if (std::erase_if(model.metadata, [&](const KeyValue& entry) { return entry.key == key; }) == 0)
            fail("The metadata has no key {}.", quote(key));
    }
    for (const std::string& word : arguments.words("set")) {
        const size_t equals = word.find('=');
        if (equals == std::string::npos || equals == 0) fail("{} is not like KEY=VALUE.", quote(word));
        const std::string key = word.substr(0, equals);
        const auto found = std::ranges::find(model.metadata, key, &KeyValue::key);
        (found == model.metadata.end() ? model.metadata.emplace_back(key) : *found).value =
            word.substr(equals + 1);
    }
    if (arguments.has("description")) model.doc = arguments.word("description");
    if (arguments.has("producer")) model.producer = arguments.word("producer");
    if (arguments.has("producer_version")) model.producerVersion = arguments.word("producer_version");
    if (arguments.has("graph_name")) {
        if (arguments.word("graph_name").empty()) fail("A graph needs a name.");
        draft.graph(kMainScope).name = arguments.word("graph_name");
    }
    draft.report.notes.emplace_back("Changed the metadata.");
}

}  // namespace scalpel
