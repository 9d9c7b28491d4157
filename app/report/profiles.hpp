#pragma once

#include <vector>

#include "app/report/chart.hpp"
#include "core/volume.hpp"

namespace braggtrace {

struct ProfiledDose {
    std::string name;
    const Volume<float>* dose = nullptr;
    Pen pen;
};

/// Doses along a beam and along its two lateral axes, through the middle of the first one's high dose.
Html profiles_figure(const Html& caption, const std::vector<ProfiledDose>& doses, const std::string& unit,
                     const Eigen::Isometry3d& patient_from_gantry);

}  // namespace braggtrace
