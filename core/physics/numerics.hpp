#pragma once

#include <bit>
#include <cmath>
#include <numbers>

#include "core/physics/portable.hpp"

namespace braggtrace {

// These three turn NaN in their first argument into a bound, and are one instruction each on both processors.

BT_HOST_DEVICE float at_least(float value, float low) {
#ifdef __CUDA_ARCH__
    return fmaxf(value, low);
#else
    return value > low ? value : low;
#endif
}

BT_HOST_DEVICE float at_most(float value, float high) {
#ifdef __CUDA_ARCH__
    return fminf(value, high);
#else
    return value < high ? value : high;
#endif
}

BT_HOST_DEVICE float clamped(float value, float low, float high) {
    return at_most(at_least(value, low), high);
}

BT_HOST_DEVICE float mix(float from, float to, float fraction) {
    return from + fraction * (to - from);
}

BT_HOST_DEVICE float square(float value) {
    return value * value;
}

/// A quotient good to two units in the last place.
BT_HOST_DEVICE float quotient(float numerator, float denominator) {
#ifdef __CUDA_ARCH__
    return __fdividef(numerator, denominator);
#else
    return numerator / denominator;
#endif
}

/// exp(−x) for x ≥ 0, good to 4e-6. The host's form vectorises, which the C library's does not.
BT_HOST_DEVICE float decay(float x) {
#ifdef __CUDA_ARCH__
    return __expf(-x);
#else
    // Adding 1.5 × 2²³ rounds the power to a whole number, which it leaves in the low bits.
    constexpr float shift = 3 << 22;
    const float power = at_least(x * -std::numbers::log2e_v<float>, -100.0f);
    const float shifted = power + shift;
    const float y = (power - (shifted - shift)) * std::numbers::ln2_v<float>;
    const float series = 1 + y * (1 + y * (1 / 2.0f + y * (1 / 6.0f + y * (1 / 24.0f + y * (1 / 120.0f)))));
    return series * std::bit_cast<float>((std::bit_cast<unsigned>(shifted) + 127) << 23);
#endif
}

/// Two neighbouring entries of a table.
struct FloatPair {
    float lower;
    float upper;

    BT_HOST_DEVICE float at(float fraction) const { return mix(lower, upper, fraction); }
};

/// A place between two neighbouring entries of a table.
struct Bracket {
    int lower;
    float fraction;
};

/// Brackets any float, infinities and NaN included, within a table of at least two entries. It is clamped as
/// a float first, because converting one that is out of range is undefined.
BT_HOST_DEVICE Bracket bracket(float position, int entries) {
    const float inside = clamped(position, 0, static_cast<float>(entries - 1));
    const float capped = at_most(inside, static_cast<float>(entries - 2));
#ifdef __CUDA_ARCH__
    // Adding 2²³ leaves the whole part in the low bits, at four times the rate of the conversion unit.
    constexpr float shift = 1 << 23;
    const float shifted = __fadd_rd(capped, shift);
    return {__float_as_int(shifted) - __float_as_int(shift), inside - (shifted - shift)};
#else
    const int lower = static_cast<int>(capped);
    return {lower, inside - static_cast<float>(lower)};
#endif
}

}  // namespace braggtrace
