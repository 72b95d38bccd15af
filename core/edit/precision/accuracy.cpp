#include "core/edit/precision/accuracy.h"

#include <algorithm>
#include <deque>
#include <ranges>

#include "core/base/text.h"
#include "core/edit/node_address.h"
#include "core/model/reach.h"
#include "core/proof/noise.h"
#include "core/proof/samples.h"

// The noise that nodes cause adds up, roughly. So a stretch of nodes is lowered alone to see its share, and
// those that matter are halved again and again. That only ranks them. How many stay FP32 is decided by
// measuring the real result.

namespace scalpel {
namespace {

constexpr size_t kMostJudgedSets = 32;
constexpr size_t kProbedSets = 4;
constexpr size_t kMostProbes = 128;
constexpr size_t kMostSecondChances = 24;
// Inputs that the search has not seen fare a little worse.
constexpr double kMarginInDecibels = 0.3;

struct Stretch {
    std::span<const NodeRef> nodes;
    double noise = 0;

    double noisePerNode() const { return noise / static_cast<double>(nodes.size()); }
};

class Search {
public:
    Search(const Lowering& lowering, const NoiseMeter& meter, double minSnr, const Progress& progress)
        : lowering_(lowering),
          meter_(meter),
          allowed_(std::pow(10, -(minSnr + kMarginInDecibels) / 10)),
          progress_(progress),
          quietly_{progress.stop, {}, progress.timeout} {}

    // The result is the best that was measured, whether or not it is good enough.
    std::pair<NodeSet, Noise> run() {
        noise_ = judge({});
        if (noise_.share <= allowed_ || lowering_.candidates.size() < 2) return {{}, noise_};
        stretches_ = {{lowering_.candidates, noise_.share}};
        while (trials_ < kMostProbes && halveOne()) rank();
        if (keepWorst()) giveSecondChances();
        return {kept_, noise_};
    }

private:
    Noise measure(const NodeSet& kept, size_t sets, SessionOptions::Optimisation optimisation) {
        const size_t expected =
            std::min(kMostProbes, 2 * lowering_.candidates.size()) + 2 * kMostSecondChances;
        progress_.report(std::min(trials_++, expected), expected);
        return meter_.measure(lowering_.keeping(kept, quietly_), sets, optimisation);
    }

    Noise judge(const NodeSet& kept) { return measure(kept, meter_.feedCount(), lowering_.judgedWith); }

    Stretch probe(std::span<const NodeRef> nodes) {
        NodeSet others(std::from_range, lowering_.candidates);
        for (const NodeRef node : nodes) others.erase(node);
        return {nodes, measure(others, kProbedSets, SessionOptions::Optimisation::None).share};
    }

    void rank() { std::ranges::stable_sort(stretches_, std::greater(), &Stretch::noisePerNode); }

    // How many stretches, from the worst on, the estimate would keep. At least one, since all are too many.
    size_t estimateKept() const {
        size_t count = stretches_.size();
        for (double sum = 0; count > 1 && (sum += stretches_[count - 1].noise) <= allowed_;) --count;
        return count;
    }

    // A kept stretch may hold harmless nodes, and a lowered one may hide a node that is worse than a kept
    // one.
    bool halveOne() {
        const size_t kept = estimateKept();
        const double bar = stretches_[kept - 1].noisePerNode();
        const auto promise = [&](const Stretch& stretch) {
            const bool isKept = &stretch < stretches_.data() + kept;
            const auto size = static_cast<double>(stretch.nodes.size());
            if (size < 2 || (!isKept && stretch.noise <= bar)) return 0.0;
            return isKept ? size : std::min(size, stretch.noise / bar) / 2;
        };
        Stretch& chosen = *std::ranges::max_element(stretches_, {}, promise);
        if (promise(chosen) == 0) return false;
        const std::span<const NodeRef> nodes = chosen.nodes;
        chosen = probe(nodes.first(nodes.size() / 2));
        stretches_.push_back(probe(nodes.subspan(nodes.size() / 2)));
        return true;
    }

    // Takes the nodes if they are good enough.
    bool tryKeeping(const NodeSet& kept) {
        const Noise noise = judge(kept);
        const bool isGood = noise.share <= allowed_;
        if (isGood || noise.share < noise_.share) std::tie(kept_, noise_) = std::tie(kept, noise);
        return isGood;
    }

    // Bisects the ranking. False if even all but its last node are too few.
    bool keepWorst() {
        std::vector<NodeRef> ranked;
        for (const Stretch& stretch : stretches_) ranked.append_range(stretch.nodes);
        size_t tooFew = 0;
        size_t enough = ranked.size();
        while (tooFew + 1 < enough) {
            const size_t middle = (tooFew + enough) / 2;
            (tryKeeping({std::from_range, std::span(ranked).first(middle)}) ? enough : tooFew) = middle;
        }
        return enough < ranked.size();
    }

