#pragma once

#include "core/proof/pairing.h"
#include "core/proof/run_record.h"

namespace scalpel {

// The standard operators that draw random numbers.
std::vector<NodeRef> randomNodes(const Shapes& shapes);

// Lets each random operator of the later model draw what its counterpart does, whatever it is called.
SeedNames shareSeeds(const Shapes& reference, const Shapes& later, const Pairing& pairing);

}  // namespace scalpel
