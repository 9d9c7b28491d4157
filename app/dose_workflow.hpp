#pragma once

#include <functional>
#include <string>
#include <vector>

#include "app/dose_case.hpp"
#include "app/run_record.hpp"
#include "io/output_folder.hpp"

namespace braggtrace {

// The steps of `dose` that follow `load_case`. They print nothing, and only the first needs the engine.

/// Volumes on the case's grid, zero outside the external contour.
struct DoseResult {
    Volume<float> dose;
    /// Empty unless asked for.
    Volume<float> let;
    Volume<float> effective;
    /// One for each field, if asked for.
    std::vector<Volume<float>> beams;
    float highest = 0;  ///< of `dose`, Gy
    std::string backend;
    std::string device;
    double seconds = 0;
};

/// Of `output`, only `per_beam`, `let` and `rbe` count.
DoseResult calculate_dose(const Case& loaded, Engine& engine, const OutputOptions& output);

/// Refuses a grid that the format cannot hold. It is for before the calculation.
void check_output_format(const Case& loaded, const OutputOptions& output);

/// Stages `<stem>.dcm`, or the format's other extension.
void stage_dose(OutputFolder& folder, const std::string& stem, const Volume<float>& dose,
                const DoseHeader& header, const std::string& format);

/// Stages a command's further results, and may add to what goes into run.json.
using MoreOutputs = std::function<void(OutputFolder&, Json&)>;

/// Writes the doses, the LET and run.json, whole or not at all. Returns their names.
std::vector<std::string> write_dose_outputs(const Case& loaded, const DoseResult& result,
                                            const OutputOptions& output, const MoreOutputs& more = {});

/// Lines for people to read.
std::string describe_backend(const DoseResult& result);
std::string describe_outputs(const std::vector<std::string>& names, const std::filesystem::path& directory);

}  // namespace braggtrace