    // Noise does not always add up. A node that ranked as harmless may have needed all before it kept for
    // nothing.
    void giveSecondChances() {
        std::vector<NodeRef> hopeful;
        for (const Stretch& stretch : stretches_ | std::views::reverse) {
            if (stretch.noise + noise_.share > allowed_) continue;
            std::ranges::copy_if(stretch.nodes, std::back_inserter(hopeful),
                                 [&](NodeRef node) { return kept_.contains(node); });
        }
        std::deque<std::span<const NodeRef>> groups = {hopeful};
        for (const size_t last = trials_ + kMostSecondChances; !groups.empty() && trials_ < last;
             groups.pop_front()) {
            const std::span<const NodeRef> group = groups.front();
            NodeSet fewer = kept_;
            for (const NodeRef node : group) fewer.erase(node);
            if (group.empty() || tryKeeping(fewer) || group.size() == 1) continue;
            groups.push_back(group.first(group.size() / 2));
            groups.push_back(group.subspan(group.size() / 2));
        }
    }

    const Lowering& lowering_;
    const NoiseMeter& meter_;
    double allowed_;
    const Progress& progress_;
    Progress quietly_;
    size_t trials_ = 0;
    std::vector<Stretch> stretches_;  // The worst first.
    NodeSet kept_;
    Noise noise_;
};

// The least noise before a duration is rounded changes an output's length on some input, and nothing matches
// then. A few samples may well not show it.
NodeSet findNodesBeforeSizes(const Lowering& lowering, const Progress& progress) {
    const Sizes& sizes = lowering.original->sizes(progress);
    std::vector<ValueRef> tensors(std::from_range,
                                  sizes.unbounded | std::views::transform(&UnboundedSize::tensor));
    tensors.append_range(sizes.bounded | std::views::transform(&Clamp::tensor));
    const ModelIndex& index = lowering.original->index();
    std::erase_if(tensors, [&](ValueRef tensor) { return index.value(tensor).scope != kMainScope; });
    const std::vector<bool> isBefore = findUpstream(index, kMainScope, tensors);
    const NodeSet nodes(std::from_range, lowering.candidates | std::views::filter([&](NodeRef node) {
                                             return isBefore[node];
                                         }));
    return nodes.size() < lowering.candidates.size() ? nodes : NodeSet();
}

// The same edit, with these nodes out of the question.
Lowering without(const Lowering& whole, const NodeSet& spared) {
    Lowering rest = whole;
    std::erase_if(rest.candidates, [&](NodeRef node) { return spared.contains(node); });
    rest.apply = [&](Draft& draft, NodeSet kept) {
        kept.insert_range(spared);
        whole.apply(draft, kept);
    };
    return rest;
}

}  // namespace

SnapshotPtr Lowering::keeping(const NodeSet& kept, const Progress& progress) const {
    Draft draft(original, progress);
    apply(draft, kept);
    draft.commit();
    return draft.snapshot();
}

NodeSet findDamagingNodes(const Lowering& lowering, double minSnr, const Samples& samples, Report& report,
                          const Progress& progress) {
    if (lowering.candidates.empty()) return {};
    std::vector<Data> feeds;
    const InputOrigin origin = streamInputs(
        lowering.original->index(), samples.inputs, report, progress,
        [&](const Data& feed) { feeds.push_back(feed); }, kMostJudgedSets);
    const NoiseMeter meter(lowering.original, std::move(feeds), progress);
    const NodeSet beforeSizes = findNodesBeforeSizes(lowering, progress);
    auto [kept, noise] = Search(without(lowering, beforeSizes), meter, minSnr, progress).run();
    kept.insert_range(beforeSizes);
    if (noise.snr() < minSnr) {
        throw Failure(
            formatted(
                "{} cannot give {:g} dB on these inputs. The best was {:.1f} dB, with {} of {} in FP32, "
                "in {}.",
                lowering.name, minSnr, noise.snr(), formatCount(kept.size()),
                counted(lowering.candidates.size(), "node"), noise.output),
            ErrorKind::Unmet);
    }
    report.notes.push_back(
        formatted("The lowest signal-to-noise ratio is {:.1f} dB, in {}, with {} of {} in "
                  "FP32. It was measured on {} of inputs.",
                  noise.snr(), noise.output, formatCount(kept.size()),
                  counted(lowering.candidates.size(), "node"), counted(meter.feedCount(), "set")));
    if (!beforeSizes.empty())
        report.notes.push_back(formatted("Of those, {} lead to a size, which any noise may change.",
                                         formatCount(beforeSizes.size())));
    if (origin.isMadeUp())
        report.warnings.push_back(formatted("The values of {} were made up, so real ones may fare worse.",
                                            quoteSome(origin.madeUp)));
    return kept;
}

void recordKept(Arguments& recorded, const ModelIndex& index, const NodeSet& kept) {
    StringList addresses;
    for (const NodeRef node : kept) addresses.push_back(addressOfNode(index, node));
    recorded.set(std::string(kCalibrated.key), addresses);
    recorded.erase(std::string(kMinSnr.key));
}

NodeSet readKept(const ModelIndex& index, const StringList& recorded) {
    NodeSet kept;
    for (const std::string& word : recorded) kept.insert(requireNode(index, word));
    return kept;
}

}  // namespace scalpel
