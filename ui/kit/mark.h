#pragma once

#include <string>

namespace scalpel {

// A small label at a node's corner, in a colour that goes from cool at 0 to hot at 1. Above 1 it is an alarm,
// and below 0 good news. Without a text, the node only takes the colour.
struct Mark {
    double heat = 0;
    std::string text;
};

}  // namespace scalpel
