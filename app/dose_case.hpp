#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "app/dose_options.hpp"
#include "core/patient_setup.hpp"
#include "io/rt_dose.hpp"
#include "io/structure_set.hpp"
#include "kernels/engine.hpp"

namespace braggtrace {

/// Everything that a dose needs, read and validated.
struct Case {
    CaseOptions options;
    /// Holds the chosen beams only, each complete and with the isocentre that is used.
    Plan plan;
    /// One for each beam of `plan`.
    std::vector<Field> fields;
    Patient patient;
    /// The patient's is larger where a couch reaches beyond the CT.
    Grid ct_grid;
    Grid grid;
    /// For the RT Dose of all of `fields`.
    DoseHeader header;

    /// Empty if no structure set is used.
    std::filesystem::path structures_path;
    std::vector<Structure> structures;
    std::vector<std::string> externals;
    std::vector<AppliedOverride> overrides;

    /// The file that served each TreatmentMachineName.
    std::map<std::string, std::filesystem::path> machines;
    /// Every file that was read.
    std::vector<std::filesystem::path> inputs;
    /// What was assumed, as sentences for the user.
    std::vector<std::string> notes;
    double load_seconds = 0;

    DoseJob job() const { return {&patient, fields, grid}; }
    /// For the RT Dose of `fields[index]` alone.
    DoseHeader beam_header(std::size_t index) const;
};

/// Throws InputError for whatever would make the dose wrong. Prints nothing; several may run at once.
Case load_case(const CaseOptions& options,
               StructureChoice structures = StructureChoice::those_that_change_the_dose);

}  // namespace braggtrace
