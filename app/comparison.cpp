#include "app/comparison.hpp"

#include <algorithm>
#include <set>

#include "core/analysis/rbe.hpp"
#include "core/errors.hpp"
#include "io/text.hpp"

namespace braggtrace {
namespace {

/// Takes a word out of the text, and says whether it was there.
bool take_word(std::string& text, std::string_view word) {
    const std::size_t place = text.find(word);
    if (place != std::string::npos) text.erase(place, word.size());
    return place != std::string::npos;
}

/// A comma after a unit parts two criteria; one after a digit is a decimal comma.
std::vector<std::string> split_criteria(const std::string& list) {
    std::vector<std::string> parts(1);
    for (const char letter : list) {
        const std::string so_far = lower_case(parts.back());
        const bool complete = so_far.find('%') != std::string::npos && so_far.find("mm") != std::string::npos;
        if (letter == ',' && complete) {
            parts.emplace_back();
        } else {
            parts.back() += letter;
        }
    }
    return parts;
}

}  // namespace

std::vector<Option> tolerance_options() {
    return {{"gamma", "CRITERION...", "such as 3%/2mm (the default) or \"2%/2mm local\""},
            {"local", "", "take the dose criterion of each point's own dose, not of the maximum"},
            {"threshold", "PERCENT", "count the reference's voxels above this share of its maximum (10)"},
            {"tolerance", "PERCENT", "the share of the points that must pass each criterion (95)"}};
}

Tolerances read_tolerances(const Settings& settings) {
    GammaCriterion defaults;
    defaults.local = settings.flag("local");
    defaults.threshold_percent = settings.percent("threshold", 1, 99).value_or(defaults.threshold_percent);
    Tolerances tolerances;
    tolerances.pass_percent = settings.percent("tolerance", 1, 100).value_or(tolerances.pass_percent);
    for (const std::string& list : settings.texts("gamma")) {
        for (const std::string& text : split_criteria(list)) {
            tolerances.criteria.push_back(parse_criterion(text, defaults));
        }
    }
    if (tolerances.criteria.empty()) tolerances.criteria.push_back(defaults);
    return tolerances;
}

GammaCriterion parse_criterion(std::string_view text, GammaCriterion defaults) {
    std::string rest = lower_case(text);
    std::erase(rest, ' ');
    if (take_word(rest, "local")) defaults.local = true;
    if (take_word(rest, "global")) defaults.local = false;
    rest.erase(rest.find_last_not_of(":/") + 1);

    const std::size_t slash = std::min(rest.find('/'), rest.size());
    std::string dose = rest.substr(0, slash);
    std::string distance = rest.substr(std::min(slash + 1, rest.size()));
    if (dose.ends_with("mm") || distance.ends_with('%')) std::swap(dose, distance);
    take_word(dose, "%");
    take_word(distance, "mm");
    defaults.dose_percent = parse_number(dose).value_or(0);
    defaults.distance = parse_number(distance).value_or(0);
    if (defaults.dose_percent < 0.01 || defaults.dose_percent > 100 || defaults.distance < 0.01 ||
        defaults.distance > 20) {
        throw InputError("--gamma \"{}\": write a criterion as 3%/2mm, with 0.01 to 100 % and 0.01 to 20 mm",
                         text);
    }
    return defaults;
}

std::string describe(const GammaCriterion& criterion) {
    return fmt::format("{:g}%/{:g}mm {}", criterion.dose_percent, criterion.distance,
                       criterion.local ? "local" : "global");
}

bool Comparison::passed() const {
    return std::ranges::all_of(gammas, &GammaVerdict::passed);
}

Comparison compare_doses(const Volume<float>& reference, const Volume<float>& evaluated,
                         const Tolerances& tolerances) {
    Comparison comparison;
    for (const GammaCriterion& criterion : tolerances.criteria) {
        GammaResult result = gamma_test(reference, evaluated, criterion);
        const bool passed = result.points > 0 && result.pass_percent() >= tolerances.pass_percent;
        comparison.gammas.push_back({criterion, std::move(result), passed});
    }
    comparison.difference =
        dose_difference(reference, evaluated, tolerances.criteria.front().threshold_percent);
    return comparison;
}

Json comparison_json(const Comparison& comparison) {
    Json gammas;
    for (const auto& [criterion, result, passed] : comparison.gammas) {
        gammas.push_back({{"dose_percent", criterion.dose_percent},
                          {"distance_mm", criterion.distance},
                          {"local", criterion.local},
                          {"pass_percent", result.pass_percent()},
                          {"points", result.points},
                          {"points_failed", result.failed.size()},
                          {"passed", passed}});
    }
    const DoseDifference& difference = comparison.difference;
    return {{"gamma_pass_percent", comparison.gammas.front().result.pass_percent()},
            {"passed", comparison.passed()},
            {"gamma", gammas},
            {"threshold_percent", comparison.gammas.front().criterion.threshold_percent},
            {"points", difference.points},
            {"points_off_grid", difference.points_outside},
            {"reference_maximum", difference.reference_maximum},
            {"mean_difference", difference.mean},
            {"mean_absolute_difference", difference.mean_absolute},
            {"largest_difference", difference.largest},
            {"largest_difference_at_mm", vector_json(difference.largest_at)},
            {"high_dose_difference_percent", difference.high_dose_percent}};
}

std::string dose_unit(DoseType type) {
    return type == DoseType::effective ? "Gy(RBE)" : "Gy";
}

double type_factor(DoseType from, DoseType to) {
    if (from == to) return 1;
    return to == DoseType::effective ? clinical_rbe : 1 / clinical_rbe;
}

std::optional<int> session_count(std::span<const Beam> beams, const DoseHeader& header) {
    std::set<std::optional<int>> in_group;
    std::set<std::optional<int>> in_any;
    for (const Beam& beam : beams) {
        for (const Prescription& group : beam.prescriptions) {
            in_any.insert(group.fractions);
            if (header.group_beams.contains(group.fraction_group)) in_group.insert(group.fractions);
        }
    }
    const auto& counts = in_group.empty() ? in_any : in_group;
    return counts.size() == 1 ? *counts.begin() : std::nullopt;
}

std::optional<DoseType> read_dose_type(const Settings& settings, std::string_view name) {
    if (!settings.has(name)) return std::nullopt;
    return settings.choice(name, {"physical", "effective"}) == "physical" ? DoseType::physical
                                                                          : DoseType::effective;
}

}  // namespace braggtrace
