#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/edit/bounds/clamp_writer.h"
#include "core/edit/declaration.h"
#include "core/model/address.h"
#include "core/model/selectors.h"
#include "core/rewrite/rewire.h"

namespace scalpel {
namespace {

struct Bounding {
    StringList bounds;
    bool allReaders = false;
};

struct Bounds {
    std::optional<Number> common;
    std::map<ValueRef, Number> named;
};

Bounds parseBounds(const Draft& draft, const StringList& words) {
    const ModelIndex& index = draft.index();
    const auto isBoundable = [&](ValueRef tensor) {
        const UnboundedSize* listed = draft.sizes().find(tensor);
        return (listed && listed->canBound) || draft.sizes().clampOn(tensor);
    };
    Bounds bounds;
    for (const std::string& word : words) {
        const size_t colon = word.rfind(':');
        const auto number = parseNumber(colon == std::string::npos ? word : word.substr(colon + 1));
        const bool hasName = colon != std::string::npos && colon > 0;
        if (!number || (hasName && !findValues(index, word).empty() &&
                        findValues(index, word.substr(0, colon)).empty())) {
            fail("{} has no bound in it. Write a number, or a tensor and a number, as in limit:4000.",
                 quote(word));
        }
        const auto require = [&](Number earlier) {
            if (earlier != *number) fail("{} contradicts another bound that is given.", quote(word));
        };
        if (!hasName) {
            require(bounds.common.value_or(*number));
            bounds.common = number;
            continue;
        }
        for (const ValueRef tensor : selectValues(index, word.substr(0, colon), isBoundable, "size to bound"))
            require(bounds.named.try_emplace(tensor, *number).first->second);
    }
    return bounds;
}

// The readers through which a tensor's values reach a size that is unbounded.
std::vector<Use> readersTowardsSizes(const ModelIndex& index, const Sizes& sizes, ValueRef tensor) {
    std::vector<bool> leads(index.nodes().size());
    std::vector<bool> seen(index.values().size());
    std::vector<ValueRef> open;
    for (const UnboundedSize& size : sizes.unbounded) open.append_range(size.path);
    while (!open.empty()) {
        const ValueRef value = open.back();
        open.pop_back();
        if (value == kNone || seen[value] || !hull(sizes.ranges.intervals[value]).isOpen()) continue;
        seen[value] = true;
        const NodeRef producer = index.value(value).producer;
        if (producer == kNone) continue;
        leads[producer] = true;
        open.append_range(index.node(producer).inputs);
    }
    std::vector<Use> uses(std::from_range, index.value(tensor).uses);
    std::erase_if(uses, [&](const Use& use) { return !leads[use.reader]; });
    return uses;
}

// In [n, 768] only n. If no element lacks a cap, those that are not a fixed number.
std::vector<bool> elementsToClamp(const Intervals& intervals, const Fact& fact) {
    if (std::ssize(intervals) != fact.followedCount()) return {};
    const bool anyUncapped = std::ranges::any_of(intervals, &Interval::lacksCap);
    std::vector<bool> elements;
    for (const Interval& x : intervals) elements.push_back(anyUncapped ? x.lacksCap() : x.low != x.high);
    return std::ranges::contains(elements, true) && std::ranges::contains(elements, false)
               ? elements
               : std::vector<bool>();
}

class Binder {
public:
    Binder(Draft& draft, bool allReaders) : draft_(draft), allReaders_(allReaders) {}

    void apply(const Bounds& bounds) {
        for (const auto& [tensor, bound] : bounds.named) bind(tensor, bound);
        draft_.commit();
        // A named bound further up a path may have made the common one needless there.
        if (bounds.common) bindRest(*bounds.common);
        draft_.commit();
        finishReport(bounds.common.has_value());
    }

private:
    void bindRest(Number bound) {
        for (const Clamp& clamp : draft_.sizes().bounded) {
            const bool isNamed = done_.contains(addressOf(draft_.index(), clamp.tensor)) ||
                                 done_.contains(addressOf(draft_.index(), clamp.result));
            if (!isNamed) bind(clamp.tensor, bound);
        }
        for (const UnboundedSize& size : draft_.sizes().unbounded) {
            if (size.canBound && !done_.contains(addressOf(draft_.index(), size.tensor)))
                bind(size.tensor, bound);
        }
    }

