#include <algorithm>

#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/surgery/literals.h"
#include "core/edit/surgery/make_weight.h"
#include "core/model/address.h"

namespace scalpel {
namespace {

struct Freezing {
    StringList values;
};

Arguments suggestSelectedInputs(const Snapshot& snapshot, std::span<const ValueRef> selected) {
    StringList values;
    for (const ValueRef input : selected)
        values.push_back(formatted("{}=", snapshot.index().value(input).name));
    return {{"values", values}};
}

void freezeInputs(Draft& draft, const Freezing& settings) {
    for (const std::string& word : settings.values) {
        const size_t equals = word.rfind('=');
        if (equals == std::string::npos || trim(word.substr(equals + 1)).empty())
            fail("{} gives no value. Write it like speed=1.0.", quote(word));
        const ValueRef ref = requireValue(draft.index(), trim(word.substr(0, equals)));
        const ValueInfo input = requireTensorInput(draft.index(), ref);
        const std::string_view text = trim(std::string_view(word).substr(equals + 1));
        turnInputIntoWeight(draft, ref, parseValuesOf(input, text));
        draft.report.notes.push_back(
            formatted("The input {} is frozen at {}.", quote(input.name), printable(text)));
        if (settings.values.size() == 1) draft.title = formatted("Freeze {}", quote(input.name));
        draft.commit();
    }
}

}  // namespace

EditKind freezeInputsEdit() {
    return Declaration<Freezing>({.id = "freeze_inputs",
                                  .title = "Freeze inputs",
                                  .help = "Build a value for each of these inputs into the model",
                                  .reach = Reach::Aimed,
                                  .changesTypes = true})
        .list(&Freezing::values,
              {"values", "The values, such as speed=1.0. One number fills the input's shape", "NAME=VALUE",
               "--freeze-input"})
        .menu({.section = Section::Weights,
               .text = "Free&ze the input…",
               .needs = Needs::Input,
               .suggest = suggestSelectedInputs})
        .appliedBy(freezeInputs);
}

}  // namespace scalpel
