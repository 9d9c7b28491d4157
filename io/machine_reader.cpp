#include "io/machine_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/text_table.hpp"

namespace braggtrace {
namespace {

constexpr std::string_view generic_machine_text =
#include "generic_machine.txt.inc"
    ;

/// MCsquare's order, which holds where a file has no header.
constexpr std::string_view usual_machine_columns =
    "nominalenergy meanenergy energyspread protonsmu "
    "weight1 spotsize1x divergence1x correlation1x spotsize1y divergence1y correlation1y "
    "weight2 spotsize2x divergence2x correlation2x spotsize2y divergence2y correlation2y";

ShifterMaterial shifter_material_named(std::string_view text) {
    const std::string name = lower_case(text);
    const double number = parse_number(name).value_or(0);
    if (number == 17 || name == "water") return ShifterMaterial::water;
    if (number == 64 || name == "pmma") return ShifterMaterial::pmma;
    if (number == 66 || name == "lexan") return ShifterMaterial::lexan;
    if (number == 70 || name == "polystyrene") return ShifterMaterial::polystyrene;
    throw InputError(
        "RS_material is \"{}\"; give the nearest of 17 (water), 64 (PMMA), 66 (Lexan) and 70 (polystyrene)",
        text);
}

/// Without the blanks, underscores and the like that people put into a heading.
std::string heading_key(std::string_view heading) {
    return fmt::format("{}", fmt::join(split_text(lower_case(heading), " \t_-/:"), ""));
}

/// Takes a machine file row by row.
class MachineParser {
  public:
    void take(const TextRow& row) {
        std::vector<std::string_view> words;
        for (const std::string& cell : row.cells) {
            std::ranges::copy(split_text(cell, " \t"), std::back_inserter(words));
        }
        if (words.empty()) return;
        const std::string line = fmt::format("{}", fmt::join(words, " "));
        const std::string key = heading_key(line);
        const auto numbers = std::ranges::count_if(
            words, [](std::string_view word) { return parse_number(word).has_value(); });

        if (awaited_ != nullptr) {
            take_distance(words.front());
        } else if (double* distance = distance_named(key)) {
            awaited_ = distance;
            if (parse_number(words.back())) take_distance(words.back());
        } else if (lower_case(line).starts_with("rs_")) {
            take_shifter_line(line);
        } else if (numbers == 1 && key.ends_with("energies")) {
            stated_rows_ = parse_number(words.front());
        } else if (numbers == 0 && key.find("nominalenergy") != std::string::npos) {
            take_header(row, words);
        } else if (numbers > 8 || (!columns_.empty() && starts_like_number(line))) {
            machine_.energies.push_back(read_energy(words));
        }
    }

    Machine finish() {
        if (machine_.nozzle_distance == 0 || machine_.source_distances.minCoeff() == 0 ||
            machine_.energies.empty()) {
            throw InputError(
                "is no beam model in MCsquare's layout, which needs \"Nozzle exit to Isocenter distance\", "
                "\"SMX to Isocenter distance\", \"SMY to Isocenter distance\" and a table of energies");
        }
        if (machine_.source_distances.minCoeff() <= machine_.nozzle_distance) {
            throw InputError(
                "SMX and SMY must lie further from the isocentre than the nozzle exit; give all in mm");
        }
        if (stated_rows_ && *stated_rows_ != static_cast<double>(machine_.energies.size())) {
            throw InputError(
                "announces {:g} energies but has {}; restore the missing rows or correct the count",
                *stated_rows_, machine_.energies.size());
        }
        std::ranges::sort(machine_.energies, {}, &MachineEnergy::nominal);
        const auto twin = std::ranges::adjacent_find(machine_.energies, {}, &MachineEnergy::nominal);
        if (twin != machine_.energies.end())
            throw InputError("has two rows for {:g} MeV; keep one", twin->nominal);
        return machine_;
    }

  private:
    double* distance_named(std::string_view key) {
        if (key.starts_with("nozzleexittoisocent")) return &machine_.nozzle_distance;
        if (key.starts_with("smxtoisocent")) return &machine_.source_distances.x();
        if (key.starts_with("smytoisocent")) return &machine_.source_distances.y();
        return nullptr;
    }

    void take_distance(std::string_view text) {
        if (*awaited_ != 0) throw InputError("this distance is given twice; a file holds one machine");
        const bool is_nozzle = awaited_ == &machine_.nozzle_distance;
        *std::exchange(awaited_, nullptr) =
            parse_number_within(text, is_nozzle ? 50 : 500, is_nozzle ? 3000 : 1e7, "the distance in mm");
    }

