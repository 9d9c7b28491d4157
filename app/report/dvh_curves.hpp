#pragma once

#include <span>
#include <string>
#include <vector>

#include "app/report/chart.hpp"
#include "core/analysis/dvh.hpp"

namespace braggtrace {

/// Histograms as volume in per cent at every multiple of one dose step.
class DvhCurves {
  public:
    /// The step suits doses up to about `dose_maximum`.
    DvhCurves(std::span<const Structure> structures, double dose_maximum, std::string unit);

    void add(const std::string& name, std::span<const Dvh> dvhs, Stroke stroke);
    /// Widens a band so that it takes in these histograms.
    void add_to_band(std::span<const Dvh> dvhs);

    /// Charts of a few structures each. Those with next to no dose are left out.
    Html figures() const;
    /// One row for each dose, and one column for each curve.
    std::string csv() const;

  private:
    struct Series {
        std::string name;
        Stroke stroke;
        /// For each structure. They are zero beyond their end.
        std::vector<std::vector<double>> percents;
    };

    std::vector<double> sampled(const Dvh& dvh) const;
    std::vector<const Series*> all_series() const;
    std::size_t length(std::size_t structure) const;
    Html figure(std::span<const std::size_t> shown) const;

    std::span<const Structure> structures_;
    double step_;
    std::string unit_;
    std::vector<Series> lines_;
    Series lowest_{"lowest of the scenarios", Stroke::band, {}};
    Series highest_{"highest of the scenarios", Stroke::band, {}};
};

}  // namespace braggtrace
