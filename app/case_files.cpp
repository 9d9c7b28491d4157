#include "app/case_files.hpp"

#include "io/file_choice.hpp"
#include "io/itk_volume.hpp"

namespace braggtrace {
namespace {

bool looks_for_structures(const CaseOptions& options) {
    return !options.ignore_structures && options.structures.empty();
}

std::filesystem::path folder_holding(const std::filesystem::path& path) {
    if (std::filesystem::is_directory(path)) return path;
    return path.has_parent_path() ? path.parent_path() : ".";
}

/// A plan need not state its frame of reference. Then its study or its structure set has to vouch for the CT.
bool is_planning_ct(const CtSeries& series, const DicomFile& plan_file, const Plan& plan,
                    const std::optional<DicomFile>& structure_set) {
    if (!plan.frame_of_reference_uid.empty()) return plan.frame_of_reference_uid == series.frame_of_reference;
    const std::string study = plan_file.root().text(DCM_StudyInstanceUID);
    return (!study.empty() && study == series.files.front().root().text(DCM_StudyInstanceUID)) ||
           (structure_set && structure_set->root().text(DCM_SOPInstanceUID) == plan.structure_set_uid);
}

void check_given_structure_set(const DicomFile& file, const std::string& ct_frame, const Plan& plan,
                               const CaseOptions& options) {
    if (file.root().text(DCM_Modality) != "RTSTRUCT") {
        throw InputError("{}: is no RT Structure Set; give one with --structures, or \"none\"",
                         file.path().string());
    }
    const std::string frame = frame_of_reference_of(file);
    const bool belongs_elsewhere =
        ct_frame.empty() ? options.other_ct && frame == plan.frame_of_reference_uid : frame != ct_frame;
    if (belongs_elsewhere) {
        throw InputError(
            "{}: is in another frame of reference (FrameOfReferenceUID) than the CT; give a structure set "
            "drawn on this CT, or --structures none",
            file.path().string());
    }
}

}  // namespace

Folder scan_ct_folder(const CaseOptions& options) {
    if (!is_itk_volume(options.ct)) return scan_folder(options.ct);
    std::error_code ignored;
    return looks_for_structures(options) && std::filesystem::exists(options.ct, ignored)
               ? scan_folder(folder_holding(options.ct))
               : Folder();
}

Folder scan_plan_folder(const CaseOptions& options) {
    if (!looks_for_structures(options)) return {};
    const std::filesystem::path folder = folder_holding(options.plan);
    const bool is_scanned = is_itk_volume(options.ct) || std::filesystem::is_directory(options.ct);
    std::error_code ignored;
    return is_scanned && std::filesystem::equivalent(folder, folder_holding(options.ct), ignored)
               ? Folder()
               : scan_folder(folder);
}

CaseFiles choose_case_files(const CaseOptions& options, const DicomFile& plan_file, const Plan& plan,
                            const CaseFolders& folders) {
    CaseFiles files;
    const auto look_for_structures = [&](const std::string& frame) {
        if (!looks_for_structures(options) || frame.empty()) return;
        const DicomFile* found =
            choose_structure_set({&folders.ct, &folders.plan}, frame, plan.structure_set_uid);
        if (found != nullptr) files.structure_set = *found;
    };
    if (!options.structures.empty()) files.structure_set = DicomFile::load(options.structures);

    // A volume file states no frame of reference, so it is taken to be in the plan's.
    std::string ct_frame = options.other_ct ? "" : plan.frame_of_reference_uid;
    look_for_structures(ct_frame);
    if (!is_itk_volume(options.ct)) {
        const std::string drawn_on = files.structure_set ? referenced_series_of(*files.structure_set) : "";
        files.series = &choose_series(folders.ct, {options.ct_series, drawn_on, ct_frame});
        ct_frame = files.series->frame_of_reference;
        // Only a set in the CT's own frame applies to another CT, never one in the plan's.
        if (ct_frame != plan.frame_of_reference_uid) look_for_structures(ct_frame);
        if (!options.other_ct && !is_planning_ct(*files.series, plan_file, plan, files.structure_set)) {
            throw InputError(
                "{}: its frame of reference (FrameOfReferenceUID) is not that of the CT in {}. Give the "
                "planning CT or, for a repeat CT or a phantom, add --other-ct with --isocentre X,Y,Z or "
                "--shift X,Y,Z",
                options.plan.string(), options.ct.string());
        }
    }
    if (!options.structures.empty()) check_given_structure_set(*files.structure_set, ct_frame, plan, options);
    return files;
}

}  // namespace braggtrace
