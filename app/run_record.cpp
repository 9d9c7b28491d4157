#include "app/run_record.hpp"

#include <fmt/format.h>

#include "app/command.hpp"

namespace braggtrace {
namespace {

Json input_json(const std::filesystem::path& path) {
    if (path.empty()) return nullptr;
    return path == "generic" ? path.string() : std::filesystem::absolute(path).lexically_normal().string();
}

template <class T>
Json json_or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

Json shifters_json(const Beam& beam) {
    Json shifters = Json::array();
    for (const Layer& layer : beam.layers) {
        for (const PlanShifter& shifter : layer.shifters) {
            const Json entry = {{"id", shifter.id},
                                {"water_equivalent_mm", json_or_null(shifter.water_equivalent)},
                                {"distance_mm", json_or_null(shifter.distance)}};
            if (std::count(shifters.begin(), shifters.end(), entry) == 0) shifters.push_back(entry);
        }
    }
    return shifters;
}

std::pair<double, double> energy_span(const Beam& beam) {
    const auto [lowest, highest] = std::ranges::minmax_element(beam.layers, {}, &Layer::energy);
    return beam.layers.empty() ? std::pair(0.0, 0.0) : std::pair(lowest->energy, highest->energy);
}

std::string_view unit_name(const Beam& beam) {
    return beam.unit == MetersetUnit::protons ? "NP" : "MU";
}

}  // namespace

std::string json_text(const Json& json) {
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json vector_json(const Eigen::Vector3d& vector) {
    return {vector.x(), vector.y(), vector.z()};
}

Json grid_json(const Grid& grid) {
    return {{"size", {grid.size.x(), grid.size.y(), grid.size.z()}},
            {"spacing_mm", vector_json(grid.spacing())},
            {"origin_mm", vector_json(grid.origin)}};
}

Json beam_json(const Beam& beam) {
    Json groups = Json::array();
    for (const Prescription& group : beam.prescriptions) {
        groups.push_back({{"number", group.fraction_group},
                          {"fractions", json_or_null(group.fractions)},
                          {"meterset", json_or_null(group.meterset)}});
    }
    return {{"number", beam.number},
            {"name", beam.name},
            {"layers", beam.layers.size()},
            {"spots", beam.spot_count()},
            {"meterset", groups.empty() ? Json() : groups[0]["meterset"]},
            {"unit", unit_name(beam)},
            {"fraction_groups", groups},
            {"machine", beam.machine_name},
            {"energy_mev", energy_span(beam)},
            {"gantry", beam.angles.gantry},
            {"couch", beam.angles.couch},
            {"pitch", beam.angles.pitch},
            {"roll", beam.angles.roll},
            {"patient_position", beam.position ? Json(to_string(*beam.position)) : Json()},
            {"isocentre_mm", beam.isocentre ? vector_json(*beam.isocentre) : Json()},
            {"range_shifters", shifters_json(beam)},
            {"blocks", beam.blocks.size()},
            {"unsupported", beam.unsupported}};
}

Json run_record(const Case& loaded, const std::string& backend, const std::string& device) {
    const CaseOptions& options = loaded.options;
    Json machines = Json::object();
    for (const auto& [name, file] : loaded.machines) machines[name] = input_json(file);
    Json beams = Json::array();
    for (const Beam& beam : loaded.plan.beams) beams.push_back(beam_json(beam));
    Json overrides = Json::array();
    for (const AppliedOverride& applied : loaded.overrides) {
        overrides.push_back({{"structure", applied.structure},
                             {"stopping_power_ratio", applied.material.stopping_power},
                             {"source", applied.material.source},
                             {"volume_cm3", applied.volume}});
    }
    return {{"version", program_version()},
            {"backend", backend},
            {"device", device},
            {"inputs",
             {{"ct", input_json(options.ct)},
              {"plan", input_json(options.plan)},
              {"structures", input_json(loaded.structures_path)},
              {"machines", machines},
              {"calibration", input_json(options.calibration)}}},
            {"beams", beams},
            {"external", loaded.externals},
            {"overrides", overrides},
            {"grid", grid_json(loaded.grid)},
            {"notes", loaded.notes}};
}

std::string point_text(const Eigen::Vector3d& point) {
    // Adding zero turns −0 into 0.
    return fmt::format("({:.1f}, {:.1f}, {:.1f})", point.x() + 0.0, point.y() + 0.0, point.z() + 0.0);
}

std::string describe_grid(const Grid& grid) {
    const Eigen::Vector3d spacing = grid.spacing();
    return fmt::format("{} x {} x {} voxels of {:.4g} x {:.4g} x {:.4g} mm", grid.size.x(), grid.size.y(),
                       grid.size.z(), spacing.x(), spacing.y(), spacing.z());
}

std::string describe_beam(const Beam& beam) {
    const auto [lowest, highest] = energy_span(beam);
    std::string line = fmt::format("{}: gantry {:g}, couch {:g}, {} layers of {:.4g} to {:.4g} MeV, {} spots",
                                   beam.label(), beam.angles.gantry, beam.angles.couch, beam.layers.size(),
                                   lowest, highest, beam.spot_count());
    for (const Prescription& group : beam.prescriptions) {
        line += fmt::format(", {} x {} {}", group.fractions ? std::to_string(*group.fractions) : "?",
                            group.meterset ? fmt::format("{:.7g}", *group.meterset) : "?", unit_name(beam));
    }
    return line;
}

std::string labelled_line(std::string_view label, std::string_view text) {
    std::string line = fmt::format("{:13}{}", label, text);
    // Names come from files, and must not steer the terminal.
    std::ranges::replace_if(line, [](unsigned char letter) { return letter < ' '; }, '?');
    return line + '\n';
}

std::string labelled_lines(std::string_view label, const std::vector<std::string>& lines) {
    std::string text;
    for (const std::string& line : lines) text += labelled_line(text.empty() ? label : "", line);
    return text;
}

std::string describe_case(const Case& loaded) {
    std::string text = labelled_line("Plan", loaded.options.plan.string());
    for (const Beam& beam : loaded.plan.beams) text += labelled_line("", describe_beam(beam));
    for (const auto& [name, file] : loaded.machines) {
        text += labelled_line("Machine", fmt::format("\"{}\" = {}", name, file.string()));
    }
    text += labelled_line(
        "CT", fmt::format("{}, {}", loaded.options.ct.string(), describe_grid(loaded.patient.codes.grid)));
    text += labelled_line("Calibration", loaded.options.calibration.string());
    text += labelled_line("Structures",
                          loaded.structures_path.empty() ? "none" : loaded.structures_path.string());
    for (const std::string& name : loaded.externals)
        text += labelled_line("", fmt::format("air outside \"{}\"", name));
    for (const AppliedOverride& applied : loaded.overrides) {
        text += labelled_line("", fmt::format("override in \"{}\": relative stopping power {:.4g}",
                                              applied.structure, applied.material.stopping_power));
    }
    text += labelled_line("Grid", describe_grid(loaded.grid));
    for (const std::string& note : loaded.notes) text += labelled_line("Note", note);
    return text;
}

}  // namespace braggtrace
