#include "app/report/case_sections.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <set>

#include "app/command.hpp"
#include "app/descriptions.hpp"
#include "io/dicom_file.hpp"

namespace braggtrace {
namespace {

Html beam_devices(const Beam& beam) {
    std::set<std::string> devices;
    for (const Layer& layer : beam.layers) {
        for (const PlanShifter& shifter : layer.shifters) {
            devices.insert(fmt::format("range shifter {}, {:.1f} mm of water, {:.0f} mm from the isocentre",
                                       shifter.id, shifter.water_equivalent.value(),
                                       shifter.distance.value()));
        }
    }
    for (const Block& block : beam.blocks) devices.insert(block.is_aperture ? "aperture" : "shield");
    if (devices.empty()) return {};
    return html("<div>{}: {}</div>", beam.label(), fmt::format("{}", fmt::join(devices, "; ")));
}

TableRow beam_row(const Beam& beam) {
    const auto [lowest, highest] = beam.energy_span();
    const bool in_mu = beam.unit == MetersetUnit::monitor_units;
    const double meterset = beam.total_meterset() / std::max(beam.fractions(), 1);
    return {html("{} {}", beam.number, beam.name),
            html("{:g}°", beam.angles.gantry),
            html("{:g}°", beam.angles.couch),
            point_text(beam.isocentre.value()),
            html("{:.1f}–{:.1f}", lowest, highest),
            html("{}", beam.layers.size()),
            html("{}", beam.spot_count()),
            in_mu ? html("{:.2f} MU", meterset) : html("{:.4g} protons", meterset),
            html("{}", beam.fractions())};
}

}  // namespace

std::string patient_and_plan(const Case& loaded) {
    const DicomFile plan = DicomFile::load(loaded.options.plan);
    return fmt::format("Patient {}, ID {}; plan {}", plan.root().text(DCM_PatientName),
                       plan.root().text(DCM_PatientID), loaded.plan.label);
}

Html plan_section(const Case& loaded) {
    std::vector<TableRow> rows(loaded.plan.beams.size());
    std::ranges::transform(loaded.plan.beams, rows.begin(), beam_row);
    Html devices;
    for (const Beam& beam : loaded.plan.beams) devices += beam_devices(beam);
    return section("Plan and beams",
                   facts({{"Plan", loaded.plan.label},
                          {"Made by", loaded.plan.manufacturer},
                          {"Position", to_string(loaded.plan.beams.front().position.value())},
                          {"In the beam", devices}}) +
                       table({"Beam", "Gantry", "Couch", "Isocentre, mm", "Energy, MeV", "Layers", "Spots",
                              "Meterset of a fraction", "Fractions"},
                             rows));
}

Html model_section(const Case& loaded, const DoseResult& result) {
    Html machines;
    for (const auto& [name, file] : loaded.machines)
        machines += html("<div>“{}” is modelled by {}</div>", name, file.string());
    Html overrides;
    for (const AppliedOverride& applied : loaded.overrides) {
        overrides += html("<div>{} ({:.1f} cm³): relative stopping power {:.4f}, {}</div>", applied.structure,
                          applied.volume, applied.material.stopping_power, applied.material.source);
    }
    const std::string externals =
        fmt::format("{}; outside it is air, with no dose", fmt::join(loaded.externals, ", "));
    return section("Machine, calibration and overrides",
                   facts({{"Machine", machines},
                          {"Calibration", loaded.options.calibration.string()},
                          {"External contour", loaded.externals.empty() ? "none" : externals},
                          {"Overrides", overrides.empty() ? "none" : overrides},
                          {"Dose grid", describe_grid(loaded.grid)},
                          {"Calculation", html("pencil beams, dose to water; {} back end on {}",
                                               result.backend, result.device)},
                          {"Notes", bullet_list(loaded.notes)}}));
}

Html inputs_section(const Case& loaded, const std::vector<std::string>& more) {
    const auto whole = [](const std::filesystem::path& path) {
        return path.empty() ? "none" : std::filesystem::absolute(path).lexically_normal().string();
    };
    return section(
        "Version and inputs",
        facts(
            {{"Program", html("braggtrace {}", program_version())},
             {"Run on", fmt::format("{:%Y-%m-%d %H:%M %Z}", fmt::localtime(std::time(nullptr)))},
             {"CT", html("{}<br><small>{}</small>", whole(loaded.options.ct), describe_grid(loaded.ct_grid))},
             {"Plan", html("{}<br><small>{}</small>", whole(loaded.options.plan), loaded.plan.instance_uid)},
             {"Structure set", whole(loaded.structures_path)},
             {"Doses", bullet_list(more)}}));
}

}  // namespace braggtrace
