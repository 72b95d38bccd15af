
#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/inputs/dimensions.h"
#include "core/model/dimension_names.h"

namespace scalpel {
namespace {

struct Pinning {
    StringList sizes;
};

Arguments suggestSymbols(const Snapshot& snapshot, std::span<const ValueRef> /*selected*/) {
    StringList sizes;
    for (const std::string& symbol : inputSymbols(snapshot.index())) sizes.push_back(symbol + "=");
    return {{"sizes", sizes}};
}

void pinDimensions(Draft& draft, const Pinning& settings) {
    const SnapshotPtr before = draft.snapshot();
    for (const std::string& word : settings.sizes) {
        if (word.ends_with('=') && settings.sizes.size() > 1) continue;  // Left blank in the form.
        const size_t equals = word.rfind('=');
        const int64_t size =
            equals == std::string::npos ? -1 : parseInteger(trim(word.substr(equals + 1))).value_or(-1);
        if (size < 0) fail("{} does not give a size. Write it like sequence=128.", quote(word));
        const std::string symbol(trim(word.substr(0, equals)));
        requireSymbol(before->index(), symbol);
        replaceSymbol(draft, symbol, {.value = size});
        draft.report.notes.push_back(formatted("The dimension {} is now {}.", quote(symbol), size));
    }
    requireFittingShapes(draft, *before, "");
}

}  // namespace

EditKind pinEdit() {
    return Declaration<Pinning>({.id = "pin",
                                 .title = "Pin dimensions",
                                 .help = "Give symbolic dimensions a fixed size everywhere",
                                 .reach = Reach::Pass,
                                 .changesTypes = true})
        .list(&Pinning::sizes, {"sizes", "The sizes, such as sequence=128", "SYMBOL=N", "--set-dim"})
        .menu({.suggest = suggestSymbols})
        .appliedBy(pinDimensions);
}

}  // namespace scalpel
