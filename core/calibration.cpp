#include "core/calibration.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

namespace braggtrace {
namespace {

/// The value of `y` where `x` equals `at`: linear between the points, and the nearest one beyond them.
template <class Points, class X, class Y>
double read_curve(const Points& points, X x, Y y, double at) {
    const auto above = std::ranges::upper_bound(points, at, {}, x);
    if (above == points.begin()) return points.front().*y;
    if (above == points.end()) return points.back().*y;
    const auto& a = *(above - 1);
    const auto& b = *above;
    return std::lerp(a.*y, b.*y, (at - a.*x) / (b.*x - a.*x));
}

struct ReferenceMaterial {
    double density;           ///< g/cm³
    double stopping_power;    ///< relative to water
    double radiation_length;  ///< g/cm²
};

/// The tissues are those of data/generic_calibration.csv. The metals' stopping powers are for 100 MeV: from
/// MCsquare's PSTAR tables or, for titanium, from Bethe's formula with 233 eV.
constexpr std::array<ReferenceMaterial, 13> reference_materials{{
    {0, 0, 36.8},
    {0.0012, 0.00107, 36.8},  // air
    {0.26, 0.258, 36.8},      // lung
    {0.95, 0.979, 36.8},      // adipose tissue
    {1, 1, 36.8},             // water
    {1.10, 1.081, 36.8},      // cartilage
    {1.29, 1.238, 33.3},      // sacrum
    {1.61, 1.480, 29.2},      // cranium
    {1.92, 1.714, 27.0},      // cortical bone
    {2.70, 2.10, 24.0},       // aluminium
    {4.54, 3.22, 16.2},       // titanium
    {7.87, 5.44, 13.8},       // iron
    {19.3, 9.79, 6.8},        // tungsten
}};
constexpr double densest_tissue = 1.92;

struct TissueScattering {
    double hu;
    double radiation_length;  ///< g/cm²
};

/// From soft tissue to cortical bone, as the share of calcium rises.
constexpr std::array<TissueScattering, 4> tissue_scattering{
    {{100, 36.8}, {350, 34.2}, {1050, 28.9}, {1500, 27.0}}};

double radiation_length_at_density(double density) {
    return read_curve(reference_materials, &ReferenceMaterial::density, &ReferenceMaterial::radiation_length,
                      density);
}

Material material_of(double stopping_power, double density, double radiation_length) {
    return {static_cast<float>(stopping_power),
            static_cast<float>(density * water_radiation_length / radiation_length)};
}

}  // namespace

Material Calibration::material(double hu) const {
    const double stopping_power =
        read_curve(points, &CalibrationPoint::hu, &CalibrationPoint::stopping_power, hu);
    const double density = read_curve(points, &CalibrationPoint::hu, &CalibrationPoint::density, hu);
    if (density > densest_tissue) return tissue_like_material(stopping_power, density);
    return material_of(
        stopping_power, density,
        read_curve(tissue_scattering, &TissueScattering::hu, &TissueScattering::radiation_length, hu));
}

std::vector<Material> Calibration::materials(int first_hu) const {
    const int last_hu = std::max(first_hu, static_cast<int>(std::ceil(points.back().hu)));
    std::vector<Material> table;
    table.reserve(last_hu - first_hu + 1);
    for (int hu = first_hu; hu <= last_hu; ++hu) table.push_back(material(hu));
    return table;
}

double tissue_density(double stopping_power) {
    return read_curve(reference_materials, &ReferenceMaterial::stopping_power, &ReferenceMaterial::density,
                      stopping_power);
}

double tissue_stopping_power(double density) {
    return read_curve(reference_materials, &ReferenceMaterial::density, &ReferenceMaterial::stopping_power,
                      density);
}

double bethe_stopping_power(double electron_density, double excitation_energy) {
    constexpr double water_excitation_energy = 75;  // eV, ICRU 49
    constexpr double electron_mass = 510'998.95;    // eV
    constexpr double gamma = 1 + 100 / 938.272;
    constexpr double beta_squared = 1 - 1 / (gamma * gamma);
    const auto stopping_number = [](double excitation) {
        return std::log(2 * electron_mass * beta_squared * gamma * gamma / excitation) - beta_squared;
    };
    return electron_density * stopping_number(excitation_energy) / stopping_number(water_excitation_energy);
}

Material tissue_like_material(double stopping_power, double density) {
    return material_of(stopping_power, density, radiation_length_at_density(density));
}

}  // namespace braggtrace
