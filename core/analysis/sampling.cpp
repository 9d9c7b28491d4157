#include "core/analysis/sampling.hpp"

namespace braggtrace {

float sample_at(const Volume<float>& volume, const Eigen::Vector3d& point, float outside) {
    return sample(volume, (volume.grid.index_from_patient() * point).cast<float>(), outside);
}

Volume<float> resample(const Volume<float>& volume, const Grid& grid, float outside) {
    Volume<float> result(grid, 1);
    for_each_voxel_above(result, 0, volume.grid, [&](int /*slice*/, std::size_t offset, const auto& index) {
        result.values[offset] = sample(volume, index, outside);
    });
    return result;
}

float maximum(const Volume<float>& volume) {
    if (volume.values.empty()) return 0;
    const auto pixels = static_cast<Eigen::Index>(volume.grid.offset(0, 0, 1));
    std::vector<float> highest(volume.grid.size.z());
    parallel_for(volume.grid.size.z(),
                 [&](int k) { highest[k] = Eigen::ArrayXf::Map(&volume(0, 0, k), pixels).maxCoeff(); });
    return std::ranges::max(highest);
}

void scale(Volume<float>& volume, double factor) {
    Eigen::ArrayXf::Map(volume.values.data(), std::ssize(volume.values)) *= static_cast<float>(factor);
}

Eigen::Vector3d voxel_centre(const Grid& grid, std::size_t offset) {
    const std::size_t row = offset / grid.size.x();
    const Eigen::Vector3<std::size_t> index(offset % grid.size.x(), row % grid.size.y(), row / grid.size.y());
    return grid.patient_from_index() * index.cast<double>();
}

}  // namespace braggtrace
