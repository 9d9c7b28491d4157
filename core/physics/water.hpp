#pragma once

#include "core/physics/numerics.hpp"

namespace braggtrace {

/// The base data run over relative depth, which is depth over R80, from 0 to this.
inline constexpr float water_extent = 1.12f;
inline constexpr int water_dose_rows = 449;
inline constexpr int water_halo_rows = 113;

/// The nuclear halo born in the patient is a sum of Gaussians of fixed widths, and that born in a range
/// shifter one of fixed angles. Only their shares vary, so they interpolate and add up linearly.
inline constexpr int halo_classes = 4;

/// Width in water beyond that of the core, mm.
BT_HOST_DEVICE constexpr float halo_sigma(int index) {
    constexpr float sigmas[halo_classes] = {6, 13, 28, 60};
    return sigmas[index];
}

/// Projected angle, rad.
BT_HOST_DEVICE constexpr float shifter_halo_angle(int index) {
    constexpr float angles[halo_classes] = {0.08f, 0.15f, 0.28f, 0.52f};
    return angles[index];
}

// The rows of the three files in data/, column for column.

struct WaterRangeRow {
    float energy;  ///< MeV
    float range;   ///< R80, mm
};

struct WaterDoseRow {
    float energy;
    float relative_depth;
    float dose;  ///< energy deposited per proton and mm, times R80 over the energy
    float let;   ///< dose-averaged, keV/µm
};

struct WaterHaloRow {
    float energy;
    float relative_depth;
    /// Share of the dose in each width.
    float share[halo_classes];
    /// Share of the dose at each angle that stems from one mm of water at depth 0.
    float birth_rate[halo_classes];
};

/// Monoenergetic pencil beams in water, by rising energy, in host or device memory.
struct WaterView {
    const WaterRangeRow* ranges;
    const WaterDoseRow* doses;
    const WaterHaloRow* halos;
    int energies;
};

/// The base data that are built into the program.
WaterView embedded_water();

/// R80 in mm for a kinetic energy in MeV, and its inverse. Both extrapolate beyond the tables.
double water_range(double energy, const WaterView& water = embedded_water());
double water_energy(double range, const WaterView& water = embedded_water());

/// The two tabulated energies around a range, and its place between them.
Bracket bracket_range(double range, const WaterView& water);

/// Bilinear interpolation between four rows of a table: in energy, at equal relative depth.
template <class Row, int rows>
class WaterLookup {
  public:
    BT_HOST_DEVICE WaterLookup(const Row* table, Bracket energy, float relative_depth)
        : depth_(bracket(relative_depth * ((rows - 1) / water_extent), rows)),
          energy_fraction_(energy.fraction),
          first_(table + energy.lower * rows + depth_.lower) {}

    /// `column` takes a row to a number.
    template <class Column>
    BT_HOST_DEVICE float operator()(Column column) const {
        return mix(mix(column(first_[0]), column(first_[1]), depth_.fraction),
                   mix(column(first_[rows]), column(first_[rows + 1]), depth_.fraction), energy_fraction_);
    }

  private:
    Bracket depth_;
    float energy_fraction_;
    const Row* first_;
};

using WaterDoseLookup = WaterLookup<WaterDoseRow, water_dose_rows>;
using WaterHaloLookup = WaterLookup<WaterHaloRow, water_halo_rows>;

}  // namespace braggtrace
