#include "kernels/plan/ct_box.hpp"

namespace braggtrace {

Eigen::AlignedBox3i whole_box(const Grid& ct) {
    return {Eigen::Vector3i::Zero(), Eigen::Vector3i(ct.size.array() - 1)};
}

Eigen::AlignedBox3i sampled_box(const Schedule& schedule, const Grid& ct) {
    Eigen::AlignedBox3f box;
    for (const Fan& fan : schedule.fans) {
        const FanGeometry& geometry = fan.geometry;
        for (const int column : {0, geometry.width - 1}) {
            for (const int row : {0, geometry.height - 1}) {
                for (const int plane : {0, geometry.planes()}) {
                    const Point index =
                        fan.patient_index_from_fan(geometry.position(column, row, geometry.plane_z(plane)));
                    box.extend(Eigen::Vector3f(index.x, index.y, index.z));
                }
            }
        }
    }
    // A sample reads the next voxel too, also where it is clamped to the image; one more allows for rounding.
    const Eigen::Array3f last = ct.size.array().cast<float>() - 1;
    return {Eigen::Vector3i((box.min().array().min(last) - 2).max(0).cast<int>()),
            Eigen::Vector3i((box.max().array().max(0) + 2).min(last).cast<int>())};
}

PatientView view_of(const Patient& patient, const Eigen::AlignedBox3i& box, const std::int16_t* codes) {
    const Grid& grid = patient.codes.grid;
    const int row = box.sizes().x() + 1;
    const int slice = row * (box.sizes().y() + 1);
    const Eigen::Array3f sharpness = (grid.spacing().array() / sample_size).max(1).cast<float>();
    return {codes,
            -box.min().dot(Eigen::Vector3i(1, row, slice)),
            row,
            slice,
            patient.material_table(),
            {grid.size.x(), grid.size.y(), grid.size.z()},
            {sharpness.x(), sharpness.y(), sharpness.z()}};
}

PatientView view_of(const Patient& patient) {
    return view_of(patient, whole_box(patient.codes.grid), patient.codes.values.data());
}

}  // namespace braggtrace
