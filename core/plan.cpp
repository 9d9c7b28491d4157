#include "core/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace braggtrace {

void Beam::mark_unsupported(std::string reason) {
    if (std::ranges::count(unsupported, reason) == 0) unsupported.push_back(std::move(reason));
}

std::size_t Beam::spot_count() const {
    std::size_t count = 0;
    for (const Layer& layer : layers) count += layer.spots.size();
    return count;
}

std::pair<double, double> Beam::energy_span() const {
    const auto [lowest, highest] = std::ranges::minmax_element(layers, {}, &Layer::energy);
    return layers.empty() ? std::pair(0.0, 0.0) : std::pair(lowest->energy, highest->energy);
}

int Beam::fractions() const {
    int count = 0;
    for (const Prescription& group : prescriptions) count += group.fractions.value_or(0);
    return count;
}

double Beam::total_meterset() const {
    double total = 0;
    for (const Prescription& group : prescriptions) {
        total += group.fractions.value_or(0) * group.meterset.value_or(0);
    }
    return total;
}

std::string Beam::label() const {
    return name.empty() ? fmt::format("beam {}", number) : fmt::format("beam {} \"{}\"", number, name);
}

std::map<int, std::set<int>> beams_by_group(std::span<const Beam> beams) {
    std::map<int, std::set<int>> groups;
    for (const Beam& beam : beams) {
        for (const Prescription& group : beam.prescriptions) groups[group.fraction_group].insert(beam.number);
    }
    return groups;
}

}  // namespace braggtrace
