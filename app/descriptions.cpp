#include "app/descriptions.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace braggtrace {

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
    const auto [lowest, highest] = beam.energy_span();
    std::string line = fmt::format("{}: gantry {:g}, couch {:g}, {} layers of {:.4g} to {:.4g} MeV, {} spots",
                                   beam.label(), beam.angles.gantry, beam.angles.couch, beam.layers.size(),
                                   lowest, highest, beam.spot_count());
    for (const Prescription& group : beam.prescriptions) {
        line += fmt::format(", {} x {} {}", group.fractions ? std::to_string(*group.fractions) : "?",
                            group.meterset ? fmt::format("{:.7g}", *group.meterset) : "?", beam.unit_name());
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
    text +=
        labelled_line("CT", fmt::format("{}, {}", loaded.options.ct.string(), describe_grid(loaded.ct_grid)));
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
