#include <algorithm>

#include "core/analysis/catalogue.h"
#include "core/analysis/validity.h"
#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/opset/node_converter.h"
#include "core/edit/pass_report.h"
#include "core/model/address.h"
#include "core/rewrite/unused.h"
#include "core/runtime/runtime_types.h"

namespace scalpel {
namespace {

struct Opsets {
    StringList opsets;
};

Arguments suggestPresentOpset(const Snapshot& snapshot, std::span<const ValueRef> /*selected*/) {
    return {{"opsets", {std::to_string(snapshot.index().standardOpset(kMainScope))}}};
}

int64_t irVersionFor(int64_t opset) {
    // The first opset of IR version 4, 5, 6 and so on.
    constexpr std::array kFirstOpsets = {9, 10, 11, 12, 15, 19, 21, 23, 24, 25};
    return 3 + (std::ranges::upper_bound(kFirstOpsets, opset) - kFirstOpsets.begin());
}

void raiseIrVersion(Draft& draft, int64_t wanted) {
    const ModelIndex& index = draft.index();
    if (index.model()->irVersion >= wanted) return;
    draft.model().irVersion = wanted;
    draft.report.notes.push_back(formatted("The IR version is now {}, which that opset needs.", wanted));
    // From IR version 4 on, being an input too would let the caller override a weight.
    for (ScopeRef scope = 0; index.model()->irVersion < 4 && scope < std::ssize(index.scopes()); ++scope) {
        std::erase_if(draft.graph(scope).inputs, [&](const ValueInfo& input) {
            return index.value(index.lookUp(scope, input.name)).initializer;
        });
    }
    draft.commit();
}

void setVersion(Draft& draft, const std::string& domain, int64_t version) {
    const auto update = [&](std::vector<Opset>& opsets) {
        for (Opset& opset : opsets) {
            if (opset.domain == domain || (isStandardDomain(opset.domain) && isStandardDomain(domain)))
                opset.version = version;
        }
    };
    Model& model = draft.model();
    if (opsetVersion(model.opsets, domain) == 0) model.opsets.push_back({domain});
    update(model.opsets);
    for (Function& function : model.functions) update(function.opsets);
    draft.commit();
}

void convertNodes(Draft& draft, int64_t target) {
    const ModelIndex& index = draft.index();
    NodeConverter converter(draft, target);
    std::map<std::string, std::string> blocking;  // By operator.
    size_t blocked = 0;
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        draft.progress().report(ref, index.nodes().size());
        const auto converted = attempt([&] { converter.convert(ref); });
        if (converted) continue;
        draft.progress().throwIfCancelled();
        const IndexedNode& entry = index.node(ref);
        const std::string place = entry.scope == kMainScope ? "" : " in " + describeScope(index, entry.scope);
        blocking.try_emplace(
            entry.node->op, formatted("\n{}{}: {}", describe(*entry.node), place, converted.error().message));
        ++blocked;
    }
    draft.report.warnings.append_range(converter.warnings());
    if (blocked == 0) return;
    std::string message = formatted("{} cannot be converted to opset {}.", counted(blocked, "node"), target);
    if (blocked > blocking.size()) message += " The first of each operator:";
    for (const auto& [op, line] : blocking) message += line;
    throw Failure(message);
}

void convertStandard(Draft& draft, int64_t target) {
    if (target > newestStandardOpset())
        fail("There is no opset {}: the newest is {}.", target, newestStandardOpset());
    const SnapshotPtr before = draft.snapshot();
    if (!before->model()->training.empty())
        fail("The opset of a model with training information cannot be converted.");
    // First, so that subgraphs can take the new constants as initializers.
    raiseIrVersion(draft, irVersionFor(target));
    convertNodes(draft, target);
    setVersion(draft, "", target);
    removeOrphans(draft, before->index());
    reportChange(draft, formatted("Converted to opset {}", target), before->index());
    if (target > kNewestRuntimeOpset) {
        draft.report.warnings.push_back(formatted(
            "The bundled ONNX Runtime runs opsets up to {}, so it cannot run or verify a model of opset {}.",
            kNewestRuntimeOpset, target));
    }
}

void setOpsets(Draft& draft, const Opsets& settings) {
    const ModelPtr before = draft.index().model();
    for (const std::string& word : settings.opsets) {
        const size_t separator = word.find_last_of(":=");
        const std::string domain = separator == std::string::npos ? "" : word.substr(0, separator);
        const int64_t version = parseInteger(word.substr(separator + 1)).value_or(0);
        if (version < 1) fail("{} is not an opset. Write it like 17, or like com.microsoft:1.", quote(word));
        if (opsetVersion(draft.index().model()->opsets, domain) == version) {
            draft.report.notes.push_back(formatted("The opset is {} already.", printable(word)));
        } else if (isStandardDomain(domain)) {
            convertStandard(draft, version);
        } else {
            setVersion(draft, domain, version);
            draft.report.notes.push_back(formatted(
                "The domain {} is now at opset {}. Its nodes are as they were.", quote(domain), version));
        }
    }
    Workers& workers = draft.snapshot()->workers();
    const auto complaintAbout = [&](const Model& model) {
        return findInvalidity(model, workers, draft.progress()).value_or(std::nullopt);
    };
    const auto complaint = complaintAbout(*draft.index().model());
    if (complaint && !complaintAbout(*before))
        fail("The model would not be valid at that opset: {}", *complaint);
}

}  // namespace

EditKind opsetEdit() {
    return Declaration<Opsets>(
               {.id = "opset",
                .title = "Convert opset",
                .help = "Convert the model to another opset, or import one for another domain",
                .reach = Reach::Pass})
        .list(&Opsets::opsets,
              {"opsets", "The opset to convert to, or that of another domain", "[DOMAIN:]N", "--opset"})
        .menu({.suggest = suggestPresentOpset})
        .appliedBy(setOpsets);
}

}  // namespace scalpel
