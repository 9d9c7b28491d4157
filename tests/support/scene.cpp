#include "tests/support/scene.hpp"

#include <algorithm>

#include "app/command_line.hpp"
#include "app/dose_workflow.hpp"
#include "io/plan_writer.hpp"

namespace braggtrace::test {

Beam one_spot_beam(int number) {
    Beam beam;
    beam.number = number;
    beam.name = fmt::format("Field {}", number);
    beam.machine_name = "Room 1";
    beam.position = PatientPosition::hfs;
    beam.isocentre = Eigen::Vector3d::Zero();
    beam.source_distances = {2200, 1900};
    beam.layers = {{100, {}, {{0, 0, 1}}}};
    Prescription& prescription = beam.prescriptions.emplace_back();
    prescription.fractions = 2;
    prescription.meterset = 10;
    return beam;
}

Eigen::AlignedBox3d box_between(const Eigen::Vector3d& lowest, const Eigen::Vector3d& highest) {
    return {lowest, highest};
}

Structure box_structure(int number, const std::string& type, const Eigen::AlignedBox3d& box) {
    Structure structure;
    structure.number = number;
    structure.name = fmt::format("{} {}", type, number);
    structure.type = type;
    const Eigen::Vector3d& low = box.min();
    const Eigen::Vector3d& high = box.max();
    for (int plane = 0; low.z() + 4 * plane + 2 < high.z(); ++plane) {
        const Outline outline{
            {low.x(), low.y()}, {high.x(), low.y()}, {high.x(), high.y()}, {low.x(), high.y()}};
        structure.planes.push_back({low.z() + 4 * plane + 2, {outline}});
    }
    return structure;
}

Scene::Scene() {
    const Grid grid{{40, 40, 40}, Eigen::Vector3d::Constant(-78), 4 * Eigen::Matrix3d::Identity()};
    ct.hu = Volume<std::int16_t>(grid, -1000);
    fill(box_between({-60, -60, -60}, {60, 60, 60}), 0);
    ct.study.uid = new_uid();
    ct.study.patient_name = "Phantom^Water";
    ct.series_uid = new_uid();
    ct.frame_of_reference = new_uid();
    ct.position = "HFS";
    plan = {"Test", "", new_uid(), ct.frame_of_reference, new_uid(), {one_spot_beam()}};
}

void Scene::fill(const Eigen::AlignedBox3d& box, int hu) {
    const Grid& grid = ct.hu.grid;
    const Eigen::Array3i first =
        ((box.min() - grid.origin).array() / grid.spacing().array()).ceil().max(0.0).cast<int>();
    const Eigen::Array3i last = ((box.max() - grid.origin).array() / grid.spacing().array())
                                    .floor()
                                    .cast<int>()
                                    .min(grid.size.array() - 1);
    for (int k = first.z(); k <= last.z(); ++k) {
        for (int j = first.y(); j <= last.y(); ++j) {
            std::fill_n(&ct.hu(first.x(), j, k), last.x() - first.x() + 1, static_cast<std::int16_t>(hu));
        }
    }
}

std::vector<std::string> Scene::arguments(const std::vector<std::string>& extra) const {
    // Writing over files would have the file system flush them first.
    std::filesystem::remove_all(folder / "ct");
    write_ct(ct, folder / "ct");
    const DicomFile file = make_plan_file(plan, ct.study);
    if (edit_plan) edit_plan(file.root());
    file.save(folder / "plan.dcm");
    if (!structures.empty()) {
        write_structure_set(folder / "structures.dcm",
                            {plan.structure_set_uid, plan.frame_of_reference_uid, structures}, ct.study);
    }
    std::vector<std::string> words{"--ct-dir",          folder / "ct", "--rtplan",
                                   folder / "plan.dcm", "-o",          folder / "out"};
    for (const char* option : {"--machine", "--calibration"}) {
        if (std::ranges::count(extra, option) == 0) words.insert(words.end(), {option, "generic"});
    }
    words.insert(words.end(), extra.begin(), extra.end());
    return words;
}

Case Scene::load(const std::vector<std::string>& extra) const {
    return load_case(read_case_options(parse_command_line(dose_command(), arguments(extra))));
}

Volume<float> Scene::dose(const std::vector<std::string>& extra) const {
    return calculate_dose(load(extra), *make_cpu_engine(), {}).dose;
}

std::string Scene::refusal(const std::vector<std::string>& extra) const {
    try {
        load(extra);
    } catch (const InputError& error) {
        return error.what();
    }
    return "";
}

DicomItem first_beam(const DicomItem& plan) {
    return plan.first_item(DCM_IonBeamSequence).value();
}

DicomItem control_point(const DicomItem& plan, int index) {
    return first_beam(plan).items(DCM_IonControlPointSequence).at(index);
}

double total_protons(const Field& field) {
    double protons = 0;
    for (const FieldLayer& layer : field.layers) {
        for (const Spot& spot : layer.spots) protons += spot.protons;
    }
    return protons;
}

}  // namespace braggtrace::test