    void bind(ValueRef tensor, Number bound) {
        const ModelIndex& index = draft_.index();
        const Sizes& sizes = draft_.sizes();
        const std::string address = addressOf(index, tensor);
        const std::string number =
            formatNumber(bound, bound == std::trunc(bound) ? ElementType::Int64 : ElementType::Double);
        done_.insert(address);
        draft_.title = done_.size() == 1 ? formatted("Bound {} by {}", quote(address), number)
                                         : "Bound " + counted(done_.size(), "size");

        const Clamp* clamp = sizes.clampOn(tensor);
        const std::vector<Use> direct = sizes.sizeReaders(draft_.shapes(), clamp ? clamp->result : tensor);
        if (bound < 0 && !direct.empty())
            fail("The bound for {} is negative, and no size is.", quote(address));
        if (clamp) {
            changeClamp(draft_, *clamp, bound);
            extend(*clamp);
            draft_.report.notes.push_back(formatted("The bound on {} is now {}.", quote(address), number));
            return;
        }

        const UnboundedSize* listed = sizes.find(tensor);
        if (listed && !listed->canBound) fail("{} cannot be bounded. {}", quote(address), listed->obstacle);
        // Only what sizes something has been traced.
        Intervals intervals = sizes.ranges.intervals[tensor];
        if (intervals.empty())
            intervals = traceValueRanges(draft_.shapes(), {tensor}, draft_.progress()).intervals[tensor];
        ClampRequest request{tensor, bound, elementsToClamp(intervals, draft_.shapes().fact(tensor)), direct};
        if (direct.empty()) request.readers = readersTowardsSizes(index, sizes, tensor);
        if (!listed && (request.readers.empty() || !hull(intervals).lacksCap())) {
            draft_.report.warnings.push_back(
                formatted("{} needs no bound. It gets one all the same.", quote(address)));
        }
        request.coversGraphOutputs = allReaders_ || request.readers.empty();
        if (request.coversGraphOutputs) request.readers.assign_range(index.value(tensor).uses);
        insertClamp(draft_, request);
        if (!draft_.shapes().fact(tensor).followedCount() && !direct.empty()) {
            draft_.report.warnings.push_back(
                formatted("The length of {} is unknown, so all its elements are clamped, fixed ones too.",
                          quote(address)));
        }
        draft_.report.notes.push_back(
            formatted("Bounded {} by {}{}.", quote(address), number,
                      request.readers.empty() ? "" : " for " + describeReaders(index, request.readers)));
    }

    // Readers that the existing clamp does not feed yet, and now should.
    void extend(const Clamp& clamp) {
        const ModelIndex& index = draft_.index();
        std::vector<Use> uses = allReaders_ ? std::vector(std::from_range, index.value(clamp.tensor).uses)
                                            : draft_.sizes().sizeReaders(draft_.shapes(), clamp.tensor);
        std::erase_if(uses, [&](const Use& use) {
            return use.reader == clamp.node || std::ranges::contains(clamp.helpers, use.reader);
        });
        rewire(draft_, uses, index.value(clamp.result).name);
    }

    void finishReport(bool meantAll) {
        StringList open;
        for (const UnboundedSize& size : draft_.sizes().unbounded) {
            const std::string address = addressOf(draft_.index(), size.tensor);
            if (meantAll && !size.canBound) {
                draft_.report.warnings.push_back(
                    formatted("{} stays unbounded. {}", quote(address), size.obstacle));
            } else {
                open.push_back(address);
            }
        }
        if (!open.empty()) draft_.report.notes.push_back(formatted("Still unbounded: {}.", quoteSome(open)));
        draft_.report.notes.emplace_back(done_.empty() ? "There was no size to bound." : kBoundCaveat);
    }

    Draft& draft_;
    bool allReaders_;
    std::set<std::string> done_;
};

void boundSizes(Draft& draft, const Bounding& settings) {
    Binder(draft, settings.allReaders).apply(parseBounds(draft, settings.bounds));
}

}  // namespace

EditKind boundEdit() {
    return Declaration<Bounding>({.id = "bound",
                                  .title = "Bound sizes",
                                  .help = "Put a Min before each size that depends on run-time data",
                                  .reach = Reach::Aimed})
        .list(&Bounding::bounds, {"bounds", "Bound every unbounded size by N, or the named tensor",
                                  "[TENSOR:]N", "--set-unbounded-dds-upper-bound"})
        .toggle(&Bounding::allReaders,
                {"all_readers", "Give the clamped value to all readers, not only to those that it sizes"})
        .menu({.section = Section::Quick,
               .text = "&Bound sizes…",
               .keys = "Ctrl+B",
               .hasOwnForm = true,
               .icon = "bound",
               .toolText = "Bound sizes"})
        .appliedBy(boundSizes);
}

}  // namespace scalpel
