#include "app/check/export_folder.hpp"

#include <dcmtk/dcmdata/dcuid.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "io/file_choice.hpp"
#include "io/output_folder.hpp"
#include "io/plan_reader.hpp"
#include "io/rt_dose.hpp"

namespace braggtrace {
namespace {

namespace fs = std::filesystem;

std::string instance_uid(const DicomFile& file) {
    return file.root().text(DCM_SOPInstanceUID);
}

bool lie_together(const fs::path& a, const fs::path& b) {
    return fs::equivalent(fs::absolute(a).parent_path(), fs::absolute(b).parent_path());
}

bool same_content(const fs::path& a, const fs::path& b) {
    if (fs::file_size(a) != fs::file_size(b)) return false;
    std::ifstream first(a, std::ios::binary);
    std::ifstream second(b, std::ios::binary);
    using Bytes = std::istreambuf_iterator<char>;
    return fs::equivalent(a, b) || std::equal(Bytes(first), Bytes(), Bytes(second));
}

void drop_copies(std::vector<DicomFile>& files) {
    std::vector<DicomFile> distinct;
    for (const DicomFile& file : files) {
        const auto is_copy = [&](const DicomFile& known) { return same_content(known.path(), file.path()); };
        if (std::ranges::none_of(distinct, is_copy)) distinct.push_back(file);
    }
    files = std::move(distinct);
}

fs::path choose_plan(const Folder& folder, const fs::path& named, const std::string& choice) {
    if (fs::is_regular_file(named)) return named;
    if (fs::is_regular_file(folder.path / choice)) return folder.path / choice;
    std::vector<DicomFile> plans = folder.plans;
    if (plans.empty()) {
        throw InputError(
            "{}: no RT Ion Plan found here or in the subfolders; export the plan with the CT, or give "
            "--rtplan FILE",
            folder.path.string());
    }
    std::string list;
    for (const DicomFile& plan : plans) {
        list += fmt::format("\n  {}  \"{}\"", plan.path().string(), plan.root().text(DCM_RTPlanLabel));
    }
    std::erase_if(plans, [&](const DicomFile& plan) {
        return !choice.empty() && choice != plan.root().text(DCM_RTPlanLabel) &&
               choice != plan.path().filename();
    });
    if (plans.size() == 1) return plans.front().path();
    throw InputError(
        "{}: {}; choose one by file or label with --rtplan:{}", folder.path.string(),
        plans.empty() ? fmt::format("no plan is called \"{}\"", choice) : "it holds several plans", list);
}

/// A damaged plan or dose may be the very one that should be checked.
void refuse_damaged(const Folder& folder) {
    for (const DicomFile& file : folder.damaged) {
        const std::string sop_class = file.sop_class_uid();
        if (sop_class == UID_RTDoseStorage || sop_class == UID_RTIonPlanStorage)
            throw InputError("{}", file.problem());
    }
}

/// For a plan that states none: that of the structure set that it names, or else the one of its study's CT.
std::string implied_frame_of_reference(const Folder& folder, const Plan& plan, const fs::path& plan_path) {
    for (const DicomFile& set : folder.structure_sets) {
        if (instance_uid(set) == plan.structure_set_uid) return frame_of_reference_of(set);
    }
    const auto study_of = [](const DicomFile& file) { return file.root().text(DCM_StudyInstanceUID); };
    const std::string study = study_of(DicomFile::load(plan_path));
    std::set<std::string> frames;
    for (const CtSeries& series : folder.ct_series) {
        if (study_of(series.files.front()) == study) frames.insert(series.frame_of_reference);
    }
    return frames.size() == 1 ? *frames.begin() : "";
}

/// Sets the CT and the structure set.
void choose_anatomy(Folder& folder, const Plan& plan, CaseOptions& options) {
    SeriesWish wish{options.ct_series, "", plan.frame_of_reference_uid};
    if (options.structures.empty() && !options.ignore_structures && !options.other_ct) {
        prefer(folder.structure_sets,
               [&](const DicomFile& file) { return instance_uid(file) == plan.structure_set_uid; });
        prefer(folder.structure_sets, [&](const DicomFile& file) {
            return frame_of_reference_of(file) == plan.frame_of_reference_uid &&
                   lie_together(file.path(), options.plan);
        });
        if (const DicomFile* set =
                choose_structure_set({&folder}, plan.frame_of_reference_uid, plan.structure_set_uid)) {
            options.structures = set->path();
            wish.referenced_uid = referenced_series_of(*set);
        }
    }
    if (!options.ct.empty()) return;
    if (folder.ct_series.empty()) {
        throw InputError(
            "{}: no CT found here or in the subfolders; export it with the plan, or give --ct-dir DIR",
            folder.path.string());
    }
    const CtSeries& series = choose_series(folder, wish);
    options.ct = series.files.front().path().parent_path();
    options.ct_series = series.uid;
    for (const DicomFile& slice : series.files) {
        if (slice.path().parent_path() == options.ct) continue;
        throw InputError(
            "the CT series lies in both {} and {}; put it into one folder, or choose one with --ct-dir DIR",
            options.ct.string(), slice.path().parent_path().string());
    }
}

/// Why a dose is not one of the plan's; empty if it is. Anonymisation often breaks the reference to the plan,
/// so a dose that refers to no plan here is taken, if there is no other plan that it could belong to.
std::string why_not_of_plan(const DicomFile& dose, const Folder& folder, const Plan& plan,
                            const fs::path& plan_path) {
    const DoseHeader header = read_dose_header(dose);
    if (is_our_own(dose) && is_result_name(dose.path().filename()) &&
        fs::exists(dose.path().parent_path() / "run.json"))
        return "it is a result of braggtrace";
    if (dose.root().text(DCM_DoseType) == "ERROR") return "it is an uncertainty or a difference";
    if (!dose.root().has(DCM_PixelData)) return "it holds no voxels";
    if (header.frame_of_reference != plan.frame_of_reference_uid) return "it has another frame of reference";

    std::vector<DicomFile> owners = folder.plans;
    std::erase_if(owners, [&](const DicomFile& other) { return same_content(other.path(), plan_path); });
    owners.push_back(DicomFile::load(plan_path));
    prefer(owners, [&](const DicomFile& owner) { return instance_uid(owner) == header.plan_uid; });
    prefer(owners,
           [&](const DicomFile& owner) { return frame_of_reference_of(owner) == header.frame_of_reference; });
    prefer(owners, [&](const DicomFile& owner) { return lie_together(owner.path(), dose.path()); });
    if (owners.back().path() != plan_path) return "it belongs to another plan";
    return owners.size() > 1 ? "it could belong to several plans; name it with --dose FILE to use it" : "";
}

}  // namespace

bool is_our_own(const DicomFile& file) {
    return file.root().text(DCM_Manufacturer) == "braggtrace";
}

ExportFolder search_export(const fs::path& path, CaseOptions options, const std::string& plan_choice,
                           const std::vector<fs::path>& chosen_doses) {
    Folder folder = scan_folder(path, Subfolders::include);
    if (plan_choice.empty() || chosen_doses.empty()) refuse_damaged(folder);
    prefer(folder.plans, [](const DicomFile& file) { return file.sop_class_uid() == UID_RTIonPlanStorage; });
    drop_copies(folder.plans);
    options.plan = choose_plan(folder, options.plan, plan_choice);
    Plan plan = read_plan(options.plan);
    if (plan.frame_of_reference_uid.empty())
        plan.frame_of_reference_uid = implied_frame_of_reference(folder, plan, options.plan);
    choose_anatomy(folder, plan, options);

    ExportFolder found{std::move(options), {}, {}};
    for (const fs::path& dose : chosen_doses) found.doses.push_back(DicomFile::load(dose));
    if (!chosen_doses.empty()) return found;
    for (const DicomFile& dose : folder.doses) {
        if (const std::string why = why_not_of_plan(dose, folder, plan, found.options.plan); !why.empty()) {
            found.notes.push_back(fmt::format("{}: not used, as {}.", dose.path().string(), why));
        } else {
            found.doses.push_back(dose);
        }
    }
    const auto refers_to_plan = [&](const DicomFile& dose) {
        return read_dose_header(dose).plan_uid == plan.instance_uid;
    };
    if (std::ranges::any_of(found.doses, refers_to_plan)) {
        for (const DicomFile& dose : found.doses) {
            if (!refers_to_plan(dose))
                found.notes.push_back(dose.path().string() + ": not used, as it refers to another plan.");
        }
        prefer(found.doses, refers_to_plan);
    }
    drop_copies(found.doses);
    return found;
}

}  // namespace braggtrace
