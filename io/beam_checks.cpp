#include "io/beam_checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"
#include "core/physics/shifter.hpp"
#include "io/text.hpp"

namespace braggtrace {
namespace {

// What the engine takes.
constexpr double lowest_nozzle_energy = 10;    // MeV
constexpr double highest_nozzle_energy = 250;  // MeV
constexpr float widest_spot_position = 400;    // mm
constexpr std::size_t most_slabs = 4;

void note_once(std::vector<std::string>& notes, std::string note) {
    if (std::ranges::count(notes, note) == 0) notes.push_back(std::move(note));
}

void complete_prescriptions(Beam& beam, const BeamCompletion& user, std::vector<std::string>& notes) {
    const auto lacks_meterset = [](const Prescription& group) { return !group.meterset; };
    if (std::ranges::any_of(beam.prescriptions, lacks_meterset) ||
        std::ranges::none_of(beam.prescriptions,
                             [](const Prescription& group) { return group.meterset > 0; })) {
        throw InputError(
            "has no meterset (BeamMeterset in the FractionGroupSequence), so its dose has no scale; export "
            "the plan after its monitor units are calculated, or leave the beam out with --beams");
    }
    for (Prescription& group : beam.prescriptions) {
        if (group.fractions) continue;
        if (!user.fractions) {
            throw InputError("fraction group {} has no NumberOfFractionsPlanned; give it with --fractions N",
                             group.fraction_group);
        }
        group.fractions = user.fractions;
        note_once(notes, fmt::format("the number of fractions, {}, is from --fractions", *user.fractions));
    }
}

std::optional<double> user_value_for(const std::map<std::string, double>& values, const std::string& id) {
    for (const auto& [name, value] : values) {
        if (lower_case(name) == lower_case(id)) return value;
    }
    const auto any = values.find("");
    return any == values.end() ? std::nullopt : std::optional(any->second);
}

/// The machine's one thickness cannot stand for each setting of a wedge or of a row of slabs, nor say
/// whether a shifter without a setting is in.
bool is_plainly_in(const PlanShifter& shifter) {
    return lower_case(shifter.setting) == "in" || shifter.setting == "1";
}

/// What --shifter-thickness calls it.
std::string thickness_name(const PlanShifter& shifter) {
    return is_plainly_in(shifter) || shifter.setting.empty() ? shifter.id
                                                             : shifter.id + ":" + shifter.setting;
}

/// Where the plan leaves it open, the user's thickness of 0 says that a shifter is out.
void remove_parked_shifters(Layer& layer, const BeamCompletion& user, std::vector<std::string>& notes) {
    std::erase_if(layer.shifters, [&](const PlanShifter& shifter) {
        const std::string name = thickness_name(shifter);
        const bool is_out = !shifter.water_equivalent && !is_plainly_in(shifter) &&
                            user_value_for(user.shifter_thickness, name) == 0;
        if (is_out)
            note_once(notes, fmt::format("range shifter \"{}\" is out, by --shifter-thickness", name));
        return is_out;
    });
}

void complete_shifter(PlanShifter& shifter, const Machine& machine, const BeamCompletion& user,
                      std::vector<std::string>& notes) {
    const MachineShifter* const known = machine.find_shifter(shifter.id);
    const MachineShifter listed = known != nullptr ? *known : MachineShifter{};
    const auto complete = [&](std::optional<double>& value, std::string_view what,
                              std::optional<double> from_user, std::optional<double> from_machine,
                              std::string_view attribute, std::string_view key) {
        if (value) {
            if (!from_user || from_user == value) return;
            note_once(notes,
                      fmt::format("range shifter \"{}\" keeps the plan's {}; --shifter-{} serves only where "
                                  "a plan has none",
                                  shifter.id, what, what));
            return;
        }
        value = from_user ? from_user : from_machine;
        if (value.value_or(0) <= 0) {
            throw InputError(
                "range shifter \"{0}\", set to \"{1}\", has no usable {2}; give its {3} with "
                "--shifter-{3} \"{0}=MM\", or as {4} in the machine file",
                shifter.id, shifter.setting, attribute, what, key);
        }
        note_once(notes,
                  fmt::format("the {} of range shifter \"{}\", {:g} mm, is from {}", what, shifter.id, *value,
                              from_user ? fmt::format("--shifter-{}", what) : "the machine file"));
    };

    const std::string name = thickness_name(shifter);
    const std::optional<double> user_thickness = user_value_for(user.shifter_thickness, name);
    if (!is_plainly_in(shifter) && !shifter.water_equivalent && !user_thickness) {
        throw InputError(
            "range shifter \"{}\" has the RangeShifterSetting \"{}\" and no "
            "RangeShifterWaterEquivalentThickness; give its thickness with --shifter-thickness \"{}=MM\", or "
            "0 if it is out of the beam",
            shifter.id, shifter.setting, name);
    }
    complete(shifter.water_equivalent, "thickness", user_thickness, listed.water_equivalent,
             "RangeShifterWaterEquivalentThickness", "RS_WET");
    complete(shifter.distance, "distance", user_value_for(user.shifter_distance, shifter.id), listed.distance,
             "IsocenterToRangeShifterDistance (from the isocentre to its downstream face)", "RS_distance");
    if (*shifter.distance > machine.source_distances.minCoeff() / 2) {
        throw InputError(
            "range shifter \"{}\" lies {:g} mm from the isocentre, near the scanning magnets; correct "
            "IsocenterToRangeShifterDistance",
            shifter.id, *shifter.distance);
    }
    if (known == nullptr) {
        note_once(notes, fmt::format("range shifter \"{}\" is not in the machine file, and is taken as Lexan",
                                     shifter.id));
    }
}

void check_source_distances(const Beam& beam, const Machine& machine) {
    const Eigen::Array2d stated = beam.source_distances;
    const Eigen::Array2d modelled = machine.source_distances;
    if ((stated != 0 && (stated - modelled).abs() > 0.05 * modelled).any()) {
        throw InputError(
            "its source distances (VirtualSourceAxisDistances) of {:g} and {:g} mm are more than 5 % from "
            "the machine's {:g} and {:g} mm; give the machine file of \"{}\" with --machine",
            stated.x(), stated.y(), modelled.x(), modelled.y(), beam.machine_name);
    }
}

void check_layer_delivery(const Layer& layer, const Machine& machine) {
    // Plans and machine files round energies differently.
    constexpr double rounding = 0.01;
    const double lowest = machine.energies.front().nominal;
    const double highest = machine.energies.back().nominal;
    if (layer.energy < lowest - rounding || layer.energy > highest + rounding) {
        throw InputError(
            "its energy (NominalBeamEnergy) of {:g} MeV is outside the machine's range, {:g} to {:g} MeV; "
            "give a machine file that covers it with --machine",
            layer.energy, lowest, highest);
    }
    const double mean = machine.at(layer.energy).mean;
    if (mean < lowest_nozzle_energy || mean > highest_nozzle_energy) {
        throw InputError(
            "its energy of {:g} MeV at the nozzle is outside the water data, {:g} to {:g} MeV; leave the "
            "beam out with --beams",
            mean, lowest_nozzle_energy, highest_nozzle_energy);
    }
    if (layer.shifters.size() > most_slabs) {
        throw InputError("has {} range shifters in at once, over the limit of {}", layer.shifters.size(),
                         most_slabs);
    }
    for (const PlanSpot& spot : layer.spots) {
        if (std::max(std::abs(spot.x), std::abs(spot.y)) <= widest_spot_position) continue;
        throw InputError(
            "ScanSpotPositionMap has a spot at ({:g}, {:g}) mm, beyond the limit of {:g} mm from the axis; "
            "correct the plan",
            spot.x, spot.y, widest_spot_position);
    }
}

/// Plans do not say what a block is made of, but no thickness of it stops more protons than tungsten does.
void check_block_stops(const Beam& beam, const Layer& layer, const Machine& machine) {
    if (!beam.thinnest_block) return;
    constexpr double tungsten_stopping_power = 10;
    const double range = range_behind_shifters(make_field_layer(layer, beam, machine));
    if (*beam.thinnest_block * tungsten_stopping_power < range) {
        throw InputError(
            "its block transmits: a BlockThickness of {:g} mm cannot stop {:g} MeV, and only opaque blocks "
            "are modelled; correct the plan",
            *beam.thinnest_block, layer.energy);
    }
}

/// A treatment takes about 1e10 protons a gray and litre. A wrong unit is out by a factor of a million or
/// more.
void check_proton_count(const Beam& beam, const Machine& machine) {
    constexpr double most_protons = 1e17;
    const bool is_mu = beam.unit == MetersetUnit::monitor_units;
    const double protons = beam.total_meterset() * (is_mu ? machine.energies.back().protons_per_mu : 1);
    if (protons > most_protons) {
        throw InputError(
            "its BeamMeterset comes to {:.3g} protons, over the limit of {:g}; check PrimaryDosimeterUnit "
            "and the machine's ProtonsMU",
            protons, most_protons);
    }
}

}  // namespace

std::vector<std::string> complete_beam(Beam& beam, const Machine& machine, const BeamCompletion& user) {
    if (!beam.unsupported.empty()) {
        throw InputError(
            "cannot be calculated: it {}. Only fixed beams of scanned protons, with range shifters and "
            "opaque blocks, are modelled; correct the plan, or leave the beam out with --beams",
            fmt::join(beam.unsupported, "; it "));
    }
    if (beam.layers.empty()) {
        throw InputError(
            "has no spot with weight (ScanSpotMetersetWeights); export the optimised plan, or leave the "
            "beam out with --beams");
    }
    std::vector<std::string> notes;
    complete_prescriptions(beam, user, notes);
    check_proton_count(beam, machine);
    check_source_distances(beam, machine);
    for (Layer& layer : beam.layers) {
        remove_parked_shifters(layer, user, notes);
        check_layer_delivery(layer, machine);
        for (PlanShifter& shifter : layer.shifters) complete_shifter(shifter, machine, user, notes);
        check_block_stops(beam, layer, machine);
    }
    for (const Block& block : beam.blocks) {
        if (block.distance <= machine.source_distances.minCoeff() / 2) continue;
        throw InputError(
            "a block lies {:g} mm from the isocentre, near the scanning magnets; correct "
            "IsocenterToBlockTrayDistance",
            block.distance);
    }
    return notes;
}

}  // namespace braggtrace
