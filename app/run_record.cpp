#include "app/run_record.hpp"

#include <algorithm>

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
            {"unit", beam.unit_name()},
            {"fraction_groups", groups},
            {"machine", beam.machine_name},
            {"energy_mev", beam.energy_span()},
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

}  // namespace braggtrace
