#pragma once

#include "data/derive/monte_carlo_table.hpp"
#include "kernels/engine.hpp"
#include "tests/support/catch.hpp"

/// Declares a test whose body runs on each back end, which it knows as `engine`.
#define TEST_ON_BOTH_BACKENDS(function, name) \
    void function(Engine& engine);            \
    TEST_CASE("CPU: " name) {                 \
        function(*make_cpu_engine());         \
    }                                         \
    TEST_CASE("GPU: " name, "[gpu]") {        \
        function(*make_cuda_engine(0));       \
    }                                         \
    void function(Engine& engine)

namespace braggtrace::test {

// In these fixtures the protons travel along the patient's +z, and gantry X and Y are x and −y.

/// A grid that is centred on the z axis, with its first slice at `first_z`.
Grid axial_grid(const Eigen::Vector3i& size, const Eigen::Vector3d& spacing, double first_z);

/// Codes of the materials of `water_tank`.
enum TankCode : std::int16_t { tank_air, tank_lung, tank_water, tank_bone };

/// Water from z = 0 to `depth`, in voxels of `voxel` mm.
Patient water_tank(double width, double depth, double voxel = 10);

/// Gives a code to the voxels whose centres lie in a box.
void fill_box(Patient& patient, const Eigen::Vector3d& from, const Eigen::Vector3d& to, TankCode code);

/// A parallel beam of one energy, with no spread of energy or angle that starts just before z = 0.
Field ideal_field(double energy, float sigma, std::vector<Spot> spots);

/// Spots of one proton each, `pitch` apart, that fill a square.
std::vector<Spot> square_of_spots(double side, double pitch);

/// A diverging beam of several energies, with both Gaussians, whose isocentre is at z = 50.
Field clinical_field(double side, std::initializer_list<double> energies);

Volume<float> dose_of(Engine& engine, const Patient& patient, const std::vector<Field>& fields,
                      const Grid& grid);

Eigen::Map<const Eigen::ArrayXf> as_array(const Volume<float>& volume);

/// The largest difference between two doses, over the maximum of the second.
double relative_difference(const Volume<float>& dose, const Volume<float>& reference);

const std::vector<MonteCarloTable>& monte_carlo_tables();

inline constexpr double gray_mm2_per_mev_per_mm = 1.602176634e-7;

}  // namespace braggtrace::test
