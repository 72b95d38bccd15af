#include <algorithm>

#include "core/analysis/validity.h"
#include "core/base/text.h"
#include "core/edit/compose/join.h"
#include "core/edit/compose/reconcile.h"
#include "core/edit/declaration.h"
#include "core/edit/inputs/dimensions.h"
#include "core/io/load.h"
#include "core/model/blob_compare.h"
#include "core/model/tensor_values.h"
#include "core/model/tensor_walk.h"
#include "core/proof/test_case.h"
#include "core/rewrite/rewire.h"
#include "core/rewrite/stored_types.h"

// The guest first comes to stand beside the host, with no name in common. Then inputs are joined, and the
// names that have become free go back to the guest.

namespace scalpel {
namespace {

struct Merging {
    Path file;
    StringList joins;
    bool isSideBySide = false;
    bool sharesNothing = false;
    bool keepsOutputs = false;
    std::optional<std::string> prefix;
};

SnapshotPtr loadGuest(Draft& host, const Path& file) {
    const LoadedModel loaded = orThrow(loadModel(modelFileOf(file)));
    if (!std::ranges::all_of(allTensors(*loaded.model), &Tensor::isReadable))
        fail("Cannot merge {}. {}", quote(file.string()), join(loaded.report.warnings, " "));
    if (!loaded.model->training.empty() || !host.index().model()->training.empty())
        fail("A model with training information cannot be merged.");
    host.report.add(loaded.report);
    return std::make_shared<Snapshot>(loaded.model, host.snapshot()->workers());
}

std::string prefixFor(const Path& file) {
    std::string stem = file.stem().string();
    std::ranges::replace_if(
        stem, [](uint8_t letter) { return letter >= 128 || std::isalnum(letter) == 0; }, '_');
    return stem;
}

bool hasTensor(const ModelIndex& index, const std::string& name) {
    return index.lookUp(kMainScope, name) != kNone;
}

bool hasInput(const ModelIndex& index, const std::string& name) {
    return hasTensor(index, name) && index.value(index.lookUp(kMainScope, name)).input;
}

std::string listNames(const ModelIndex& index, std::span<const ValueRef> values) {
    StringList names;
    for (const ValueRef value : values) names.emplace_back(index.value(value).name);
    return names.empty() ? "none" : quoteSome(names, 8);
}

bool areEqualWeights(const Value& a, const Value& b) {
    if (!a.initializer || !b.initializer || (a.input == nullptr) != (b.input == nullptr)) return false;
    const Tensor& x = **a.initializer;
    const Tensor& y = **b.initializer;
    return x.type() == y.type() && x.isReadable() && x.strings == y.strings &&
           haveSameBytes(*rawData(x), *rawData(y));
}

class Merger {
public:
    Merger(Draft& host, const Merging& settings)
        : host_(host),
          settings_(settings),
          guestDraft_(loadGuest(host, settings.file), host.progress()),
          guest_{guestDraft_, settings.prefix.value_or(prefixFor(settings.file))},
          guestName_(quote(settings.file.filename().string())) {}

    void run() {
        const std::array originals = {host_.index().model(), guestDraft_.index().model()};
        reconcileVersions(host_, guest_);
        reconcileFunctions(host_, guest_);
        const SnapshotPtr first = host_.snapshot();
        const SnapshotPtr second = guestDraft_.snapshot();
        names_ = separateNames(first->index(), guest_);
        const Renames symbols = separateDimensions(first->index(), guest_);
        chooseJoins(first->index(), second->index());
        reportGuest();
        graft();
        if (!settings_.sharesNothing) shareWeights(first->index());
        const SnapshotPtr apart = host_.snapshot();
        joinInputs(host_, joins_, shown_, settings_.keepsOutputs);
        refreshStoredTypes(host_, *apart);
        restoreNames(second->index());
        restoreSymbols(symbols);
        requireValid(originals);
    }

private:
    std::string renamed(std::string name) const {
        rename(name, names_);
        return name;
    }

    void addJoin(const Join& join, bool feedsGuest) {
        shown_.push_back(join);
        joins_.push_back(feedsGuest ? Join{join.source, renamed(join.input)}
                                    : Join{renamed(join.source), join.input});
    }

