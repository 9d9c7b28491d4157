#include "kernels/plan/shadow.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "core/physics/ladder.hpp"

namespace braggtrace {
namespace {

/// Where a line of constant y enters (+1) or leaves (−1) a block's outline.
struct OutlineCrossing {
    double x;
    int change;
    bool of_aperture;
};

std::vector<OutlineCrossing> cross_outlines(std::span<const Block> blocks, double y) {
    std::vector<OutlineCrossing> crossings;
    for (const Block& block : blocks) {
        const auto first = std::ssize(crossings);
        Eigen::Vector2d from = block.outline.back();
        for (const Eigen::Vector2d& to : block.outline) {
            if ((from.y() > y) != (to.y() > y))
                crossings.push_back({std::lerp(from.x(), to.x(), (y - from.y()) / (to.y() - from.y())), 0,
                                     block.is_aperture});
            from = to;
        }
        std::ranges::sort(crossings.begin() + first, crossings.end(), {}, &OutlineCrossing::x);
        for (auto i = first; i < std::ssize(crossings); ++i)
            crossings[i].change = (i - first) % 2 == 0 ? 1 : -1;
    }
    std::ranges::sort(crossings, {}, &OutlineCrossing::x);
    return crossings;
}

/// Exact along x. Along y it is sampled on lines, which on a core fan lie about 0.1 mm apart.
Eigen::ArrayXXf open_share(std::span<const Block> blocks, const FanGeometry& fan) {
    constexpr int lines = 16;
    const Eigen::ArrayXf right_edges =
        Eigen::ArrayXf::LinSpaced(fan.width, fan.left, fan.ray_x(fan.width - 1)) + fan.pitch / 2;
    const bool has_aperture = std::ranges::any_of(blocks, &Block::is_aperture);
    Eigen::ArrayXXf open = Eigen::ArrayXXf::Constant(fan.width, fan.height, has_aperture ? 0 : 1);
    const auto add_line = [&](int line) {
        int apertures = has_aperture ? 0 : 1;
        int shields = 0;
        for (const auto& crossing :
             cross_outlines(blocks, fan.front + ((line + 0.5) / lines - 0.5) * fan.pitch)) {
            const int was_open = apertures > 0 && shields == 0;
            (crossing.of_aperture ? apertures : shields) += crossing.change;
            const int is_open = apertures > 0 && shields == 0;
            const auto beyond = ((right_edges - static_cast<float>(crossing.x)) / fan.pitch).max(0).min(1);
            open.col(line / lines) +=
                beyond * (static_cast<float>(is_open - was_open) / static_cast<float>(lines));
        }
    };
    parallel_for(fan.height, [&](int row) {
        for (int line = row * lines; line < (row + 1) * lines; ++line) add_line(line);
    });
    // The rounding of many steps up and down must not leak protons through a block.
    return (open < 1e-4f).select(0, open);
}

/// Blurs along the second index, repeating the edges, and transposes.
Eigen::ArrayXXf blur_and_turn(const Eigen::ArrayXXf& image, const Rung& rung) {
    Eigen::ArrayXXf blurred = Eigen::ArrayXXf::Zero(image.rows(), image.cols());
    for (Eigen::Index line = 0; line < image.cols(); ++line)
        for (int tap = -rung.radius; tap <= rung.radius; ++tap)
            blurred.col(line) += rung.taps[Rung::centre + tap] *
                                 image.col(std::clamp<Eigen::Index>(line + tap, 0, image.cols() - 1));
    return blurred.transpose();
}

}  // namespace

void append_shadows(std::span<const Block> blocks, const FanGeometry& fan, int rungs,
                    std::vector<float>& shadows) {
    const Eigen::ArrayXXf open = open_share(blocks, fan);
    const std::size_t first = shadows.size();
    shadows.resize(first + rungs * open.size());
    parallel_for(rungs, [&](int index) {
        const Rung& rung = variance_ladder().rungs[index];
        Eigen::ArrayXXf::Map(&shadows[first + index * open.size()], fan.width, fan.height) =
            blur_and_turn(blur_and_turn(open, rung), rung);
    });
}

}  // namespace braggtrace
