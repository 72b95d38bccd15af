#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/inputs/dimensions.h"
#include "core/edit/node_address.h"
#include "core/model/address.h"
#include "core/model/dimension_names.h"
#include "core/rewrite/rewire.h"

namespace scalpel {
namespace {

struct Renaming {
    StringList names;
    StringList nodes;
    StringList dimensions;
};

using Pair = std::pair<std::string, std::string>;

// Names may hold an equals sign, so the word is split where its left side is known.
Pair splitPair(const std::string& word, const std::function<bool(const std::string&)>& isKnown) {
    size_t equals = word.rfind('=');
    if (equals == std::string::npos) fail("{} gives no new name. Write it like OLD=NEW.", quote(word));
    for (size_t at = equals; at != std::string::npos && at > 0; at = word.rfind('=', at - 1)) {
        if (!isKnown(word.substr(0, at))) continue;
        equals = at;
        break;
    }
    return {word.substr(0, equals), word.substr(equals + 1)};
}

class Renamer {
public:
    explicit Renamer(Draft& draft) : draft_(draft), index_(draft.index()) {}

    bool isTensor(const std::string& word) const { return !findValues(index_, word).empty(); }
    bool isNode(const std::string& word) const {
        return !word.empty() && std::ranges::any_of(index_.nodes(), [&](const IndexedNode& entry) {
            return entry.node->name == word;
        });
    }
    bool isDimension(const std::string& word) const { return hasSymbol(index_, word); }

    void tensor(const Pair& pair) {
        const ValueRef value = requireValue(index_, pair.first);
        if (pair.second.empty()) fail("A tensor needs a name.");
        if (!index_.model()->training.empty())
            fail("The tensors of a model with training information cannot be renamed.");
        if (index_.value(value).name != pair.second) tensors_[value] = pair.second;
        note(index_.value(value).name, pair.second);
    }

    void node(const Pair& pair) {
        const NodeRef ref = requireNode(index_, pair.first);
        if (index_.node(ref).node->name == pair.second) return;
        if (isNode(pair.second) || (!pair.second.empty() && !nodeNames_.insert(pair.second).second))
            fail("Another node is called {}, and ONNX Runtime refuses two of one name.", quote(pair.second));
        draft_.node(ref).name = pair.second;
        note(index_.node(ref).node->name, pair.second);
    }

    void dimension(const Pair& pair) {
        requireSymbol(index_, pair.first);
        if (pair.second.empty() || parseInteger(pair.second))
            fail("{} is no name for a dimension. To give it a size, pin it.", quote(pair.second));
        replaceSymbol(draft_, pair.first, dimensionNamed(pair.second));
        note(pair.first, pair.second);
    }

    // All at once, so that two tensors can swap their names.
    void finish() {
        std::set<std::pair<ScopeRef, std::string>> given;
        for (const auto& [value, name] : tensors_) {
            const ScopeRef scope = index_.value(value).scope;
            const ValueRef holder = index_.lookUp(scope, name);
            if ((holder != kNone && !tensors_.contains(holder)) || isDefinedInside(index_, scope, name) ||
                !given.emplace(scope, name).second)
                fail("Another tensor is called {}.", quote(name));
            renameValue(draft_, value, name);
        }
        // What the file still says about a tensor that is gone must not stick to this one.
        for (const auto& [value, name] : tensors_) {
            const ScopeRef scope = index_.value(value).scope;
            const std::vector<ValueInfo>& infos = index_.scope(scope).graph->valueInfos;
            for (size_t i = 0; i < infos.size() && index_.lookUp(scope, name) == kNone; ++i) {
                if (infos[i].name == name) draft_.graph(scope).valueInfos[i].name = index_.value(value).name;
            }
        }
        if (notes_.size() == 1) draft_.title = "Rename " + notes_.front();
        if (!notes_.empty()) draft_.report.notes.push_back("Renamed " + join(notes_, ", ") + ".");
    }

private:
    void note(std::string_view from, std::string_view to) {
        notes_.push_back(formatted("{} to {}", from.empty() ? "a node" : quote(from), quote(to)));
    }

    Draft& draft_;
    const ModelIndex& index_;
    std::map<ValueRef, std::string> tensors_;
    std::set<std::string> nodeNames_;
    StringList notes_;
};

void renameThings(Draft& draft, const Renaming& settings) {
    Renamer renamer(draft);
    const auto isAny = [&](const std::string& word) {
        return renamer.isTensor(word) || renamer.isNode(word) || renamer.isDimension(word);
    };
    for (const std::string& word : settings.names) {
        const Pair pair = splitPair(word, isAny);
        if (renamer.isTensor(pair.first) || !isAny(pair.first)) {
            renamer.tensor(pair);
        } else if (renamer.isNode(pair.first)) {
            renamer.node(pair);
        } else {
            renamer.dimension(pair);
        }
    }
    for (const std::string& word : settings.nodes) renamer.node(splitPair(word, isAny));
    for (const std::string& word : settings.dimensions) renamer.dimension(splitPair(word, isAny));
    renamer.finish();
}

}  // namespace

EditKind renameEdit() {
    return Declaration<Renaming>(
               {.id = "rename",
                .title = "Rename",
                .help = "Rename tensors, nodes and symbolic dimensions, wherever they are used",
                .reach = Reach::Aimed})
        .list(&Renaming::names,
              {"names", "A tensor, or else a node or a dimension, and its new name", "OLD=NEW", "--rename"})
        .list(&Renaming::nodes, {"nodes", "A node, by one of its results, and its new name", "RESULT=NEW"})
        .list(&Renaming::dimensions,
              {"dimensions", "A dimension and its new name, such as N=batch", "OLD=NEW"})
        .menu({.section = Section::Changes,
               .text = "R&ename…",
               .needs = Needs::OneThing,
               .keys = "F2",
               .hasOwnForm = true})
        .menu({.section = Section::Model, .text = "Rename dimensions…", .hidden = {"names", "nodes"}})
        .appliedBy(renameThings);
}

}  // namespace scalpel
