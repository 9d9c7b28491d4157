#include "app/case_beams.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "app/descriptions.hpp"
#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "core/spot_axes.hpp"
#include "io/machine_reader.hpp"
#include "io/text.hpp"

namespace braggtrace {
namespace {

/// Of a beam's protons.
constexpr double negligible_share = 0.005;

std::string beam_place(const Case& loaded, const Beam& beam) {
    return fmt::format("{}, {}", loaded.options.plan.string(), beam.label());
}

/// By exact name, else by name in any letter case, else by number.
std::optional<int> find_beam_number(const Plan& plan, std::string_view wanted) {
    const auto find = [&](const auto& matches) -> std::optional<int> {
        if (std::ranges::count_if(plan.beams, matches) > 1) {
            throw InputError("several beams are called \"{}\"; give --beams their numbers", wanted);
        }
        const auto beam = std::ranges::find_if(plan.beams, matches);
        return beam == plan.beams.end() ? std::nullopt : std::optional(beam->number);
    };
    auto number = find([&](const Beam& beam) { return beam.name == wanted; });
    if (!number) number = find([&](const Beam& beam) { return lower_case(beam.name) == lower_case(wanted); });
    if (!number) number = find([&](const Beam& beam) { return parse_number(wanted) == beam.number; });
    return number;
}

std::set<int> named_beam_numbers(const Plan& plan, const std::vector<std::string>& names) {
    std::set<int> numbers;
    const auto add_all = [&](const std::vector<std::string_view>& parts) {
        const auto exists = [&](std::string_view part) {
            return find_beam_number(plan, trimmed(part)).has_value();
        };
        if (parts.empty() || !std::ranges::all_of(parts, exists)) return false;
        for (const std::string_view part : parts) numbers.insert(*find_beam_number(plan, trimmed(part)));
        return true;
    };
    for (const std::string& name : names) {
        if (add_all({name}) || add_all(split_text(name, ",")) || add_all(split_text(name, " ,"))) continue;
        std::vector<std::string> labels(plan.beams.size());
        std::ranges::transform(plan.beams, labels.begin(), &Beam::label);
        throw InputError("--beams names \"{}\", but the treatment beams are: {}", name,
                         fmt::join(labels, ", "));
    }
    return numbers;
}

void keep_fraction_group(Plan& plan, int number) {
    const auto groups = beams_by_group(plan.beams);
    if (!groups.contains(number)) {
        throw InputError("--fraction-group is {}, but the groups are: {}", number,
                         fmt::join(std::views::keys(groups), ", "));
    }
    for (Beam& beam : plan.beams) {
        std::erase_if(beam.prescriptions,
                      [&](const Prescription& group) { return group.fraction_group != number; });
    }
    std::erase_if(plan.beams, [](const Beam& beam) { return beam.prescriptions.empty(); });
}

/// --fractions is for the groups that lack a number or, if none does, for all.
void make_way_for_user_fractions(Plan& plan) {
    const auto is_complete = [](const Beam& beam) {
        return std::ranges::all_of(beam.prescriptions,
                                   [](const Prescription& group) { return group.fractions.has_value(); });
    };
    if (!std::ranges::all_of(plan.beams, is_complete)) return;
    for (Beam& beam : plan.beams) {
        for (Prescription& group : beam.prescriptions) group.fractions.reset();
    }
}

std::filesystem::path machine_file_for(const CaseOptions& options, const std::string& name) {
    if (options.machines.contains(name)) return options.machines.at(name);
    for (const auto& [bound, file] : options.machines) {
        if (bound.empty() || lower_case(bound) == lower_case(name)) return file;
    }
    throw InputError(
        R"(its TreatmentMachineName "{0}" is bound to no machine file; add --machine "{0}=FILE")", name);
}

PatientPosition position_on_ct(const Beam& beam, const std::string& ct_term, const CaseOptions& options) {
    const std::optional<PatientPosition> scanned = parse_patient_position(ct_term);
    // A phantom or a repeat CT lies on the couch as it lay in the scanner.
    if (options.other_ct && (options.position || scanned))
        return options.position ? *options.position : *scanned;
    if (beam.position && !ct_term.empty() && beam.position != scanned && !options.other_ct) {
        throw InputError(
            "its PatientPosition is {}, but the CT's is {}. Give the planning CT or, if this one is meant, "
            "add --other-ct with --isocentre X,Y,Z or --shift X,Y,Z",
            to_string(*beam.position), ct_term);
    }
    const std::optional<PatientPosition> stated = beam.position ? beam.position : scanned;
    if (stated && options.position && stated != options.position) {
        throw InputError(
            "the files give the PatientPosition {}; --patient-position overrules that only with --other-ct",
            to_string(*stated));
    }
    if (!stated && !options.position) {
        throw InputError(
            "neither the plan nor the CT gives a lying PatientPosition; give it, as in --patient-position "
            "HFS");
    }
    return stated ? *stated : *options.position;
}

void check_beam_path(const AxisSurvey& survey, const Field& field, const CaseOptions& options,
                     bool may_fill_ct) {
    if (survey.in_tissue_too_early.share > negligible_share) {
        throw InputError(
            "its range shifter, block or nozzle, {:g} mm from the isocentre, would lie inside the patient: "
            "there is tissue upstream of it, at {} mm. Check the isocentre, and that distance in the plan "
            "(IsocenterToRangeShifterDistance, IsocenterToBlockTrayDistance) or the machine file",
            last_face(field), point_text(survey.in_tissue_too_early.example));
    }
    if (survey.entering_in_tissue.share > negligible_share && !may_fill_ct) {
        throw InputError(
            "{:.3g} % of it enters the CT's box in tissue (above {} HU), as at {} mm: the image is cropped "
            "where the patient goes on. Give a CT that covers the beam's path or, for a phantom that fills "
            "its box, add --phantom-fills-ct",
            100 * survey.entering_in_tissue.share, tissue_hu, point_text(survey.entering_in_tissue.example));
    }
    if (survey.metal && !options.calibration_covers_metal) {
        throw InputError(
            "a spot crosses metal ({} HU or more) that has no override, at {} mm. Contour it and give it a "
            "material override in the structure set or, if the calibration is valid for it, add "
            "--calibration-covers-metal",
            metal_hu, point_text(*survey.metal));
    }
}

}  // namespace

void choose_beams(Case& loaded) {
    const CaseOptions& options = loaded.options;
    Plan& plan = loaded.plan;
    in_context(options.plan.string(), [&] {
        if (options.fraction_group) {
            if (beams_by_group(plan.beams).size() > 1) loaded.header.summation = "FRACTION";
            keep_fraction_group(plan, *options.fraction_group);
        }
        const std::set<int> numbers = named_beam_numbers(plan, options.beams);
        if (numbers.empty() || numbers.size() == plan.beams.size()) return;
        std::erase_if(plan.beams, [&](const Beam& beam) { return !numbers.contains(beam.number); });
        loaded.header.summation = "BEAM";
    });
    const auto& groups = loaded.header.group_beams = beams_by_group(plan.beams);
    if (groups.size() > 1) {
        loaded.notes.push_back(fmt::format("The dose is the sum of fraction groups {}.",
                                           fmt::join(std::views::keys(groups), ", ")));
    }
    if (options.completion.fractions) make_way_for_user_fractions(plan);
}

std::map<std::string, Machine> bind_machines(Case& loaded) {
    std::map<std::string, Machine> machines;
    for (Beam& beam : loaded.plan.beams) {
        const std::string& name = beam.machine_name;
        if (!machines.contains(name)) {
            loaded.machines[name] =
                in_context(beam_place(loaded, beam), [&] { return machine_file_for(loaded.options, name); });
            machines[name] = read_machine(loaded.machines[name]);
        }
        const std::vector<std::string> assumed = in_context(beam_place(loaded, beam), [&] {
            return complete_beam(beam, machines[name], loaded.options.completion);
        });
        for (const std::string& note : assumed)
            loaded.notes.push_back(fmt::format("In {}, {}.", beam.label(), note));
    }
    return machines;
}

void place_beams(Case& loaded, const std::string& ct_position) {
    const CaseOptions& options = loaded.options;
    const std::optional<Eigen::Vector3d> first = loaded.plan.beams.front().isocentre;
    for (Beam& beam : loaded.plan.beams) {
        const std::optional<PatientPosition> planned = beam.position;
        in_context(beam_place(loaded, beam), [&] {
            beam.position = position_on_ct(beam, ct_position, options);
            if (options.isocentre && first && beam.isocentre && (*first - *beam.isocentre).norm() > 0.01) {
                throw InputError(
                    "its isocentre is not the first beam's, so one --isocentre cannot serve both; use "
                    "--shift");
            }
            if (options.isocentre) beam.isocentre = options.isocentre;
            if (!beam.isocentre) throw InputError("has no IsocenterPosition; give it with --isocentre X,Y,Z");
            if (options.shift) *beam.isocentre += *options.shift;
        });
        if (planned != beam.position) {
            loaded.notes.push_back(fmt::format("In {}, the patient position {} is from {}.", beam.label(),
                                               to_string(*beam.position),
                                               options.position ? "--patient-position" : "the CT"));
        }
        if (options.isocentre || options.shift) {
            loaded.notes.push_back(fmt::format("In {}, the isocentre is moved to {} mm.", beam.label(),
                                               point_text(*beam.isocentre)));
        }
    }
}

void check_beam_paths(Case& loaded, bool is_uniform_phantom) {
    std::vector<AxisSurvey> surveys(loaded.fields.size());
    parallel_for(static_cast<int>(surveys.size()),
                 [&](int i) { surveys[i] = survey_spot_axes(loaded.fields[i], loaded.patient); });
    for (std::size_t i = 0; i < surveys.size(); ++i) {
        const Beam& beam = loaded.plan.beams[i];
        in_context(beam_place(loaded, beam), [&] {
            check_beam_path(surveys[i], loaded.fields[i], loaded.options,
                            is_uniform_phantom || loaded.options.phantom_fills_ct);
        });
        if (surveys[i].stopped_in_shifters > 0) {
            loaded.notes.push_back(
                fmt::format("{:.3g} % of {} stops in its range shifter: check the thickness.",
                            100 * surveys[i].stopped_in_shifters, beam.label()));
        }
        if (surveys[i].missing.share > negligible_share) {
            loaded.notes.push_back(
                fmt::format("{:.3g} % of {} misses the CT.", 100 * surveys[i].missing.share, beam.label()));
        }
    }
}

}  // namespace braggtrace
