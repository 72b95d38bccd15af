#include "ui/dialogs/marking.h"

#include "core/edit/surgery/outputs.h"
#include "ui/dialogs/type_dialog.h"
#include "ui/kit/qt_text.h"

namespace scalpel {

bool isModelOutput(const ModelIndex& index, ValueRef tensor) {
    return index.value(tensor).isOutput && index.value(tensor).scope == kMainScope;
}

bool areModelOutputs(const ModelIndex& index, std::span<const ValueRef> tensors) {
    return !tensors.empty() &&
           std::ranges::all_of(tensors, [&](ValueRef tensor) { return isModelOutput(index, tensor); });
}

void toggleOutputs(Document& document, std::span<const ValueRef> tensors, QWidget* parent) {
    if (tensors.empty()) return;
    const SnapshotPtr snapshot = document.picture()->snapshot();  // A dialog may outlast the picture.
    const ModelIndex& index = snapshot->index();
    const bool unmarks = areModelOutputs(index, tensors);
    StringList names;
    StringList types;
    for (const ValueRef tensor : tensors) {
        if (!unmarks && isModelOutput(index, tensor)) continue;
        const std::string& name = names.emplace_back(index.value(tensor).name);
        if (unmarks) continue;
        if (const auto reason = whyNotAnOutput(index, tensor))
            return document.tell(Notice::Level::Warning, toQt(*reason));
        if (snapshot->shapes().type(tensor).isKnown()) continue;
        const std::optional<std::string> typed = askForType(name, snapshot->shapes().type(tensor), parent);
        if (!typed) return;
        types.push_back(*typed);
    }
    Edit edit{"outputs", {{unmarks ? "exclude" : "add", names}}};
    if (!types.empty()) edit.arguments.set("types", types);
    document.apply(std::move(edit));
}

void declareOutputType(Document& document, ValueRef tensor, QWidget* parent) {
    const SnapshotPtr snapshot = document.picture()->snapshot();
    const Value& value = snapshot->index().value(tensor);
    const Type type = value.stored ? value.stored->type : snapshot->shapes().type(tensor);
    if (const auto typed = askForType(std::string(value.name), type, parent))
        document.apply({"outputs", {{"types", {*typed}}}});
}

}  // namespace scalpel
