#pragma once

#include <string>
#include <vector>

#include "app/dose_case.hpp"
#include "io/output_folder.hpp"

namespace braggtrace {

// The steps of `dose` that follow `load_case`. They print nothing, and only the first needs the engine.

/// Volumes on the case's grid, zero outside the external contour.
struct DoseResult {
    Volume<float> dose;
    /// Empty unless asked for.
    Volume<float> let;
    /// One for each field, if asked for.
    std::vector<Volume<float>> beams;
    float highest = 0;  ///< of `dose`, Gy
    std::string backend;
    std::string device;
    double seconds = 0;
};

/// Of `output`, only `per_beam` and `let` count.
DoseResult calculate_dose(const Case& loaded, Engine& engine, const OutputOptions& output);

/// Refuses a grid that the format cannot hold. It is for before the calculation.
void check_output_format(const Case& loaded, const OutputOptions& output);

/// Stages `<stem>.dcm`, or the format's other extension, and returns that name.
std::string stage_dose(OutputFolder& folder, const std::string& stem, const Volume<float>& dose,
                       const DoseHeader& header, const std::string& format);

/// Writes the doses, the LET and run.json, whole or not at all. Returns their names.
std::vector<std::string> write_dose_outputs(const Case& loaded, const DoseResult& result,
                                            const OutputOptions& output);

/// Gy.
float highest_dose(const Volume<float>& dose);

}  // namespace braggtrace
