#include "app/dose_case.hpp"

#include <algorithm>
#include <exception>
#include <set>

#include "app/case_beams.hpp"
#include "app/case_files.hpp"
#include "app/stopwatch.hpp"
#include "core/dose_grid.hpp"
#include "core/parallel.hpp"
#include "io/calibration_reader.hpp"
#include "io/ct.hpp"
#include "io/dicom_setup.hpp"
#include "io/plan_reader.hpp"

namespace braggtrace {
namespace {

/// Runs the steps side by side. If several fail, the first in the list is reported, whichever was quicker.
void run_side_by_side(const std::vector<std::function<void()>>& steps) {
    std::vector<std::exception_ptr> failures(steps.size());
    parallel_for(static_cast<int>(steps.size()), [&](int i) {
        try {
            steps[i]();
        } catch (...) {
            failures[i] = std::current_exception();
        }
    });
    for (const std::exception_ptr& failure : failures) {
        if (failure) std::rethrow_exception(failure);
    }
}

/// A bolus belongs to the beams that name it, but one calculation has one patient.
void settle_boluses(Case& loaded, const std::set<int>& plan_boluses) {
    const std::vector<int>& used = loaded.plan.beams.front().bolus_rois;
    for (const Beam& beam : loaded.plan.beams) {
        if (!std::ranges::is_permutation(beam.bolus_rois, used)) {
            throw InputError(
                "{}, {}: has not the same bolus as the first beam; calculate them apart, with --beams",
                loaded.options.plan.string(), beam.label());
        }
    }
    for (const int roi : used) {
        const auto bolus = std::ranges::find(loaded.structures, roi, &Structure::number);
        if (bolus == loaded.structures.end() || !bolus->material || loaded.options.other_ct) {
            throw InputError(
                "{}, {}: its bolus (ROI {}) needs a contour and a material override in the plan's own "
                "structure set; give that with --structures",
                loaded.options.plan.string(), loaded.plan.beams.front().label(), roi);
        }
        bolus->type = "BOLUS";
    }
    for (const Structure& structure : loaded.structures) {
        if (structure.type != "BOLUS" || plan_boluses.contains(structure.number)) continue;
        loaded.notes.push_back(
            fmt::format("No beam names the bolus \"{}\", so it counts for all.", structure.name));
    }
    if (loaded.options.other_ct) return;
    std::erase_if(loaded.structures, [&](const Structure& structure) {
        return plan_boluses.contains(structure.number) && std::ranges::count(used, structure.number) == 0;
    });
}

bool has_one_value(const Buffer<std::int16_t>& values) {
    return std::equal(values.begin() + 1, values.end(), values.begin());
}

Grid choose_dose_grid(const CaseOptions& options, const Grid& ct) {
    if (!options.grid_file.empty()) return read_dose_grid(options.grid_file);
    if (options.grid_of_ct) return ct;
    return covering_grid(ct, options.grid_spacing);
}

void note_structure_use(Case& loaded) {
    if (!loaded.structures_path.empty()) {
        if (std::ranges::any_of(loaded.structures, &Structure::is_external)) return;
        loaded.notes.emplace_back(
            "No structure has the type EXTERNAL, so all that the CT shows around the patient counts.");
    } else if (loaded.options.ignore_structures) {
        loaded.notes.emplace_back("No structure set is used (--structures none): the CT is used as it is.");
    } else if (loaded.options.other_ct) {
        loaded.notes.emplace_back(
            "The plan's structure set does not apply to another CT, and no structure set of this "
            "CT's own was found: the CT is used as it is.");
    } else {
        loaded.notes.emplace_back(
            "No structure set in the CT's frame of reference was found beside the CT or the "
            "plan: the CT is used as it is.");
    }
}

void list_case_inputs(Case& loaded, const Ct& ct) {
    const CaseOptions& options = loaded.options;
    loaded.inputs = ct.files;
    loaded.inputs.insert(loaded.inputs.end(),
                         {options.plan, options.calibration, options.grid_file, loaded.structures_path});
    for (const auto& [name, file] : loaded.machines) loaded.inputs.push_back(file);
    std::erase_if(loaded.inputs,
                  [](const std::filesystem::path& path) { return path.empty() || path == "generic"; });
}

/// The dose joins the plan's study, unless it is for another CT's.
void identify_dose(Case& loaded, const DicomFile& plan_file, const Ct& ct) {
    DoseHeader& header = loaded.header;
    header.study = read_study(plan_file.root());
    if ((loaded.options.other_ct || header.study.uid.empty()) && !ct.study.uid.empty())
        header.study = ct.study;
    header.frame_of_reference = ct.frame_of_reference;
    if (header.frame_of_reference.empty()) {
        header.frame_of_reference = loaded.options.other_ct ? new_uid() : loaded.plan.frame_of_reference_uid;
    }
    header.series_uid = new_uid();
    header.plan_uid = loaded.plan.instance_uid;
}

void set_up_patient(Case& loaded, Volume<std::int16_t> hu, const CalibrationFile& calibration) {
    PreparedPatient prepared = prepare_patient(std::move(hu), calibration.curve, loaded.structures);
    loaded.patient = std::move(prepared.patient);
    loaded.externals = std::move(prepared.externals);
    loaded.overrides = std::move(prepared.overrides);
    if (!calibration.note.empty()) loaded.notes.push_back(calibration.note);
    loaded.notes.insert(loaded.notes.end(), prepared.notes.begin(), prepared.notes.end());
}

}  // namespace

DoseHeader Case::beam_header(std::size_t index) const {
    DoseHeader result = header;
    result.summation = "BEAM";
    result.group_beams = beams_by_group({&plan.beams.at(index), 1});
    return result;
}

Case load_case(const CaseOptions& options, StructureChoice structures) {
    if (options.ct.empty() || options.plan.empty())
        throw InputError("give the CT with --ct-dir and the plan with --rtplan");
    const Stopwatch stopwatch;
    set_up_dcmtk();
    Case loaded;
    loaded.options = options;

    std::optional<DicomFile> plan_file;
    std::set<int> plan_boluses;
    std::map<std::string, Machine> machines;
    CalibrationFile calibration;
    CaseFolders folders;
    const auto read_beams = [&] {
        plan_file = DicomFile::load(options.plan);
        loaded.plan = read_plan(*plan_file);
        for (const Beam& beam : loaded.plan.beams)
            plan_boluses.insert(beam.bolus_rois.begin(), beam.bolus_rois.end());
        choose_beams(loaded);
        machines = bind_machines(loaded);
        calibration = read_calibration(options.calibration);
        folders.plan = scan_plan_folder(options);
    };
    run_side_by_side({read_beams, [&] { folders.ct = scan_ct_folder(options); }});

    const CaseFiles files = choose_case_files(options, *plan_file, loaded.plan, folders);
    Ct ct;
    const auto read_structures = [&] {
        if (!files.structure_set) return;
        loaded.structures_path = files.structure_set->path();
        StructureSet set = read_structure_set(*files.structure_set, structures);
        loaded.structures = std::move(set.structures);
        loaded.notes.insert(loaded.notes.end(), set.notes.begin(), set.notes.end());
    };
    run_side_by_side({read_structures,
                      [&] { ct = files.series != nullptr ? read_ct(*files.series) : read_ct(options.ct); }});
    loaded.notes.insert(loaded.notes.end(), ct.notes.begin(), ct.notes.end());
    note_structure_use(loaded);
    list_case_inputs(loaded, ct);
    identify_dose(loaded, *plan_file, ct);
    loaded.ct_grid = ct.hu.grid;
    loaded.grid = choose_dose_grid(options, ct.hu.grid);

    place_beams(loaded, ct.position);
    settle_boluses(loaded, plan_boluses);
    for (const Beam& beam : loaded.plan.beams)
        loaded.fields.push_back(make_field(beam, machines.at(beam.machine_name)));

    const bool is_uniform_phantom = has_one_value(ct.hu.values);
    set_up_patient(loaded, std::move(ct.hu), calibration);
    check_beam_paths(loaded, is_uniform_phantom);
    loaded.load_seconds = stopwatch.seconds();
    return loaded;
}

}  // namespace braggtrace
