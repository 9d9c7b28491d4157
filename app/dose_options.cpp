#include "app/dose_options.hpp"

#include <algorithm>
#include <cctype>

#include "core/errors.hpp"
#include "io/plan_values.hpp"
#include "io/text.hpp"

namespace braggtrace {
namespace {

/// Splits `NAME=VALUE`. Without an equals sign the name is empty.
std::pair<std::string, std::string_view> split_binding(std::string_view text, std::size_t sign) {
    if (sign == std::string_view::npos) return {"", text};
    return {std::string(trimmed(text.substr(0, sign))), trimmed(text.substr(sign + 1))};
}

std::filesystem::path file_or_generic(const Settings& settings, std::string_view name,
                                      std::string_view text) {
    return lower_case(text) == "generic" ? "generic" : settings.resolve(name, text);
}

std::map<std::string, std::filesystem::path> read_machine_bindings(const Settings& settings) {
    std::map<std::string, std::filesystem::path> machines;
    for (const std::string& text : settings.texts("machine")) {
        std::error_code ignored;
        const bool is_file = std::filesystem::exists(settings.resolve("machine", text), ignored);
        const auto [name, file] = split_binding(text, is_file ? std::string::npos : text.find('='));
        const std::filesystem::path path = file_or_generic(settings, "machine", file);
        const bool contradicts = machines.try_emplace(name, path).first->second != path;
        if (contradicts || (machines.size() > 1 && machines.contains(""))) {
            throw InputError(
                "--machine {} clashes with another; give one FILE, or NAME=FILE once for each name", text);
        }
    }
    return machines;
}

void read_grid_option(const Settings& settings, CaseOptions& options) {
    const std::optional<std::string> text = settings.text("grid");
    if (!text) return;
    std::string spacing = lower_case(*text);
    if (spacing.ends_with("mm")) spacing.resize(spacing.size() - 2);
    if (spacing == "ct") {
        options.grid_of_ct = true;
    } else if (parse_number(spacing)) {
        options.grid_spacing = parse_number_within(spacing, 0.05, 100, "--grid in mm");
    } else {
        options.grid_file = settings.path("grid");
        std::error_code ignored;
        if (!std::filesystem::exists(options.grid_file, ignored)) {
            throw InputError(
                R"(--grid is "{}", but must be a spacing in mm, "ct" or a dose file that exists)", *text);
        }
    }
}

void read_placement_options(const Settings& settings, CaseOptions& options) {
    options.other_ct = settings.flag("other-ct");
    options.isocentre = settings.point("isocentre");
    options.shift = settings.point("shift");
    if (options.other_ct && !options.isocentre && !options.shift) {
        throw InputError(
            "--other-ct needs --isocentre X,Y,Z, the isocentre in that CT, or --shift X,Y,Z, which is "
            "added to the plan's");
    }
    if (!settings.has("patient-position")) return;
    std::string term =
        settings.choice("patient-position", {"hfs", "hfp", "hfdl", "hfdr", "ffs", "ffp", "ffdl", "ffdr"});
    std::ranges::transform(term, term.begin(), [](unsigned char letter) { return std::toupper(letter); });
    options.position = parse_patient_position(term);
}

}  // namespace

std::map<std::string, double> read_named_numbers(const Settings& settings, std::string_view option,
                                                 double lowest, double highest, std::string_view unit) {
    std::map<std::string, double> values;
    for (const std::string& text : settings.texts(option)) {
        // Names may hold equals signs themselves.
        const auto [name, number] = split_binding(text, text.rfind('='));
        const double value =
            parse_number_within(number, lowest, highest, fmt::format("--{} in {}", option, unit));
        if (values.try_emplace(name, value).first->second != value) {
            throw InputError("--{} {} clashes with another; give one value for each name", option, text);
        }
    }
    return values;
}

std::vector<Option> input_options() {
    return {
        {"ct-dir", "DIR", "the CT: a folder of DICOM slices, or a MetaImage, NRRD or NIfTI file"},
        {"rtplan", "FILE", "the RT Ion Plan"},
        {"grid", "MM|ct|RTDOSE", "the dose grid: a spacing (default 2), the CT's, or that of a dose file"},
    };
}

std::vector<Option> case_options() {
    return {
        {"machine", "[NAME=]FILE...",
         "the beam model, or \"generic\"; NAME binds it to a TreatmentMachineName"},
        {"calibration", "FILE", "the table of CT number against stopping power, or \"generic\""},
        {"structures", "FILE|none", "the structure set (default: the one beside the CT or the plan)"},
        {"series", "UID|NUMBER", "the CT series, where a folder holds several"},
        {"beams", "NAME...", "only these beams, by name or number"},
        {"fraction-group", "N", "only this fraction group (default: the sum of all)"},
        {"fractions", "N", "the number of fractions, where the plan has none or instead of the plan's"},
        {"shifter-thickness", "[ID=]MM...",
         "a range shifter's water-equivalent thickness, where the plan has none"},
        {"shifter-distance", "[ID=]MM...",
         "from the isocentre to its downstream face, where the plan has none"},
        {"other-ct", "", "the CT is a repeat CT or a phantom; needs --isocentre or --shift"},
        {"isocentre", "X Y Z", "replaces the plan's isocentre, in the CT's coordinates, mm"},
        {"shift", "X Y Z", "is added to every isocentre, mm"},
        {"patient-position", "HFS|FFP|etc.", "how the patient lies, where neither the plan nor the CT says"},
        {"phantom-fills-ct", "", "beams may enter the CT's box in tissue: air lies outside it"},
        {"calibration-covers-metal", "", "trust the calibration at 2900 HU and above"},
    };
}

CaseOptions read_case_options(const Settings& settings) {
    settings.require({"machine", "calibration"});
    CaseOptions options;
    options.ct = settings.path("ct-dir");
    options.ct_series = settings.text("series").value_or("");
    options.plan = settings.path("rtplan");
    options.ignore_structures = lower_case(settings.text("structures").value_or("")) == "none";
    if (!options.ignore_structures) options.structures = settings.path("structures");
    options.machines = read_machine_bindings(settings);
    options.calibration = file_or_generic(settings, "calibration", *settings.text("calibration"));
    options.beams = settings.texts("beams");
    options.fraction_group = settings.integer("fraction-group", 0, 1'000'000);
    options.completion = {settings.integer("fractions", 1, max_fractions),
                          read_named_numbers(settings, "shifter-thickness", 0, 500, "mm"),
                          read_named_numbers(settings, "shifter-distance", 0.1, 3000, "mm")};
    read_grid_option(settings, options);
    read_placement_options(settings, options);
    options.phantom_fills_ct = settings.flag("phantom-fills-ct");
    options.calibration_covers_metal = settings.flag("calibration-covers-metal");
    return options;
}

std::vector<Option> engine_options() {
    return {
        {"backend", "auto|cuda|cpu", "where to calculate (default: whichever ends sooner)"},
        {"gpu-id", "N", "the card, as `inspect gpu` numbers them (default 0)"},
    };
}

EngineOptions read_engine_options(const Settings& settings) {
    const std::string backend = settings.choice("backend", {"auto", "cuda", "cpu"});
    EngineOptions options;
    if (backend == "cuda") options.backend = Backend::cuda;
    if (backend == "cpu") options.backend = Backend::cpu;
    options.gpu_id = settings.integer("gpu-id", 0, 1023).value_or(0);
    return options;
}

std::vector<Option> output_options() {
    return {
        output_directory_option,
        {"format", "dicom|mha|nrrd|nifti", "the format of the doses (default dicom)"},
        {"per-beam", "", "also write each beam's dose"},
        {"let", "", "also write dose-averaged LET, as letd.mha"},
        {"rbe", "1.1|mcnamara|wedenberg", "also write the effective dose, as dose_rbe"},
        {"alpha-beta", "[STRUCTURE=]GY...", "for a variable RBE: overall (default 2), or within a structure"},
    };
}

OutputOptions read_output_options(const Settings& settings) {
    settings.require({"output-directory"});
    OutputOptions options;
    options.directory = settings.path("output-directory");
    options.format = settings.choice("format", {"dicom", "mha", "nrrd", "nifti"});
    options.per_beam = settings.flag("per-beam");
    options.let = settings.flag("let");
    options.rbe = read_rbe_options(settings);
    return options;
}

std::vector<Option> join_options(std::initializer_list<std::vector<Option>> groups) {
    std::vector<Option> options;
    for (const std::vector<Option>& group : groups) options.insert(options.end(), group.begin(), group.end());
    return options;
}

}  // namespace braggtrace
