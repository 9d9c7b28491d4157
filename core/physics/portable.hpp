#pragma once

#include <bit>
#include <cmath>
#include <numbers>

/// Marks a function that the CPU and the GPU share.
#ifdef __CUDACC__
#define BT_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define BT_HOST_DEVICE inline
#endif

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
    const float power = at_least(x * -std::numbers::log2e_v<float>, -100.0f);
    const int whole = static_cast<int>(power - 0.5f);
    const float y = (power - static_cast<float>(whole)) * std::numbers::ln2_v<float>;
    const float series = 1 + y * (1 + y * (1 / 2.0f + y * (1 / 6.0f + y * (1 / 24.0f + y * (1 / 120.0f)))));
    return series * std::bit_cast<float>((whole + 127) << 23);
#endif
}

/// A place between two neighbouring entries of a table.
struct Bracket {
    int lower;
    float fraction;
};

/// Brackets any float, infinities and NaN included, within a table of at least two entries. It is clamped as
/// a float first, because converting one that is out of range is undefined.
BT_HOST_DEVICE Bracket bracket(float position, int entries) {
    const float inside = clamped(position, 0, static_cast<float>(entries - 1));
    const int lower = static_cast<int>(at_most(inside, static_cast<float>(entries - 2)));
    return {lower, inside - static_cast<float>(lower)};
}

}  // namespace braggtrace
