#include <algorithm>
#include <vector>

#include "kernels/cpu/stages.hpp"
#include "kernels/stages/deposit.hpp"

namespace braggtrace::cpu {
namespace {

/// Outputs that are summed together, in vector registers.
constexpr int run = 32;

/// sums[i] += Σ taps[t] × input[t × stride + i], over the taps from `first` to `last`.
void filter_run(const Rung& rung, int first, int last, const float* input, std::ptrdiff_t stride,
                float* sums) {
    alignas(64) float total[run];
    std::copy_n(sums, run, total);
    for (int t = std::max(first, rung.first_tap); t <= std::min(last, rung.radius); ++t) {
        const float tap = rung.taps[Rung::centre + t];
        const float* line = input + t * stride;
#pragma omp simd
        for (int i = 0; i < run; ++i) total[i] += tap * line[i];
    }
    std::copy_n(total, run, sums);
}

/// The sum over the rungs of one plane, on the fan's window.
class PlaneSum {
  public:
    void start(const Fan& fan) {
        window_ = fan.window;
        width_ = fan.geometry.width;
        height_ = fan.geometry.height;
        padded_width_ = (window_.width + run - 1) / run * run;
        staged_.assign(width_ + 2 * run, 0);
        filtered_.resize(static_cast<std::size_t>(padded_width_) * height_);
        sums_.assign(static_cast<std::size_t>(padded_width_) * window_.height, 0);
    }

    /// `dose_at` takes a ray to its dose on the rung.
    template <class DoseAt>
    void add(const Rung& rung, DoseAt dose_at) {
        int first_row = height_;
        int last_row = -1;
        for (int row = 0; row < height_; ++row) {
            float* filtered = &filtered_[row * padded_width_];
            std::fill_n(filtered, padded_width_, 0.0f);
            float* staged = &staged_[run];
            int first = width_;
            int last = -1;
#pragma omp simd reduction(min : first) reduction(max : last)
            for (int column = 0; column < width_; ++column) {
                const float dose = dose_at(row * width_ + column);
                staged[column] = dose;
                first = std::min(first, dose > 0 ? column : width_);
                last = std::max(last, dose > 0 ? column : -1);
            }
            if (last < 0) continue;
            first_row = std::min(first_row, row);
            last_row = row;
            for (int x = 0; x < padded_width_; x += run) {
                const int column = window_.column + x;
                filter_run(rung, first - column - (run - 1), last - column, staged + column, 1, filtered + x);
            }
        }
        const int end = std::min(window_.height, last_row + rung.radius + 1 - window_.row);
        for (int y = std::max(0, first_row - rung.radius - window_.row); y < end; ++y) {
            const int row = window_.row + y;
            for (int x = 0; x < padded_width_; x += run)
                filter_run(rung, first_row - row, last_row - row, filtered_.data() + row * padded_width_ + x,
                           padded_width_, &sums_[y * padded_width_ + x]);
        }
    }

    void copy_to(float* plane) const {
        for (int y = 0; y < window_.height; ++y)
            std::copy_n(&sums_[y * padded_width_], window_.width, plane + y * window_.width);
    }

  private:
    Window window_{};
    int width_ = 0;
    int height_ = 0;
    int padded_width_ = 0;
    std::vector<float> staged_;  ///< one row, with a run of zeros on each side
    std::vector<float> filtered_;
    std::vector<float> sums_;
};

template <FanKind kind>
void add_rungs(const Ladder& ladder, const Fan& fan, int plane, const float* deposits, PlaneSum& sum) {
    float widest = widest_variance;
    if constexpr (kind == FanKind::core) {
        const float* doses = deposits + fan.cell(0, plane);
        const float* variances = doses + fan.cells();
        widest = -1;
#pragma omp simd reduction(max : widest)
        for (int ray = 0; ray < fan.geometry.rays(); ++ray)
            widest = at_least(variances[ray] - (doses[ray] > 0 ? 0 : 2 * widest_variance), widest);
    }
    for (int index = 0; index < ladder_rungs && ladder.rungs[index].share.below < widest; ++index) {
        sum.add(ladder.rungs[index], RungDoses<kind>(fan, deposits, plane, ladder, index));
    }
}

}  // namespace

BT_VECTORISED void superpose_plane(const Ladder& ladder, const Fan& fan, int plane, const float* deposits,
                                   float* fan_dose) {
    static thread_local PlaneSum sum;
    sum.start(fan);
    if (fan.kind == FanKind::core) {
        add_rungs<FanKind::core>(ladder, fan, plane, deposits, sum);
    } else {
        add_rungs<FanKind::halo>(ladder, fan, plane, deposits, sum);
    }
    sum.copy_to(fan_dose + static_cast<std::size_t>(plane) * fan.window.rays());
}

}  // namespace braggtrace::cpu
