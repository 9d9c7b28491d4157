#include <algorithm>
#include <limits>

#include "core/buffer.hpp"
#include "kernels/cpu/stages.hpp"
#include "kernels/stages/deposit.hpp"

namespace braggtrace::cpu {
namespace {

/// Outputs are summed in blocks of a few rows, whose multiply-adds do not wait for each other.
constexpr int strip = 4;
constexpr int run = vector_lanes;
static_assert(strip - 1 <= Rung::padding, "a block's rows share one loop over the taps");

/// The first and last of some columns or rows that hold any dose.
struct LitRange {
    int first = std::numeric_limits<int>::max();
    int last = -1;

    bool is_empty() const { return last < first; }
};

/// The sum over the rungs of one plane, on the fan's window.
class PlaneSum {
  public:
    void start(const Fan& fan) {
        window_ = fan.window;
        width_ = fan.geometry.width;
        height_ = fan.geometry.height;
        padded_width_ = round_up(window_.width, run);
        staged_width_ = round_up(width_, run) + 2 * run;
        on_rung_.assign(width_ * round_up(height_, strip) + run, 0);
        staged_.assign(static_cast<std::size_t>(strip) * staged_width_, 0);
        filtered_.resize(static_cast<std::size_t>(padded_width_) * round_up(height_, strip));
        sums_.assign(static_cast<std::size_t>(padded_width_) * round_up(window_.height, strip), 0);
    }

    /// `dose_at` takes a ray to its dose on the rung.
    template <class DoseAt>
    void add(const Rung& rung, DoseAt dose_at) {
        float* on_rung = on_rung_.data();
        const int rays = width_ * height_;
        for (int ray = 0; ray < rays; ++ray) on_rung[ray] = dose_at(ray);

        LitRange rows;
        for (int top = 0; top < height_; top += strip) {
            const LitRange columns = lit_columns(top);
            if (columns.is_empty()) continue;
            for (int index = 0; index < strip; ++index)
                std::copy_n(&on_rung_[(top + index) * width_], width_, staged_row(index));
            if (rows.is_empty()) {
                rows.first = top;
            } else {
                std::fill(filtered_row(rows.last + 1), filtered_row(top), 0.0f);
            }
            rows.last = std::min(top + strip, height_) - 1;
            for (int x = 0; x < padded_width_; x += run) filter_along_x(rung, columns, x, top);
        }
        if (rows.is_empty()) return;
        const int end = std::min(window_.height, rows.last + rung.radius + 1 - window_.row);
        for (int y = std::max(0, rows.first - rung.radius - window_.row) / strip * strip; y < end; y += strip)
            for (int x = 0; x < padded_width_; x += run) filter_along_y(rung, rows, x, y);
    }

    void copy_to(float* plane) const {
        for (int y = 0; y < window_.height; ++y)
            std::copy_n(&sums_[y * padded_width_], window_.width, plane + y * window_.width);
    }

  private:
    float* staged_row(int index) { return &staged_[index * staged_width_ + run]; }
    float* filtered_row(int row) { return filtered_.data() + row * padded_width_; }

    /// Looks in whole runs, since a row's odd end would cost more than the rest of it. What it sees of the
    /// next row can only widen the result.
    LitRange lit_columns(int top) const {
        const int width = width_;
        const int end = round_up(width, run);
        const float* doses = &on_rung_[top * width];
        int first = width;
        int last = -1;
#pragma omp simd reduction(min : first) reduction(max : last)
        for (int column = 0; column < end; ++column) {
            float total = 0;
            for (int index = 0; index < strip; ++index) total += doses[index * width + column];
            first = std::min(first, total > 0 ? column : width);
            last = std::max(last, total > 0 ? column : -1);
        }
        return {first, std::min(last, width - 1)};
    }

    void filter_along_x(const Rung& rung, LitRange columns, int x, int top) {
        const int column = window_.column + x;
        const int last = std::min(columns.last - column, rung.radius);
        alignas(64) float totals[strip][run] = {};
        for (int tap = std::max(columns.first - column - (run - 1), rung.first_tap); tap <= last; ++tap) {
            const float weight = rung.taps[Rung::centre + tap];
            for (int index = 0; index < strip; ++index) {
                const float* inputs = staged_row(index) + (column + tap);
#pragma omp simd
                for (int i = 0; i < run; ++i) totals[index][i] += weight * inputs[i];
            }
        }
        for (int index = 0; index < strip; ++index) {
            float* outputs = filtered_row(top + index) + x;
#pragma omp simd
            for (int i = 0; i < run; ++i) outputs[i] = totals[index][i];
        }
    }

    void filter_along_y(const Rung& rung, LitRange rows, int x, int y) {
        const int top = window_.row + y;
        const int last = std::min(rows.last, top + strip - 1 + rung.radius);
        alignas(64) float totals[strip][run] = {};
        for (int row = std::max(rows.first, top - rung.radius); row <= last; ++row) {
            const float* inputs = filtered_row(row) + x;
            for (int index = 0; index < strip; ++index) {
                const float weight = rung.taps[Rung::centre + row - top - index];
#pragma omp simd
                for (int i = 0; i < run; ++i) totals[index][i] += weight * inputs[i];
            }
        }
        for (int index = 0; index < strip; ++index) {
            float* outputs = &sums_[(y + index) * padded_width_ + x];
#pragma omp simd
            for (int i = 0; i < run; ++i) outputs[i] += totals[index][i];
        }
    }

    Window window_{};
    int width_ = 0;
    int height_ = 0;
    int padded_width_ = 0;
    int staged_width_ = 0;
    Buffer<float> on_rung_;  ///< with zeros up to a whole strip, and a run beyond
    Buffer<float> staged_;   ///< a strip, with a run of zeros on each side
    Buffer<float> filtered_;
    Buffer<float> sums_;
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
