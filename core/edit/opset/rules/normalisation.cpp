// The normalisations, and Softmax with its relatives.

#include <algorithm>
#include <numeric>

#include "core/edit/opset/operands.h"
#include "core/edit/opset/steps.h"

namespace scalpel::opset {
namespace {

bool isLastAxis(const Site& site, int64_t axis) {
    return axis == -1 || (axis >= 0 && site.rank(0) && axis == *site.rank(0) - 1);
}

// Below opset 13 these work on everything from the axis on, and since then along the axis alone.
void raiseSoftmax(Site& site) {
    const int64_t axis = site.integer("axis", 1);
    if (isLastAxis(site, axis)) return;
    if (site.count(0) == 0U) return site.node.set(intAttribute("axis", -1));
    const std::string data = site.input(0);
    site.setInput(0, site.add("Flatten", {data}, {intAttribute("axis", axis)}));
    site.node.set(intAttribute("axis", -1));
    reshapeOutputLike(site, data);
}

void lowerSoftmax(Site& site) {
    const int64_t axis = site.integer("axis", -1);
    if (isLastAxis(site, axis)) {
        if (!site.attribute("axis")) site.node.set(intAttribute("axis", -1));
        return;
    }
    const int64_t rank = site.requireRank(0);
    Integers order(rank);
    std::ranges::iota(order, 0);
    const int64_t position = positiveAxis(axis, rank);
    std::swap(order[position], order.back());
    site.setInput(0, site.add("Transpose", {site.input(0)}, {intsAttribute("perm", order)}));
    site.node.set(intAttribute("axis", rank - 1));
    site.append(0, "Transpose", {}, {intsAttribute("perm", order)});
}

void lowerToImages(Site& site) {
    if (site.requireRank(0) != 4) fail("below opset 6 its input must have four dimensions");
    if (site.node.is("BatchNormalization")) site.node.set(intsAttribute("consumed_inputs", {0, 0, 0, 1, 1}));
}

// From opset 7 to 13, a BatchNormalization is in training mode if it gives statistics.
bool givesStatistics(const Site& site) {
    for (size_t slot = 1; slot < site.node.outputs.size(); ++slot) {
        if (!site.output(slot).empty()) return true;
    }
    return false;
}

void keepOutputs(Site& site, size_t count, std::string_view otherwise) {
    for (size_t slot = count; slot < site.node.outputs.size(); ++slot) {
        if (site.isRead(slot)) fail("{}", otherwise);
    }
    site.node.outputs.resize(count);
    for (std::string& output : site.node.outputs) {
        if (output.empty()) output = site.freshName("unused");
    }
}

void raiseTestMode(Site& site) {
    if (site.integer("is_test", 0) != 0) {
        keepOutputs(site, 1, "its statistics are read, which it does not give in test mode");
    } else if (!givesStatistics(site)) {
        site.warn("From opset 7 on there is no is_test, so {} will use the stored mean and variance.");
    }
    site.node.erase("is_test");
}

void lowerTestMode(Site& site) {
    if (site.integer("spatial", 1) == 0) fail("below opset 7 its parameters go by channel");
    if (!givesStatistics(site)) site.node.set(intAttribute("is_test", 1));
}

// Parameters for each activation are those for each channel of the flattened input.
void raiseSpatial(Site& site) {
    if (site.integer("spatial", 1) == 0) {
        if (givesStatistics(site)) fail("from opset 9 on it has no statistics for each activation");
        if (site.requireRank(1) > 1) {
            const std::string data = site.input(0);
            const std::string flat = site.int64s({-1}, "shape");
            site.setInput(0, site.add("Flatten", {data}));
            for (size_t slot = 1; slot <= 4; ++slot)
                site.setInput(slot, site.add("Reshape", {site.input(slot), flat}));
            reshapeOutputLike(site, data);
        }
    }
    site.node.erase("spatial");
}

void lowerSpatial(Site& site) {
    if (givesStatistics(site)) fail("below opset 9 ONNX Runtime does not run it in training mode");
}

void raiseTrainingMode(Site& site) {
    if (!givesStatistics(site)) return site.node.outputs.resize(1);
    keepOutputs(site, 3, "from opset 14 on it does not give the saved mean and variance");
    site.node.set(intAttribute("training_mode", 1));
}

void lowerTrainingMode(Site& site) {
    if (site.integer("training_mode", 0) != 0) keepOutputs(site, 5, "it has too many outputs");
    site.node.erase("training_mode");
}

int64_t groupCount(const Site& site) {
    const int64_t groups = site.integer("num_groups", 0);
    if (groups < 1) fail("it has no groups");
    return groups;
}

std::string repeatedForChannels(Site& site, size_t slot) {
    constexpr int64_t kMostChannelsWritten = 1 << 20;
    const int64_t groups = groupCount(site);
    const auto channels = site.size(0, 1);
    const bool isByChannel = channels && (channels == groups || channels == site.size(slot, 0));
    if (isByChannel) return site.input(slot);
    const auto values = site.values(site.input(slot));
    if (values && channels && *channels <= kMostChannelsWritten) {
        Numbers repeated;
        for (const Number value : *values) repeated.insert(repeated.end(), *channels / groups, value);
        return site.constant(makeTensor(site.element(slot), {std::ssize(repeated)}, repeated), "by_channel");
    }
    const std::string groupSize = site.add("Div", {dimension(site, 1), site.int64s({groups}, "groups")});
    const std::string column = site.add("Unsqueeze", {site.input(slot), site.int64s({1}, "axes")});
    return site.add("Reshape", {site.add("Expand", {column, groupSize}), site.int64s({-1}, "shape")});
}

// Scale and bias went by group, and go by channel.
void raiseGroupNormalization(Site& site) {
    site.setInput(1, repeatedForChannels(site, 1));
    site.setInput(2, repeatedForChannels(site, 2));
    if (site.element(0) == ElementType::Double)
        site.node.set(intAttribute("stash_type", static_cast<int64_t>(ElementType::Double)));
}

}  // namespace

std::vector<Step> normalisationSteps() {
    return {
        {{"BatchNormalization", "InstanceNormalization"}, 6, nullptr, lowerToImages},
        {{"BatchNormalization"}, 7, raiseTestMode, lowerTestMode},
        {{"BatchNormalization"}, 9, raiseSpatial, lowerSpatial},
        {{"BatchNormalization"}, 14, raiseTrainingMode, lowerTrainingMode},
        // ONNX's checker refuses the older version as deprecated, so on the way down it is decomposed.
        {{"GroupNormalization"}, 21, raiseGroupNormalization, nullptr},
        {{"Hardmax", "LogSoftmax", "Softmax"}, 13, raiseSoftmax, lowerSoftmax},
    };
}

}  // namespace scalpel::opset
