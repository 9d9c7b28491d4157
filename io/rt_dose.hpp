#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <string>

#include "core/volume.hpp"
#include "io/study.hpp"

namespace braggtrace {

class DicomFile;

enum class DoseType { physical, effective };

/// All that an RT Dose says besides its voxels.
struct DoseHeader {
    Study study;
    /// On writing, an empty UID is replaced with a new one.
    std::string frame_of_reference;
    std::string series_uid;
    DoseType type = DoseType::physical;
    /// DoseSummationType: PLAN, FRACTION (one fraction group) and BEAM cover all fractions; those that end in
    /// _SESSION cover one.
    std::string summation = "PLAN";
    /// SOP instance UID of the RT Ion Plan.
    std::string plan_uid;
    /// The fraction groups, for all summations but PLAN, with each one's beams for BEAM and BEAM_SESSION.
    /// Empty if the file names none.
    std::map<int, std::set<int>> group_beams;
    /// DoseComment and SeriesDescription: ASCII, cut to 64 characters.
    std::string comment;

    bool is_one_fraction() const { return summation.ends_with("_SESSION"); }
    /// Of all groups; none unless it is a dose of beams.
    std::set<int> beam_numbers() const;
};

struct RtDose {
    Volume<float> gray;
    DoseHeader header;
};

DoseHeader read_dose_header(const DicomFile& file);
RtDose read_rt_dose(const DicomFile& file);
RtDose read_rt_dose(const std::filesystem::path& path);

/// Only the grid, of an RT Dose or of a MetaImage, NRRD or NIfTI file.
Grid read_dose_grid(const std::filesystem::path& path);

/// In 16 bits. Throws InputError for a grid that RT Dose cannot hold: see `check_rt_dose_grid`.
void write_rt_dose(const std::filesystem::path& path, const Grid& grid, std::span<const float> gray,
                   const DoseHeader& header);

/// Refuses a sheared grid, as that of a tilted CT, and one with more than 65,535 rows or columns.
void check_rt_dose_grid(const Grid& grid);

}  // namespace braggtrace
