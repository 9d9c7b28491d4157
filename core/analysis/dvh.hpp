#pragma once

#include <span>
#include <vector>

#include "core/structures.hpp"
#include "core/volume.hpp"

namespace braggtrace {

/// A cumulative dose-volume histogram. Doses are in the unit of the volume that was sampled.
struct Dvh {
    /// Of the whole structure, cm³.
    double volume = 0;
    /// The part that lies off the dose grid, and counts as having no dose.
    double off_grid_percent = 0;
    double minimum = 0;
    double mean = 0;
    double maximum = 0;
    double bin_width = 1;
    /// Element i is the share of the volume, in per cent, that gets i bin widths or more. The last is zero.
    std::vector<double> cumulative;

    /// V(dose): the share of the volume that gets that much or more, in per cent.
    double percent_at(double dose) const;
    /// D(percent): the least dose in the hottest part of that size.
    double dose_at(double percent) const;
};

/// Points that fill structures evenly, placed once for all the doses on one grid.
class DvhSampler {
  public:
    DvhSampler(std::span<const Structure> structures, const Grid& grid);

    /// One for each structure. The dose is interpolated trilinearly.
    std::vector<Dvh> histograms(const Volume<float>& dose) const;

  private:
    /// Points in a line, in the grid's index coordinates. Each stands for a volume in proportion to `weight`.
    struct Run {
        Eigen::Array3f first;
        int count;
        float weight;
    };
    struct Points {
        double volume = 0;
        Eigen::Array3f step = Eigen::Array3f::Zero();
        std::vector<Run> runs;
    };

    static Points place_points(const Structure& structure, const Grid& grid);
    static Dvh histogram(const Points& points, const Volume<float>& dose, float dose_maximum);

    std::vector<Points> structures_;
};

}  // namespace braggtrace
