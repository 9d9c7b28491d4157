#pragma once

// Stage 4: each ray's dose on each plane, summed over the sources, and how far it is still to be spread.

#include "kernels/stages/views.hpp"

namespace braggtrace {

/// Where a plane lies between the two nodes of its interval.
BT_HOST_DEVICE float node_fraction(int plane_in_interval) {
    return static_cast<float>(plane_in_interval) / planes_per_interval;
}

/// Sums over the sources of a core fan. Its three members are plain sums, in any memory layout.
struct CoreSums {
    float dose;
    float dose_times_scattering;  ///< per unit of lever
    float dose_times_spread;      ///< the variance that the fluence already has

    /// Where a source's table is to be read.
    BT_HOST_DEVICE static Bracket bin(const Source& source, float depth, float detour) {
        return bracket((depth + detour) * source.bins_per_mm, depth_bins);
    }

    /// One source's terms, from its dose and spread on the plane.
    BT_HOST_DEVICE static CoreSums of(const Source& source, float depth, float lever_depth, float dose,
                                      float spread) {
        return {dose, dose * source.scattering.per_lever(depth, lever_depth), dose * spread};
    }

    /// The layers share one variance, their mean by dose, which keeps the second moment.
    BT_HOST_DEVICE Deposit deposit(float lever, float cell_area) const {
        return fit_to_ladder(
            dose, quotient(lever * dose_times_scattering - dose_times_spread, dose * cell_area + 1e-30f));
    }
};

BT_HOST_DEVICE float halo_stretch_at(const Fan& fan, const TraceArrays& trace, int ray, int plane) {
    // The mass moment is the integral of depth, so it goes on from the node before by the trapezoid rule.
    const int node = plane / planes_per_interval;
    const auto depth_at = [&](int at) { return trace.depth[fan.cell(ray, at)] - trace.depth[ray]; };
    const float since_node = static_cast<float>(plane % planes_per_interval) * fan.geometry.step;
    const float moment = trace.mass_moments(fan, node)[ray] +
                         0.5f * since_node * (depth_at(node * planes_per_interval) + depth_at(plane));
    return halo_stretch(depth_at(plane), moment);
}

/// A source of a halo fan at one point, whatever the quantity.
struct HaloTerm {
    Bracket entry;  ///< in the tables of all layers
    float fluence;
    float flight;  ///< the square of the distance from the shifter, mm²

    BT_HOST_DEVICE static HaloTerm of(const Source& source, float depth, float z, float fluence) {
        const Bracket bin = bracket(depth * source.bins_per_mm, depth_bins);
        return {{source.layer * depth_bins + bin.lower, bin.fraction}, fluence, square(z - source.shifter_z)};
    }
};

/// Sums over the sources of a halo fan.
class HaloSums {
  public:
    BT_HOST_DEVICE void add(const HaloTerm& term, const DepthTables& tables, bool with_core) {
        const auto [entry, fraction] = term.entry;
        const HaloDose lower = tables.halo[entry];
        const HaloDose upper = tables.halo[entry + 1];
        for (int i = 0; i < halo_classes; ++i) {
            const float from_shifter = term.fluence * mix(lower.shifter[i], upper.shifter[i], fraction);
            dose_.patient[i] += term.fluence * mix(lower.patient[i], upper.patient[i], fraction);
            dose_.shifter[i] += from_shifter;
            dose_times_flight_[i] += from_shifter * term.flight;
        }
        if (with_core) core_ += term.fluence * mix(tables.core[entry], tables.core[entry + 1], fraction);
    }

    /// Writes the dose of each rung, `stride` apart. Returns the widest variance with any dose, or −1.
    BT_HOST_DEVICE float put_on_rungs(float stretch, float cell_area, float* rungs,
                                      std::size_t stride) const {
        constexpr int deposits = 2 * halo_classes;
        float doses[deposits];
        float variances[deposits];
        for (int i = 0; i < halo_classes; ++i) {
            doses[i] = dose_.patient[i];
            doses[halo_classes + i] = dose_.shifter[i];
            variances[i] = square(halo_sigma(i)) * stretch;
            variances[halo_classes + i] =
                square(shifter_halo_angle(i)) * quotient(dose_times_flight_[i], dose_.shifter[i] + 1e-30f);
        }
        BT_SHORT_LOOP
        for (int i = 0; i < deposits; ++i) {
            // The fluence has already been widened by the narrowest class, so that these rays can resolve it.
            const Deposit fitted =
                fit_to_ladder(doses[i], quotient(variances[i] - square(halo_sigma(0)), cell_area));
            doses[i] = fitted.dose;
            variances[i] = fitted.variance;
        }

        constexpr LadderShares shares;  // Not static: nvcc 13.0 would skip its constructor.
        float sums[ladder_rungs] = {};
        float widest = core_ > 0 ? 0 : -1;
        for (int i = 0; i < deposits; ++i) {
            if (!(doses[i] > 0)) continue;
            widest = at_least(variances[i], widest);
            BT_SHORT_LOOP
            for (int rung = 0; rung < ladder_rungs; ++rung)
                sums[rung] += doses[i] * shares[rung](variances[i]);
        }
        sums[0] += core_;
        for (int rung = 0; rung < ladder_rungs; ++rung) rungs[rung * stride] = sums[rung];
        return widest;
    }

  private:
    HaloDose dose_{};
    float dose_times_flight_[halo_classes]{};
    float core_ = 0;
};

/// The dose that each ray of a plane puts on one rung.
template <FanKind kind>
class RungDoses {
  public:
    /// `deposits` are the fan's, as Fan::deposit_arrays describes them.
    BT_HOST_DEVICE RungDoses(const Fan& fan, const float* deposits, int plane, const Ladder& ladder, int rung)
        : doses_(deposits + fan.cell(0, plane) + (kind == FanKind::halo ? rung * fan.cells() : 0)),
          variances_(kind == FanKind::core ? doses_ + fan.cells() : nullptr),
          share_(ladder.rungs[rung].share) {}

    BT_HOST_DEVICE float operator()(int ray) const {
        return kind == FanKind::core ? doses_[ray] * share_(variances_[ray]) : doses_[ray];
    }

  private:
    const float* doses_;
    const float* variances_;
    RungShare share_;
};

}  // namespace braggtrace
