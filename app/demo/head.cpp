#include "app/demo/head.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>

#include "core/parallel.hpp"

namespace braggtrace {
namespace {

using Shape = std::vector<Ellipsoid>;

struct Tissue {
    double hu;
    Shape shape;
};

/// On the patient's left, and mirrored on the right.
Shape both_sides(const Ellipsoid& left) {
    return {left, {{-left.centre.x(), left.centre.y(), left.centre.z()}, left.radii}};
}

Shape head_and_neck() {
    return {{{0, 0, 18}, {76, 94, 72}},
            {{0, -30, -36}, {58, 60, 62}},
            {{0, -86, -26}, {11, 20, 22}},
            {{0, 16, -70}, {54, 56, 90}}};
}
constexpr double eye_radius = 12;
Shape demo_eyes() {
    return both_sides({{31, -66, -4}, Eigen::Vector3d::Constant(eye_radius)});
}
Shape demo_brainstem() {
    return {{{0, 14, -14}, {12, 13, 34}}};
}

/// Later tissues are painted over earlier ones.
std::vector<Tissue> head_tissues() {
    return {{30, head_and_neck()},
            {950, {{{0, 0, 20}, {71, 89, 65}}, {{0, -52, -30}, {46, 32, 36}}, {{0, 8, -38}, {44, 40, 16}}}},
            {700, {{{0, 18, -58}, {20, 22, 7}}, {{0, 18, -75}, {19, 21, 7}}, {{0, -42, -76}, {40, 40, 9}}}},
            {45, {{{0, -32, -74}, {32, 40, 16}}}},                             // tongue
            {35, {{{0, 2, 22}, {64, 80, 56}}, {{0, 38, -12}, {46, 34, 22}}}},  // brain
            {15, {{{0, 18, -60}, {9, 9, 45}}}},                                // spinal canal
            {5, both_sides({{11, 2, 32}, {6, 30, 9}})},                        // ventricles
            {40, demo_brainstem()},
            {-80, both_sides({{30, -62, -4}, {16, 23, 16}})},  // orbits
            {15, demo_eyes()},
            {-1000, both_sides({{25, -60, -38}, {13, 15, 14}})},                   // maxillary sinuses
            {-900, both_sides({{5, -68, -26}, {3.5, 28, 18}})},                    // nasal cavity
            {-1000, {{{0, -30, -20}, {12, 11, 9}}, {{0, -14, -72}, {9, 6, 24}}}},  // sphenoid sinus, pharynx
            {70, {demo_target()}}};
}

Grid head_grid() {
    return {{144, 176, 92}, {-89.375, -114.375, -88}, Eigen::Vector3d(1.25, 1.25, 2).asDiagonal()};
}

/// Blends an ellipsoid into a slice, with an edge as soft as a scanner's.
void paint_ellipsoid(Volume<std::int16_t>& ct, int k, const Ellipsoid& ellipsoid, double hu) {
    const Eigen::Affine3d index_from_patient = ct.grid.index_from_patient();
    const Eigen::Vector3d reach = ellipsoid.radii.array() + 2;
    const Eigen::Vector3i first = (index_from_patient * (ellipsoid.centre - reach)).cast<int>().cwiseMax(0);
    const Eigen::Vector3i end =
        (index_from_patient * (ellipsoid.centre + reach)).cast<int>().cwiseMin(ct.grid.size);
    if (k < first.z() || k >= end.z()) return;
    for (int j = first.y(); j < end.y(); ++j) {
        for (int i = first.x(); i < end.x(); ++i) {
            const double outside =
                ellipsoid.distance(ct.grid.origin + ct.grid.steps * Eigen::Vector3d(i, j, k));
            const double share = std::clamp(0.5 - outside / 2, 0.0, 1.0);
            ct(i, j, k) = static_cast<std::int16_t>(ct(i, j, k) + share * (hu - ct(i, j, k)));
        }
    }
}

/// How far a shape reaches from a point along a direction, or 0 if not at all.
double reach_of(const Shape& shape, const Eigen::Vector3d& from, const Eigen::Vector3d& direction) {
    double reach = 0;
    for (const auto& [centre, radii] : shape) {
        const Eigen::Vector3d p = (from - centre).cwiseQuotient(radii);
        const Eigen::Vector3d d = direction.cwiseQuotient(radii);
        const double discriminant = std::pow(p.dot(d), 2) - d.squaredNorm() * (p.squaredNorm() - 1);
        if (discriminant > 0) reach = std::max(reach, (std::sqrt(discriminant) - p.dot(d)) / d.squaredNorm());
    }
    return reach;
}

/// Each slice of the shape must be in full view from the axis of its first ellipsoid.
Structure contoured(int number, const std::string& name, const std::string& type, const Shape& shape) {
    constexpr int points = 120;
    Structure structure;
    structure.number = number;
    structure.name = name;
    structure.type = type;
    const Grid grid = head_grid();
    for (int k = 0; k < grid.size.z(); ++k) {
        Eigen::Vector3d from = shape.front().centre;
        from.z() = grid.origin.z() + k * grid.steps(2, 2);
        if (reach_of(shape, from, Eigen::Vector3d::UnitX()) < 1) continue;
        Outline outline;
        for (int n = 0; n < points; ++n) {
            const double angle = 2 * std::numbers::pi * n / points;
            const Eigen::Vector3d direction(std::cos(angle), std::sin(angle), 0);
            outline.emplace_back((from + reach_of(shape, from, direction) * direction).head<2>());
        }
        structure.planes.push_back({from.z(), {outline}});
    }
    return structure;
}

}  // namespace

double Ellipsoid::distance(const Eigen::Vector3d& point) const {
    const Eigen::Vector3d scaled = (point - centre).cwiseQuotient(radii);
    const double level = scaled.norm();
    return level < 1e-9 ? -radii.minCoeff() : (level - 1) * level / scaled.cwiseQuotient(radii).norm();
}

Ellipsoid demo_target() {
    return {{22, -8, 4}, {16, 20, 15}};
}

Volume<std::int16_t> demo_ct_numbers() {
    Volume<std::int16_t> ct(head_grid(), -1000);
    const std::vector<Tissue> tissues = head_tissues();
    parallel_for(ct.grid.size.z(), [&](int k) {
        for (const Tissue& tissue : tissues) {
            for (const Ellipsoid& ellipsoid : tissue.shape) paint_ellipsoid(ct, k, ellipsoid, tissue.hu);
        }
    });
    return ct;
}

std::vector<Structure> demo_structures() {
    std::vector<Structure> structures{contoured(1, "Target", "PTV", {demo_target()}),
                                      contoured(2, "Brainstem", "ORGAN", demo_brainstem()),
                                      contoured(3, "Left eye", "ORGAN", {demo_eyes()[0]}),
                                      contoured(4, "Right eye", "ORGAN", {demo_eyes()[1]}),
                                      contoured(5, "Body", "EXTERNAL", head_and_neck())};
    assign_slabs(structures);
    return structures;
}

}  // namespace braggtrace
