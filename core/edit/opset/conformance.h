#pragma once

#include "core/analysis/catalogue.h"
#include "core/edit/opset/site.h"

// What the schemas alone say about a conversion.

namespace scalpel::opset {

std::shared_ptr<const OperatorInfo> schemaAt(const Node& node, int64_t opset);

// Drops what `to` lacks and the node does not use: attributes at their defaults, inputs that are left out and
// outputs that nothing reads. Fails if it uses more.
void dropUnused(Site& site, const OperatorInfo& from, const OperatorInfo& to);

// Fails if the node lacks something that the target requires.
void requireForm(const Site& site);

// Why that opset does not take the types of the node's tensors, as far as they are known.
std::optional<std::string> findTypeMisfit(const Site& site, int64_t opset);

}  // namespace scalpel::opset
