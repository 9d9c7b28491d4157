#include "core/physics/shifter.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "core/physics/scattering.hpp"
#include "core/physics/water.hpp"

namespace braggtrace {
namespace {

struct SlabComposition {
    double mass_stopping_power;   ///< over water's, at 100 MeV
    double radiation_length;      ///< g/cm²
    Eigen::Vector3d mass_shares;  ///< hydrogen, carbon, oxygen
};

/// From MCsquare's material tables.
SlabComposition composition_of(ShifterMaterial material) {
    switch (material) {
        case ShifterMaterial::pmma:
            return {0.9876, 40.55, {0.0805, 0.5998, 0.3196}};
        case ShifterMaterial::lexan:
            return {0.9572, 41.51, {0.0555, 0.7558, 0.1888}};
        case ShifterMaterial::polystyrene:
            return {0.9844, 43.79, {0.0774, 0.9226, 0}};
        case ShifterMaterial::water:
            break;
    }
    return {1, water_radiation_length, {0.1119, 0, 0.8881}};
}

/// Nuclear interactions per water-equivalent mm.
double nuclear_attenuation(ShifterMaterial material, double energy) {
    // Elastic plus non-elastic cross-sections of hydrogen, carbon and oxygen in barn, every 50 MeV from 50:
    // ICRU 63, and for hydrogen Fippel and Soukup's fit, both as MCsquare has them.
    constexpr double energy_step = 50;
    static const std::array<Eigen::Vector3d, 5> barns{{{0.0604, 0.8915, 1.1536},
                                                       {0.0320, 0.4196, 0.5383},
                                                       {0.0252, 0.3128, 0.4071},
                                                       {0.0234, 0.2733, 0.3705},
                                                       {0.0235, 0.2839, 0.3772}}};
    const Eigen::Vector3d atomic_masses(1.008, 12.011, 15.999);
    constexpr double avogadro = 0.0602214;  // per mol, times barn per cm², times g/cm² per mm of water
    const auto [row, fraction] = bracket(static_cast<float>(energy / energy_step - 1), barns.size());
    const Eigen::Vector3d cross_sections = barns[row] + fraction * (barns[row + 1] - barns[row]);
    const SlabComposition composition = composition_of(material);
    return avogadro * composition.mass_shares.cwiseQuotient(atomic_masses).dot(cross_sections) /
           composition.mass_stopping_power;
}

void add_kick(PhaseSpace& at_isocentre, double angle_variance, double distance) {
    at_isocentre.position_variance += static_cast<float>(angle_variance * distance * distance);
    at_isocentre.covariance += static_cast<float>(angle_variance * distance);
    at_isocentre.angle_variance += static_cast<float>(angle_variance);
}

}  // namespace

double slab_thickness(const Slab& slab) {
    return slab.water_equivalent / (slab.density * composition_of(slab.material).mass_stopping_power);
}

double range_behind_shifters(const FieldLayer& layer) {
    double range = water_range(layer.energy);
    for (const Slab& slab : layer.slabs) range -= slab.water_equivalent;
    return range;
}

ShifterPassage pass_shifters(std::span<const Slab> slabs, double range, double block_distance) {
    std::vector<Slab> in_order(slabs.begin(), slabs.end());
    std::ranges::sort(in_order, std::greater{}, &Slab::distance);

    constexpr int slices = 8;
    ShifterPassage passage;
    double crossed = 0;
    double interactions = 0;
    double water_interactions = 0;
    for (const Slab& slab : in_order) {
        const double thickness = slab_thickness(slab);
        const double scattering_length = thickness * slab.density * water_radiation_length /
                                         composition_of(slab.material).radiation_length;
        for (int slice = 0; slice < slices; ++slice) {
            const double progress = (slice + 0.5) / slices;
            const double residual = range - crossed - progress * slab.water_equivalent;
            const double kick = water_scattering_power(residual) * scattering_length / slices;
            const double distance = slab.distance + (1 - progress) * thickness;
            add_kick(passage.scattering, kick, distance);
            add_kick(passage.penumbra, kick, std::min(distance, block_distance));
        }
        const double energy = water_energy(range - crossed - slab.water_equivalent / 2);
        interactions += nuclear_attenuation(slab.material, energy) * slab.water_equivalent;
        water_interactions += nuclear_attenuation(ShifterMaterial::water, energy) * slab.water_equivalent;
        passage.middle += (slab.distance + thickness / 2) * slab.water_equivalent;
        passage.water_equivalent += slab.water_equivalent - air_stopping_power * thickness;
        crossed += slab.water_equivalent;
    }
    if (crossed > 0) {
        passage.middle /= crossed;
        passage.nuclear_ratio = interactions / water_interactions;
        passage.water_survival = std::exp(-water_interactions);
    }
    return passage;
}

}  // namespace braggtrace
