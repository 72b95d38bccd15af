#include "core/base/text.h"
#include "core/edit/bounds/clamp_writer.h"
#include "core/edit/declaration.h"
#include "core/model/address.h"
#include "core/model/selectors.h"

namespace scalpel {
namespace {

struct Unbounding {
    StringList tensors;  // As words, since each is looked up after the bound before it has gone.
};

Arguments suggestAllBounds(const Snapshot& snapshot, std::span<const ValueRef> /*selected*/) {
    StringList addresses;
    for (const Clamp& clamp : snapshot.sizes().bounded)
        addresses.push_back(addressOf(snapshot.index(), clamp.tensor));
    return {{"tensors", addresses}};
}

void removeBounds(Draft& draft, const Unbounding& settings) {
    const auto isBounded = [&](ValueRef tensor) { return draft.sizes().clampOn(tensor) != nullptr; };
    StringList words;
    for (const std::string& word : settings.tensors) {
        for (const ValueRef tensor : selectValues(draft.index(), word, isBounded, "bounded tensor"))
            words.push_back(addressOf(draft.index(), tensor));
    }
    for (const std::string& word : words) {
        const Clamp* clamp = draft.sizes().clampOn(requireValue(draft.index(), word));
        if (!clamp) fail("{} has no bound that Scalpel inserted.", quote(word));
        removeClamp(draft, *clamp);
        draft.commit();
    }
    if (words.size() == 1) draft.title = "Remove the bound on " + quote(words[0]);
    draft.report.notes.push_back(formatted("Removed {}.", counted(words.size(), "bound")));
}

}  // namespace

EditKind unboundEdit() {
    return Declaration<Unbounding>({.id = "unbound",
                                    .title = "Remove bounds",
                                    .help = "Take out bounds that Scalpel inserted",
                                    .reach = Reach::Aimed})
        .list(&Unbounding::tensors,
              {"tensors", "Take the bounds on these tensors out again", "TENSOR", "--remove-bounds"})
        .menu({.suggest = suggestAllBounds})
        .appliedBy(removeBounds);
}

}  // namespace scalpel
