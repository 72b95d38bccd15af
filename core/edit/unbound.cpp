#include "core/base/text.h"
#include "core/edit/clamp_writer.h"
#include "core/edit/edit.h"
#include "core/model/address.h"

namespace scalpel {

void removeBounds(Draft& draft, const Arguments& arguments) {
    const StringList& words = arguments.words("tensors");
    for (const std::string& word : words) {
        const Clamp* clamp = draft.sizes().clampOn(requireValue(draft.index(), word));
        if (!clamp) fail("{} has no bound that Scalpel inserted.", quote(word));
        removeClamp(draft, *clamp);
        draft.commit();
    }
    if (words.size() == 1) draft.title = "Remove the bound on " + quote(words[0]);
    draft.report.notes.push_back(formatted("Removed {}.", counted(words.size(), "bound")));
}

}  // namespace scalpel