    void take_shifter_line(std::string_view line) {
        const std::size_t key_end = std::min(line.find_first_of(" =:"), line.size());
        const std::string key = lower_case(line.substr(0, key_end));
        const std::string_view value =
            line.substr(std::min(line.find_first_not_of(" =:", key_end), line.size()));
        if (key == "rs_id") {
            if (machine_.find_shifter(value) != nullptr)
                throw InputError("RS_ID \"{}\" is given twice", value);
            if (machine_.shifters.size() == 1000) throw InputError("the limit is 1000 range shifters");
            machine_.shifters.emplace_back().id = value;
            return;
        }
        if (machine_.shifters.empty())
            throw InputError("RS_ID must come before a range shifter's other lines");
        MachineShifter& shifter = machine_.shifters.back();
        if (key == "rs_material") {
            shifter.material = shifter_material_named(value);
        } else if (key == "rs_density") {
            shifter.density = parse_number_within(value, 0.5, 3, "RS_density in g/cm³");
        } else if (key == "rs_wet") {
            shifter.water_equivalent = parse_number_within(value, 0, 400, "RS_WET in mm");
        } else if (key == "rs_distance") {
            shifter.distance = parse_number_within(value, 1, 3000, "RS_distance in mm");
        } else if (key != "rs_type") {
            throw InputError(
                "\"{}\" is none of RS_ID, RS_type, RS_material, RS_density, RS_WET and RS_distance", key);
        }
    }

    void take_header(const TextRow& row, const std::vector<std::string_view>& words) {
        columns_.clear();
        if (row.cells.size() > 3) {
            for (const std::string& cell : row.cells) columns_.push_back(heading_key(cell));
            std::erase(columns_, "");
        } else {
            for (const std::string_view word : words) columns_.push_back(heading_key(word));
        }
    }

    MachineEnergy read_energy(const std::vector<std::string_view>& words) {
        if (columns_.empty()) {
            for (const std::string_view name : split_text(usual_machine_columns, " "))
                columns_.emplace_back(name);
        }
        if (words.size() != columns_.size()) {
            throw InputError("there are {} values for {} columns", words.size(), columns_.size());
        }
        const auto read = [&](const std::string& name, double lowest, double highest) {
            const auto column = std::ranges::find(columns_, lower_case(name));
            if (column == columns_.end()) throw InputError("the header above has no column {}", name);
            return parse_number_within(words[column - columns_.begin()], lowest, highest, name);
        };
        const auto read_gaussian = [&](char number) {
            const double weight = read(fmt::format("Weight{}", number), 0, 1);
            const auto read_optics = [&](char axis) {
                return SpotOptics{read(fmt::format("SpotSize{}{}", number, axis), 0.01, 200),
                                  read(fmt::format("Divergence{}{}", number, axis), 0, 0.3),
                                  read(fmt::format("Correlation{}{}", number, axis), -1, 1)};
            };
            return weight > 0 ? MachineGaussian{weight, read_optics('x'), read_optics('y')}
                              : MachineGaussian{};
        };

        MachineEnergy row;
        row.nominal = read("NominalEnergy", 1, 400);
        row.mean = read("MeanEnergy", row.nominal / 2, row.nominal * 1.5);
        row.spread_percent = read("EnergySpread", 0, 10);
        row.protons_per_mu = read("ProtonsMU", 1, 1e13);
        const bool has_second = std::ranges::any_of(
            columns_, [](const std::string& name) { return name.find('2') != std::string::npos; });
        row.gaussians = {read_gaussian('1'), has_second ? read_gaussian('2') : MachineGaussian{}};
        const double weights = row.gaussians[0].weight + row.gaussians[1].weight;
        if (row.gaussians[0].weight == 0 || std::abs(weights - 1) > 0.25) {
            throw InputError("Weight1 must be above 0, and add up to 1 with Weight2; they make {:g}",
                             weights);
        }
        return row;
    }

    Machine machine_;
    /// The distance whose label was the last row.
    double* awaited_ = nullptr;
    std::optional<double> stated_rows_;
    std::vector<std::string> columns_;
};

}  // namespace

Machine parse_machine(std::string_view text) {
    MachineParser parser;
    for (const TextRow& row : parse_table(without_comments(text))) {
        in_context(fmt::format("line {}", row.line), [&] { parser.take(row); });
    }
    return parser.finish();
}

Machine read_machine(const std::filesystem::path& path) {
    if (path == "generic") return parse_machine(generic_machine_text);
    const std::string text = read_text_file(path);
    return in_context(fmt::format("machine {}", path.string()), [&] { return parse_machine(text); });
}

}  // namespace braggtrace
