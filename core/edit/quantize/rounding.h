#pragma once

#include <bit>
#include <cstdint>

namespace scalpel {

// The product of two scales must still be a normal float.
inline constexpr float kSmallestScale = 1e-18F;

// For magnitudes below 2^22. Unlike std::lrint, a loop over it is vectorised.
inline int32_t roundToEven(float value) {
    constexpr float kWithoutFraction = 0x1.8p23F;
    return static_cast<int32_t>(std::bit_cast<uint32_t>(value + kWithoutFraction) -
                                std::bit_cast<uint32_t>(kWithoutFraction));
}

}  // namespace scalpel
