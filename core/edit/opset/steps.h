#pragma once

#include "core/edit/opset/site.h"

namespace scalpel::opset {

// ONNX's changes have been read up to this opset, and a later one is refused. Before raising it, compare each
// new schema with its predecessor, the text too, and add a step for whatever is more than a new type or a new
// attribute whose default is the old behaviour.
inline constexpr int64_t kNewestReviewedOpset = 27;

using Rule = void (*)(Site&);

// How some operators changed with one opset. A null rule leaves the node as it is.
struct Step {
    std::vector<std::string_view> ops;
    int64_t version;
    Rule up;    // From the opset before `version`.
    Rule down;  // And back.
};

// One file in rules/ for each. An operator may have several steps for one version; all of them run.
std::vector<Step> axisSteps();
std::vector<Step> broadcastSteps();
std::vector<Step> controlFlowSteps();
std::vector<Step> elementwiseSteps();
std::vector<Step> indexingSteps();
std::vector<Step> layerSteps();
std::vector<Step> normalisationSteps();
std::vector<Step> poolingSteps();
std::vector<Step> quantisationSteps();
std::vector<Step> reductionSteps();
std::vector<Step> resizeSteps();
std::vector<Step> shapeSteps();

// One opset up or down. A node that the older one lacks is decomposed.
void stepTo(Site& site, int64_t next);

// Takes the node through every version of its operator between its opset and the target.
void stepToTarget(Site& site);

}  // namespace scalpel::opset
