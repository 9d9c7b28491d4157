#pragma once

#include "core/physics/numerics.hpp"

namespace braggtrace {

// The variance ladder. Each ray's dose is divided between the two rungs around its own variance, linearly in
// variance, which keeps both its integral and its second moment. Each rung is then one separable
// convolution. Variances are in cells², so one ladder serves fans of any pitch.

inline constexpr int ladder_rungs = 16;

/// Sigma grows 1.25-fold from rung to rung. The first has the taps (1/4, 1/2, 1/4), since a narrower
/// Gaussian, once sampled, no longer has its variance.
BT_HOST_DEVICE constexpr float rung_variance(int rung) {
    float variance = rung == 0 ? 0 : 0.5f;
    for (int i = 1; i < rung; ++i) variance *= 1.25f * 1.25f;
    return variance;
}

/// Taps on each side of the centre: enough for three sigmas.
constexpr int rung_radius(int rung) {
    if (rung <= 1) return rung;
    int radius = 1;
    while ((static_cast<float>(radius) + 0.5f) * (static_cast<float>(radius) + 0.5f) <
           9 * rung_variance(rung))
        ++radius;
    return radius;
}

inline constexpr float widest_variance = rung_variance(ladder_rungs - 1);
inline constexpr int widest_radius = rung_radius(ladder_rungs - 1);

/// A rung's share of a dose, as a function of the dose's variance, which is at most the widest.
struct RungShare {
    float below;  ///< the variance of the rung below; negative for the first
    float above;
    float rise;  ///< slopes towards this rung's own variance
    float fall;

    BT_HOST_DEVICE float operator()(float variance) const {
        return at_least(at_most((variance - below) * rise, (above - variance) * fall), 0);
    }
};

BT_HOST_DEVICE constexpr RungShare rung_share(int rung) {
    const float below = rung == 0 ? -1 : rung_variance(rung - 1);
    const float above = rung_variance(rung + 1);
    return {below, above, 1 / (rung_variance(rung) - below), 1 / (above - rung_variance(rung))};
}

/// The shares of all rungs side by side, so that a loop over the rungs is one vector operation on the CPU.
class LadderShares {
  public:
    BT_HOST_DEVICE constexpr LadderShares() {
        for (int rung = 0; rung < ladder_rungs; ++rung) {
            const RungShare share = rung_share(rung);
            below_[rung] = share.below;
            above_[rung] = share.above;
            rise_[rung] = share.rise;
            fall_[rung] = share.fall;
        }
    }

    BT_HOST_DEVICE RungShare operator[](int rung) const {
        return {below_[rung], above_[rung], rise_[rung], fall_[rung]};
    }

  private:
    float below_[ladder_rungs] = {};
    float above_[ladder_rungs] = {};
    float rise_[ladder_rungs] = {};
    float fall_[ladder_rungs] = {};
};

struct Rung {
    /// Zeros beyond the widest radius, so that several neighbouring outputs can share a loop over inputs.
    static constexpr int padding = 3;
    static constexpr int centre = widest_radius + padding;

    RungShare share;
    int radius;
    /// −radius. It is stored because ptxas 13.0 loses the sign of a negated operand when it merges two
    /// integer maxima into one instruction, which made a loop over the taps run too far.
    int first_tap;
    float taps[2 * centre + 1];
};

struct Ladder {
    Rung rungs[ladder_rungs];
};

const Ladder& variance_ladder();

/// A dose on a ray, and the variance in cells² with which it is still to be spread.
struct Deposit {
    float dose;
    float variance;
};

/// Anything wider than the ladder keeps its height on the axis, and gives up its far tails.
BT_HOST_DEVICE Deposit fit_to_ladder(float dose, float variance) {
    return {dose * quotient(widest_variance, at_least(variance, widest_variance)),
            clamped(variance, 0, widest_variance)};
}

}  // namespace braggtrace
