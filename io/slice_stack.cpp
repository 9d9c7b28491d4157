#include "io/slice_stack.hpp"

#include "core/dose_grid.hpp"

namespace braggtrace {

bool is_evenly_spaced(std::span<const double> heights) {
    const double step = (heights.back() - heights.front()) / static_cast<double>(heights.size() - 1);
    for (std::size_t k = 1; k < heights.size(); ++k)
        if (std::abs(heights.front() + static_cast<double>(k) * step - heights[k]) > slice_position_tolerance)
            return false;
    return true;
}

Grid finest_grid(const Grid& stack, std::span<const double> heights, std::string_view what) {
    // Where two ranges of a scan meet, one step may be tiny. It must not multiply the whole volume.
    constexpr double finest_useful_step = 0.5;
    const double extent = heights.back() - heights.front();
    double step = extent;
    for (std::size_t k = 1; k < heights.size(); ++k) step = std::min(step, heights[k] - heights[k - 1]);
    const double steps =
        std::max(std::round(extent / std::max(step, finest_useful_step)), stack.size.z() - 1.0);
    check_voxel_count(Eigen::Vector3d(stack.size.x(), stack.size.y(), steps + 1), what);

    Grid grid = stack;
    grid.size.z() = static_cast<int>(steps) + 1;
    grid.steps.col(2) *= (stack.size.z() - 1) / steps;
    return grid;
}

}  // namespace braggtrace
