#pragma once

#include <functional>
#include <string>
#include <vector>

#include "app/dose_case.hpp"
#include "io/ct.hpp"
#include "io/dicom_file.hpp"
#include "tests/support/files.hpp"

namespace braggtrace::test {

/// One spot of 100 MeV on the axis, from gantry 0 to the origin: 10 MU in each of 2 fractions.
Beam one_spot_beam(int number = 1);

/// A structure that fills a box, with contours 4 mm apart.
Structure box_structure(int number, const std::string& type, const Eigen::AlignedBox3d& box);

/// A small case to change and then run. It starts as `one_spot_beam` on a cube of water from −60 to 60 mm, in
/// a CT from −80 to 80 mm with voxels of 4 mm.
struct Scene {
    Scene();

    Ct ct;
    Plan plan;
    /// Written beside the plan, unless there are none.
    std::vector<Structure> structures;
    /// Changes the plan's data set before it is saved.
    std::function<void(const DicomItem&)> edit_plan;
    ScratchFolder folder;

    Beam& beam() { return plan.beams.front(); }
    /// Sets the voxels whose centres lie in the box.
    void fill(const Eigen::AlignedBox3d& box, int hu);

    /// Writes the files, and returns the options of `dose` for them, with results in `folder / "out"`.
    /// Machine and calibration are the generic ones, unless `extra` names others.
    std::vector<std::string> arguments(const std::vector<std::string>& extra = {}) const;
    Case load(const std::vector<std::string>& extra = {}) const;
    /// On the CPU.
    Volume<float> dose(const std::vector<std::string>& extra = {}) const;
    /// The message of the InputError that `load` throws; empty if it throws none.
    std::string refusal(const std::vector<std::string>& extra = {}) const;
};

Eigen::AlignedBox3d box_between(const Eigen::Vector3d& lowest, const Eigen::Vector3d& highest);

/// The first beam of a plan's data set, and one of that beam's control points.
DicomItem first_beam(const DicomItem& plan);
DicomItem control_point(const DicomItem& plan, int index);

double total_protons(const Field& field);

}  // namespace braggtrace::test
