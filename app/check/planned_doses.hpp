#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/dose_case.hpp"
#include "io/dicom_file.hpp"

namespace braggtrace {

/// The planning system's doses, brought to all fractions and to one type.
struct PlannedDoses {
    /// Of the beams that are calculated.
    std::optional<Volume<float>> total;
    /// One place for each of those beams.
    std::vector<std::optional<Volume<float>>> beams;
    /// That of the total's file, or else of the first beam's.
    DoseType type = DoseType::physical;
    /// Whether braggtrace itself wrote any of them.
    bool is_our_own = false;
    /// What each file was taken for, and what was done to it, as sentences.
    std::vector<std::string> notes;

    /// The total, or else the first beam's dose. Null if there is none.
    const Volume<float>* first() const;
};

/// Where the files hold the same dose in several forms, takes the one that needs the least converting. Throws
/// InputError, with a list, if that leaves a choice.
PlannedDoses read_planned_doses(const std::vector<DicomFile>& files, const Case& loaded);

}  // namespace braggtrace
