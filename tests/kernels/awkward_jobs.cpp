#include "tests/kernels/awkward_jobs.hpp"

#include "tests/kernels/fixtures.hpp"

namespace braggtrace::test {
namespace {

Patient layered_tank(double width = 140) {
    Patient tank = water_tank(width, 130, 2.5);
    fill_box(tank, {-70, -70, 20}, {1, 70, 35}, tank_bone);
    fill_box(tank, {1, -70, 20}, {70, 70, 35}, tank_air);
    fill_box(tank, {-70, -8, 45}, {70, 70, 80}, tank_lung);
    return tank;
}

Field turned(Field field, double angle, const Eigen::Vector3d& axis) {
    field.patient_from_gantry.rotate(Eigen::AngleAxisd(angle, axis.normalized()));
    return field;
}

}  // namespace

std::vector<AwkwardJob> awkward_jobs() {
    const Grid grid = axial_grid({37, 35, 33}, {3.5, 3.5, 3.5}, 1);
    std::vector<AwkwardJob> jobs;
    const auto add = [&](const std::string& name, std::vector<Field> fields, bool has_dose = true) {
        jobs.push_back({name, layered_tank(), std::move(fields), grid, has_dose});
    };
    add("one spot, smaller than a tile", {ideal_field(90, 3, {{2, 1, 1e9f}})});
    add("an oblique field that is no multiple of a tile",
        {turned(clinical_field(65, {80, 100, 115}), 0.6, {1, 2, 0.5})});

    Field shifted = clinical_field(20, {40, 110, 125});
    for (FieldLayer& layer : shifted.layers) layer.slabs = {{ShifterMaterial::lexan, 1.2, 40, 380}};
    add("a distant shifter, whose halo takes the widest rung", {shifted});

    Field blocked = clinical_field(30, {95, 105});
    blocked.blocks = {{true, 120, {{-15, -10}, {12, -14}, {9, 16}}},
                      {false, 120, {{-3, -3}, {3, -3}, {3, 3}, {-3, 3}}}};
    add("an aperture and a shield", {blocked});

    std::vector<Field> many;
    for (const double angle : {0.0, 1.2, 2.5, 3.8, 5.0})
        many.push_back(turned(clinical_field(10, {85}), angle, {0, 1, 0}));
    add("more fans than run at once", many);

    add("a CT so wide that parts of its rows go to the GPU",
        {turned(clinical_field(10, {90}), 0.2, {1, 1, 0})});
    jobs.back().patient = layered_tank(320);

    Field beside = clinical_field(10, {100});
    beside.patient_from_gantry.translation().x() = 72;
    add("a beam that grazes the patient", {beside});
    beside.patient_from_gantry.translation().x() = 170;
    add("a beam that misses the patient", {beside}, false);
    beside.patient_from_gantry.translation() = Eigen::Vector3d(0, 0, 2000);
    add("a beam that starts behind the patient", {beside}, false);
    return jobs;
}

}  // namespace braggtrace::test