    void addNamedJoin(const std::string& word, const ModelIndex& host, const ModelIndex& guest) {
        for (const bool feedsGuest : {true, false}) {
            const auto join = splitJoin(word, [&](const std::string& source, const std::string& input) {
                return hasTensor(feedsGuest ? host : guest, source) &&
                       hasInput(feedsGuest ? guest : host, input);
            });
            if (join) return addJoin(*join, feedsGuest);
        }
        fail(
            "{} does not join a tensor of one model to an input of the other. The first has the outputs {}, "
            "and {} has the inputs {}.",
            quote(word), listNames(host, host.scope(kMainScope).outputs), guestName_,
            listNames(guest, guest.requiredInputs()));
    }

    void chooseJoins(const ModelIndex& host, const ModelIndex& guest) {
        if (settings_.isSideBySide && !settings_.joins.empty())
            fail("Models that stand side by side have no joins.");
        for (const std::string& word : settings_.joins) addNamedJoin(word, host, guest);
        StringList shared;
        for (const ValueRef input : guest.requiredInputs()) {
            const std::string name(guest.value(input).name);
            const auto isTaken = [&](const Join& join) {
                return join.input == renamed(name) || join.input == name;
            };
            if (!hasTensor(host, name) || std::ranges::any_of(joins_, isTaken)) continue;
            const Value& namesake = host.value(host.lookUp(kMainScope, name));
            if (namesake.input && !namesake.initializer) {
                if (settings_.sharesNothing || !mayFeed(namesake.input->type, guest.value(input).input->type))
                    continue;
                addJoin({name, name}, true);
                shared.push_back(name);
            } else if (namesake.isOutput && settings_.joins.empty() && !settings_.isSideBySide) {
                addJoin({name, name}, true);
            }
        }
        const bool isApart = joins_.size() == shared.size();
        host_.report.notes.insert(host_.report.notes.begin(),
                                  formatted("Merged {}{}.", guestName_, isApart ? ", side by side" : ""));
        if (!shared.empty())
            host_.report.notes.push_back(formatted("Both models read {}.", quoteSome(shared, 8)));
    }

    void reportGuest() {
        for (const std::string& note : guestDraft_.report.notes)
            host_.report.notes.push_back(formatted("In {}: {}", guestName_, note));
        for (const std::string& warning : guestDraft_.report.warnings)
            host_.report.warnings.push_back(formatted("In {}: {}", guestName_, warning));
    }

    void graft() {
        const Model& guest = *guestDraft_.index().model();
        auto graph = std::make_shared<Graph>(*host_.index().model()->graph);
        graph->nodes.append_range(guest.graph->nodes);
        graph->initializers.append_range(guest.graph->initializers);
        graph->sparseInitializers.append_range(guest.graph->sparseInitializers);
        for (const auto list : {&Graph::inputs, &Graph::outputs, &Graph::valueInfos})
            ((*graph).*list).append_range((*guest.graph).*list);
        Model& model = host_.model();
        model.graph = graph;
        for (const Opset& opset : guest.opsets) {
            if (opsetVersion(model.opsets, opset.domain) == 0) model.opsets.push_back(opset);
        }
        for (const Function& function : guest.functions) {
            if (std::ranges::none_of(model.functions,
                                     [&](const Function& other) { return isNamesake(function, other); }))
                model.functions.push_back(function);
        }
        for (const KeyValue& entry : guest.metadata) {
            const auto ours = std::ranges::find(model.metadata, entry.key, &KeyValue::key);
            if (ours != model.metadata.end() && ours->value == entry.value) continue;
            const std::string key =
                ours == model.metadata.end() ? entry.key : formatted("{}_{}", guest_.prefix, entry.key);
            if (!std::ranges::contains(model.metadata, key, &KeyValue::key))
                model.metadata.push_back({key, entry.value});
        }
        host_.commit();
    }

    // The halves of a model both have the weights that both read.
    void shareWeights(const ModelIndex& first) {
        const ModelIndex& index = host_.index();
        for (const TensorPtr& weight : first.model()->graph->initializers) {
            const ValueRef ours = index.lookUp(kMainScope, weight->name);
            const ValueRef theirs = index.lookUp(kMainScope, renamed(weight->name));
            const auto isJoined = [&](const Join& join) {
                return join.input == weight->name || join.input == renamed(weight->name) ||
                       join.source == renamed(weight->name);
            };
            if (theirs != kNone && theirs != ours && !index.value(theirs).isOutput &&
                std::ranges::none_of(joins_, isJoined) &&
                areEqualWeights(index.value(ours), index.value(theirs)))
                absorb(host_, theirs, ours);
        }
        host_.commit();
    }

