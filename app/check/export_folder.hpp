#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "app/dose_options.hpp"
#include "io/dicom_file.hpp"

namespace braggtrace {

/// What belongs together in a folder that a planning system exported.
struct ExportFolder {
    /// The user's options, with the CT, the plan and the structure set filled in.
    CaseOptions options;
    /// The doses that belong to the plan.
    std::vector<DicomFile> doses;
    /// What was left out or assumed, as sentences.
    std::vector<std::string> notes;
};

/// Searches the subfolders too. Whatever `options` or `chosen_doses` name is taken as it is; `plan_choice` is
/// a path or a label. Throws InputError, with a list, if that leaves several plans or CTs.
ExportFolder search_export(const std::filesystem::path& path, CaseOptions options,
                           const std::string& plan_choice,
                           const std::vector<std::filesystem::path>& chosen_doses);

/// Whether this program wrote the file, so that it is no independent reference.
bool is_our_own(const DicomFile& file);

}  // namespace braggtrace
