#include <algorithm>

#include "core/base/text.h"
#include "core/edit/declaration.h"

namespace scalpel {
namespace {

struct Metadata {
    std::optional<std::string> description;
    std::optional<std::string> producer;
    std::optional<std::string> producerVersion;
    std::optional<std::string> graphName;
    StringList assignments;
    StringList removed;

    bool operator==(const Metadata&) const = default;
};

void assign(std::vector<KeyValue>& entries, const std::string& assignment) {
    const size_t equals = assignment.find('=');
    if (equals == std::string::npos || equals == 0) fail("{} is not like KEY=VALUE.", quote(assignment));
    const std::string key = assignment.substr(0, equals);
    const auto found = std::ranges::find(entries, key, &KeyValue::key);
    KeyValue& entry = found == entries.end() ? entries.emplace_back(key) : *found;
    entry.value = assignment.substr(equals + 1);
}

void editMetadata(Draft& draft, const Metadata& settings) {
    if (settings == Metadata()) return;
    Model& model = draft.model();
    for (const std::string& key : settings.removed) {
        if (std::erase_if(model.metadata, [&](const KeyValue& entry) { return entry.key == key; }) == 0)
            fail("The metadata has no key {}.", quote(key));
    }
    for (const std::string& assignment : settings.assignments) assign(model.metadata, assignment);
    if (settings.description) model.doc = *settings.description;
    if (settings.producer) model.producer = *settings.producer;
    if (settings.producerVersion) model.producerVersion = *settings.producerVersion;
    if (settings.graphName == "") fail("A graph needs a name.");
    if (settings.graphName) draft.graph(kMainScope).name = *settings.graphName;
    draft.report.notes.emplace_back("Changed the metadata.");
}

}  // namespace

EditKind metadataEdit() {
    return Declaration<Metadata>({.id = "metadata",
                                  .title = "Edit metadata",
                                  .help = "Change what the model says about itself"})
        .text(&Metadata::description, {"description", "The doc string"})
        .text(&Metadata::producer, {"producer", "The program that made it"})
        .text(&Metadata::producerVersion, {"producer_version", "Its version"})
        .text(&Metadata::graphName, {"graph_name", "The name of the main graph"})
        .list(&Metadata::assignments, {"set", "Entries to add or change", "KEY=VALUE"})
        .list(&Metadata::removed, {"remove", "Entries to remove", "KEY"})
        .menu({.section = Section::Model, .text = "Edit &metadata…", .hasOwnForm = true})
        .appliedBy(editMetadata);
}

}  // namespace scalpel
