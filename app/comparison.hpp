#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/run_record.hpp"
#include "app/settings.hpp"
#include "core/analysis/difference.hpp"
#include "core/analysis/gamma.hpp"
#include "core/plan.hpp"
#include "io/rt_dose.hpp"

// What `compare` and `check` share: two doses, brought to the same terms and judged.

namespace braggtrace {

struct Tolerances {
    /// At least one, all with the same threshold.
    std::vector<GammaCriterion> criteria;
    /// The share of the points that has to pass each criterion.
    double pass_percent = 95;
};

/// --gamma, --local, --threshold and --tolerance.
std::vector<Option> tolerance_options();
Tolerances read_tolerances(const Settings& settings);

/// From text such as "3%/2mm" or "2%/2mm local". The rest is taken from `defaults`.
GammaCriterion parse_criterion(std::string_view text, GammaCriterion defaults = {});
/// Such as "3%/2mm global".
std::string describe(const GammaCriterion& criterion);

struct GammaVerdict {
    GammaCriterion criterion;
    GammaResult result;
    bool passed = false;
};

struct Comparison {
    std::vector<GammaVerdict> gammas;
    DoseDifference difference;

    bool passed() const;
    /// A dose in per cent of the reference's maximum.
    double percent(double dose) const { return 100 * dose / difference.reference_maximum; }
};

Comparison compare_doses(const Volume<float>& reference, const Volume<float>& evaluated,
                         const Tolerances& tolerances);

Json comparison_json(const Comparison& comparison);

/// "Gy" or "Gy(RBE)".
std::string dose_unit(DoseType type);

/// What turns a dose of one type into the other, at the clinical RBE.
double type_factor(DoseType from, DoseType to);

/// How many fractions the beams have, of which a dose holds one. Nothing unless they agree on it.
std::optional<int> session_count(std::span<const Beam> beams, const DoseHeader& header);

/// "physical" or "effective" from an option; nothing if it is not set.
std::optional<DoseType> read_dose_type(const Settings& settings, std::string_view name);

}  // namespace braggtrace
