#pragma once

#include <optional>

#include "app/dose_options.hpp"
#include "io/folder.hpp"

namespace braggtrace {

/// The folders that may hold a case's CT and structure set. Those that need no scan stay empty.
struct CaseFolders {
    Folder ct;
    Folder plan;
};

Folder scan_ct_folder(const CaseOptions& options);
Folder scan_plan_folder(const CaseOptions& options);

struct CaseFiles {
    /// Null for a MetaImage, NRRD or NIfTI file.
    const CtSeries* series = nullptr;
    std::optional<DicomFile> structure_set;
};

/// Picks the CT series and the structure set. Refuses any that do not belong to the plan or to each other.
CaseFiles choose_case_files(const CaseOptions& options, const DicomFile& plan_file, const Plan& plan,
                            const CaseFolders& folders);

}  // namespace braggtrace
