#pragma once

#include <map>
#include <optional>
#include <string>

#include "app/settings.hpp"
#include "core/analysis/rbe.hpp"

// --rbe: the effective dose that is written beside the physical one.

namespace braggtrace {

struct Case;

struct RbeOptions {
    RbeModel model = RbeModel::constant;
    /// For photons, Gy: wherever no structure has its own. The default is that of late-reacting tissue.
    double alpha_beta = 2;
    std::map<std::string, double> structure_alpha_beta;

    bool needs_let() const { return model != RbeModel::constant; }
    /// "1.1", "mcnamara" or "wedenberg".
    std::string model_name() const;
    /// The model and its α/β in one line of ASCII.
    std::string summary() const;
};

/// Nothing without --rbe.
std::optional<RbeOptions> read_rbe_options(const Settings& settings);

/// Where structures with their own α/β overlap, the smaller wins. Throws InputError for a structure that is
/// not there, and if the beams do not share their fractions.
Volume<float> weigh_dose(const Case& loaded, const RbeOptions& options, const Volume<float>& dose,
                         const Volume<float>& let);

}  // namespace braggtrace
