#include <array>

#include "app/command.hpp"
#include "app/comparison.hpp"
#include "app/descriptions.hpp"
#include "app/dose_options.hpp"
#include "core/analysis/sampling.hpp"
#include "io/folder.hpp"
#include "io/itk_volume.hpp"
#include "io/output_folder.hpp"
#include "io/plan_reader.hpp"
#include "io/plan_values.hpp"

namespace braggtrace {
namespace {

namespace fs = std::filesystem;

struct ComparedDose : RtDose {
    fs::path path;
};

/// A volume that is not DICOM states nothing: it is for all fractions, and physical unless `dose` named it
/// as effective.
ComparedDose read_compared_dose(const fs::path& path, std::optional<DoseType> stated_type) {
    ComparedDose dose{is_itk_volume(path) ? RtDose{read_itk_volume(path), {}} : read_rt_dose(path), path};
    if (is_itk_volume(path) && path.stem() == "dose_rbe") dose.header.type = DoseType::effective;
    dose.header.type = stated_type.value_or(dose.header.type);
    return dose;
}

/// The plan that the user names, or else the one that the dose refers to, if it lies beside either dose.
std::optional<Plan> plan_of_dose(const Settings& settings, const DoseHeader& header) {
    if (settings.has("rtplan")) return read_plan(settings.path("rtplan"));
    for (const std::string& operand : settings.operands) {
        for (const DicomFile& file : scan_folder(fs::absolute(operand).parent_path()).plans) {
            if (file.root().text(DCM_SOPInstanceUID) == header.plan_uid) return read_plan(file.path());
        }
    }
    return std::nullopt;
}

int fractions_of_dose(const Settings& settings, const ComparedDose& dose) {
    if (const auto stated = settings.integer("fractions", 1, max_fractions)) return *stated;
    const std::optional<Plan> plan = plan_of_dose(settings, dose.header);
    if (const auto planned = plan ? session_count(plan->beams, dose.header) : std::nullopt) return *planned;
    throw InputError(
        "{} holds one fraction and the other dose all of them: give their number with --fractions N, "
        "or the plan with --rtplan FILE",
        dose.path.string());
}

/// Scales the evaluated dose to the reference's terms, and says what was done and what is doubtful.
std::vector<std::string> reconcile(const Settings& settings, const ComparedDose& reference,
                                   ComparedDose& evaluated) {
    const DoseHeader& wanted = reference.header;
    const DoseHeader& given = evaluated.header;
    std::vector<std::string> notes;
    double factor = type_factor(given.type, wanted.type);
    if (given.type != wanted.type) {
        notes.emplace_back(factor > 1 ? "The reference is effective dose: the evaluated physical dose was "
                                        "multiplied by an RBE of 1.1."
                                      : "The reference is physical dose: the evaluated effective dose was "
                                        "divided by an RBE of 1.1.");
    }
    if (given.is_one_fraction() != wanted.is_one_fraction()) {
        const bool multiply = given.is_one_fraction();
        const double fractions = fractions_of_dose(settings, multiply ? evaluated : reference);
        factor *= multiply ? fractions : 1 / fractions;
        notes.push_back(fmt::format(
            "The {} dose holds one fraction of {:g}: the evaluated dose was {} by that number.",
            multiply ? "evaluated" : "reference", fractions, multiply ? "multiplied" : "divided"));
    }
    if (factor != 1) scale(evaluated.gray, factor);

    if (is_itk_volume(reference.path) || is_itk_volume(evaluated.path)) {
        notes.emplace_back(
            "A volume that is not DICOM states no type of dose: see --reference-type and --evaluated-type.");
        return notes;
    }
    if (wanted.frame_of_reference != given.frame_of_reference) {
        notes.emplace_back(
            "The doses have different frames of reference. Their coordinates were taken as they are.");
    }
    if (wanted.beam_numbers() != given.beam_numbers())
        notes.emplace_back("The doses are not for the same beams.");
    return notes;
}

void write_gamma_volume(const fs::path& path, const ComparedDose& reference, const ComparedDose& evaluated,
                        const GammaCriterion& criterion) {
    if (!is_itk_volume(path))
        throw InputError("--gamma-volume {}: the name must end in .mha, .nrrd or .nii", path.string());
    if (fs::exists(path) && (fs::equivalent(path, reference.path) || fs::equivalent(path, evaluated.path))) {
        throw InputError("--gamma-volume {} would replace an input: choose another name", path.string());
    }
    const Volume<float> map = gamma_map(reference.gray, maximum(reference.gray), evaluated.gray, criterion);
    write_whole(path, [&](const fs::path& staged) { write_itk_volume(staged, map.grid, map.values); });
}

void print_comparison(const Comparison& comparison, const Tolerances& tolerances, const std::string& unit) {
    const DoseDifference& difference = comparison.difference;
    fmt::print("{} points above {:g} % of the reference's maximum of {:.4g} {}\n", difference.points,
               tolerances.criteria.front().threshold_percent, difference.reference_maximum, unit);
    for (const auto& [criterion, result, passed] : comparison.gammas) {
        fmt::print("Gamma {}: {:.2f} % pass, {} the tolerance of {:g} %\n", describe(criterion),
                   result.pass_percent(), passed ? "within" : "OUTSIDE", tolerances.pass_percent);
    }
    fmt::print("Mean difference: {:+.4f} {} ({:+.2f} % of the maximum); {:+.2f} % in the high-dose region\n",
               difference.mean, unit, comparison.percent(difference.mean), difference.high_dose_percent);
    fmt::print("Largest difference: {:+.4f} {} ({:+.2f} %) at {} mm\n", difference.largest, unit,
               comparison.percent(difference.largest), point_text(difference.largest_at));
}

int run_compare(const Settings& settings) {
    const Tolerances tolerances = read_tolerances(settings);
    const std::array types{read_dose_type(settings, "reference-type"),
                           read_dose_type(settings, "evaluated-type")};
    const ComparedDose reference = read_compared_dose(settings.operands[0], types[0]);
    ComparedDose evaluated = read_compared_dose(settings.operands[1], types[1]);
    if (maximum(reference.gray) <= 0) {
        throw InputError("{} holds no dose, so there are no points to compare", reference.path.string());
    }
    std::vector<std::string> notes = reconcile(settings, reference, evaluated);
    const Comparison comparison = compare_doses(reference.gray, evaluated.gray, tolerances);
    if (const std::size_t outside = comparison.difference.points_outside; outside > 0) {
        notes.push_back(
            fmt::format("{} points lie off the evaluated grid. They fail gamma unless dose within reach "
                        "matches, and the differences leave them out.",
                        outside));
    }
    if (settings.has("gamma-volume")) {
        write_gamma_volume(settings.path("gamma-volume"), reference, evaluated, tolerances.criteria.front());
    }

    const std::string unit = dose_unit(reference.header.type);
    if (settings.flag("json")) {
        Json json = comparison_json(comparison);
        json.update({{"tolerance_percent", tolerances.pass_percent}, {"unit", unit}, {"notes", notes}});
        fmt::print("{}", json_text(json));
    } else {
        for (const std::string& note : notes) fmt::print("{}\n", note);
        print_comparison(comparison, tolerances, unit);
    }
    return comparison.passed() ? exit_done : exit_outside_tolerance;
}

}  // namespace

Command compare_command() {
    return {
        "compare",
        {"REFERENCE", "EVALUATED"},
        "Compare two doses by gamma and by difference.",
        join_options({tolerance_options(),
                      {{"gamma-volume", "FILE", "write the first criterion's gamma as .mha, .nrrd or .nii"},
                       {"fractions", "N", "their number, if one dose holds one fraction and the other all"},
                       {"rtplan", "FILE", "the plan to take that number from"},
                       {"reference-type", "TYPE", "physical or effective, whatever the file says"},
                       {"evaluated-type", "TYPE", "likewise"},
                       {"json", "", "print JSON"}}}),
        run_compare};
}

}  // namespace braggtrace