    // An input or output of the guest has a better right to its name than an inner tensor of the host.
    void restoreNames(const ModelIndex& guest) {
        const ModelIndex& index = host_.index();
        std::set<ValueRef> ends(std::from_range, guest.scope(kMainScope).inputs);
        ends.insert_range(guest.scope(kMainScope).outputs);
        StringList lost;
        StringList regained;
        for (const ValueRef end : ends) {
            const std::string name(guest.value(end).name);
            const ValueRef own = index.lookUp(kMainScope, renamed(name));
            const ValueRef holder = index.lookUp(kMainScope, name);
            if (own == kNone || own == holder) continue;
            const bool isHeld =
                holder != kNone && (index.value(holder).input || index.value(holder).isOutput);
            if (isHeld || isDefinedInside(index, kMainScope, name)) {
                if (!guest.value(end).initializer || guest.value(end).isOutput)
                    lost.push_back(formatted("{} is now {}", quote(name), quote(renamed(name))));
                continue;
            }
            if (holder != kNone) renameValue(host_, holder, host_.freshName(name));
            regained.push_back(name);
        }
        std::erase_if(host_.graph(kMainScope).valueInfos,
                      [&](const ValueInfo& info) { return std::ranges::contains(regained, info.name); });
        host_.commit();
        for (const std::string& name : regained)
            renameValue(host_, host_.index().lookUp(kMainScope, renamed(name)), name);
        host_.commit();
        if (!lost.empty())
            host_.report.warnings.push_back(
                formatted("Names were taken. Of {}, {}.", guestName_, elide(join(lost, ", "), 400)));
    }

    void restoreSymbols(const Renames& symbols) {
        const std::set<std::string> inUse = declaredSymbols(host_.index());
        for (const auto& [symbol, name] : symbols) {
            if (!inUse.contains(symbol)) replaceSymbol(host_, name, {.symbol = symbol});
        }
        host_.commit();
    }

    void requireValid(std::span<const ModelPtr> originals) {
        const auto complaintAbout = [&](const ModelPtr& model) {
            return findInvalidity(*model, host_.snapshot()->workers(), host_.progress())
                .value_or(std::nullopt);
        };
        const std::optional<std::string> complaint = complaintAbout(host_.index().model());
        if (complaint && std::ranges::none_of(originals, [&](const ModelPtr& model) {
                return complaintAbout(model).has_value();
            }))
            fail("The merged model would not be valid: {}", *complaint);
    }

    Draft& host_;
    const Merging& settings_;
    Draft guestDraft_;
    Guest guest_;
    std::string guestName_;
    Renames names_;
    std::vector<Join> joins_;
    std::vector<Join> shown_;  // The same, with the names that the two files have.
};

void merge(Draft& draft, const Merging& settings) {
    Merger(draft, settings).run();
    draft.title = "Merge " + quote(settings.file.filename().string());
}

}  // namespace

EditKind mergeEdit() {
    return Declaration<Merging>({.id = "merge",
                                 .title = "Merge",
                                 .help = "Add another model, after this one, before it or beside it"})
        .file(&Merging::file,
              {.key = "file", .help = "The other model", .placeholder = "MODEL", .isRequired = true})
        .list(&Merging::joins,
              {"joins",
               "Which output feeds which input, such as features=x. By default, equal names are joined",
               "OUTPUT=INPUT", "--join"})
        .toggle(&Merging::isSideBySide, {"side_by_side", "Join no output to an input", "", "--side-by-side"})
        .toggle(&Merging::sharesNothing,
                {"share_nothing", "Keep equal inputs and weights apart", "", "--share-nothing"})
        .toggle(&Merging::keepsOutputs,
                {"keep_outputs", "A joined output stays an output", "", "--keep-joined-outputs"})
        .text(&Merging::prefix,
              {"prefix", "What the other model's names start with if they clash. By default, its file's name",
               "", "--clash-prefix"})
        .menu({.section = Section::Merging, .text = "&Insert another model…"})
        .appliedBy(merge);
}

}  // namespace scalpel
