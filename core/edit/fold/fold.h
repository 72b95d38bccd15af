#pragma once

#include <set>

#include "core/edit/declaration.h"
#include "core/edit/pass_report.h"
#include "core/rewrite/certain_shapes.h"

namespace scalpel {

// Without a size threshold, a result may be so much larger than what it frees.
inline constexpr uint64_t kLargestDefaultGrowth = 4 << 20;

struct FoldSettings {
    int64_t passes = INT64_MAX;
    bool keepsShapes = false;
    std::optional<std::string> sizeThreshold;
    std::optional<std::vector<ValueRef>> only;
};

// The two parameters that fold and simplify share.
Declaration<FoldSettings>& withFoldLimits(Declaration<FoldSettings>& declaration);

// The settings in terms that outlive a snapshot.
struct FoldLimits {
    int64_t passes = INT64_MAX;
    bool foldsShapes = true;
    std::optional<uint64_t> largestResult;
    std::optional<std::set<NodeId>> only;

    bool includes(const Node& node) const { return !only || only->contains(node.id); }
};

// Folds a draft, as often as it is asked to, and remembers what it could not fold.
class ConstantFolder {
public:
    ConstantFolder(Draft& draft, const FoldSettings& settings);

    void fold();
    void report();

    std::shared_ptr<const Shapes> shapes() { return shapes_.now(); }

private:
    Draft& draft_;
    FoldLimits limits_;
    CertainShapes shapes_;
    std::map<NodeId, std::string> failures_;
    uint64_t growth_ = 0;
    LeftAlone leftAlone_;
};

}  // namespace scalpel
