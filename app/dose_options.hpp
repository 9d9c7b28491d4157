#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "app/effective_dose.hpp"
#include "app/settings.hpp"
#include "core/dose_grid.hpp"
#include "io/beam_checks.hpp"

namespace braggtrace {

/// What to calculate. A path that is the bare word "generic" names the embedded machine or calibration.
struct CaseOptions {
    std::filesystem::path ct;
    std::string ct_series;
    std::filesystem::path plan;
    /// Empty: look beside the CT and the plan, unless `ignore_structures`.
    std::filesystem::path structures;
    bool ignore_structures = false;
    /// By TreatmentMachineName. The file under the empty name, which is then alone, serves every name.
    std::map<std::string, std::filesystem::path> machines;
    std::filesystem::path calibration;
    /// Names or numbers; empty for all beams.
    std::vector<std::string> beams;
    std::optional<int> fraction_group;
    BeamCompletion completion;

    /// The grid is that of the dose in `grid_file`, else the CT's if `grid_of_ct`, else has `grid_spacing`.
    std::filesystem::path grid_file;
    bool grid_of_ct = false;
    double grid_spacing = default_dose_spacing;

    /// The CT is not the one that the plan was made on.
    bool other_ct = false;
    std::optional<Eigen::Vector3d> isocentre;
    std::optional<Eigen::Vector3d> shift;
    std::optional<PatientPosition> position;
    bool phantom_fills_ct = false;
    bool calibration_covers_metal = false;
};

enum class Backend { automatic, cuda, cpu };

struct EngineOptions {
    Backend backend = Backend::automatic;
    int gpu_id = 0;
};

struct OutputOptions {
    std::filesystem::path directory;
    std::string format = "dicom";  ///< or "mha", "nrrd", "nifti"
    bool per_beam = false;
    bool let = false;
    std::optional<RbeOptions> rbe;
};

// Each group of options, and the function that reads it. A subcommand joins the groups that it needs.

/// --ct-dir, --rtplan and --grid, which `check` finds for itself.
std::vector<Option> input_options();
/// --machine, --calibration, --structures, --beams and the other options that describe a case.
std::vector<Option> case_options();
/// Requires --machine and --calibration. `load_case` asks for the CT and the plan.
CaseOptions read_case_options(const Settings& settings);

/// --backend and --gpu-id.
std::vector<Option> engine_options();
EngineOptions read_engine_options(const Settings& settings);

inline constexpr Option output_directory_option{"output-directory", "DIR", "the folder for the results"};
/// -o, --format, --per-beam, --let, --rbe and --alpha-beta.
std::vector<Option> output_options();
/// Requires -o.
OutputOptions read_output_options(const Settings& settings);

/// The values of an option that takes [NAME=]NUMBER. One without a name goes under the empty name.
std::map<std::string, double> read_named_numbers(const Settings& settings, std::string_view option,
                                                 double lowest, double highest, std::string_view unit);

std::vector<Option> join_options(std::initializer_list<std::vector<Option>> groups);

}  // namespace braggtrace
