#include "tests/kernels/direct_sum.hpp"

#include <Eigen/Core>
#include <random>

#include "kernels/cpu/stages.hpp"
#include "tests/support/catch.hpp"

namespace braggtrace::test {
namespace {

/// How a ray's dose falls on the window, by its offsets from each column and row.
using DirectKernel = Eigen::MatrixXd (*)(const Eigen::ArrayXi&, const Eigen::ArrayXi&, float variance);

Eigen::MatrixXd ladder_kernel(const Eigen::ArrayXi& columns, const Eigen::ArrayXi& rows, float variance) {
    Eigen::MatrixXd sum = Eigen::MatrixXd::Zero(columns.size(), rows.size());
    for (const Rung& rung : variance_ladder().rungs) {
        if (rung.share(variance) == 0) continue;
        const auto tap = [&](int offset) -> double {
            return std::abs(offset) <= rung.radius ? rung.taps[Rung::centre + offset] : 0;
        };
        const Eigen::VectorXd along_x = columns.unaryExpr(tap) * double{rung.share(variance)};
        const Eigen::VectorXd along_y = rows.unaryExpr(tap);
        sum.noalias() += along_x * along_y.transpose();
    }
    return sum;
}

Eigen::MatrixXd gaussian_kernel(const Eigen::ArrayXi& columns, const Eigen::ArrayXi& rows, float variance) {
    const auto profile = [&](const Eigen::ArrayXi& offsets) -> Eigen::VectorXd {
        return (-offsets.square().cast<double>() / (2.0 * variance)).exp() /
               std::sqrt(2 * std::numbers::pi * variance);
    };
    return profile(columns) * profile(rows).transpose();
}

Fan flat_fan(FanKind kind, int width, int height, Window window) {
    Fan fan{};
    fan.kind = kind;
    fan.geometry.width = width;
    fan.geometry.height = height;
    fan.geometry.intervals = 1;
    fan.window = window;
    return fan;
}

/// The largest error over the largest dose. `deposit_at` takes a column and a row.
double superposition_error(const Superposition& superpose, const Fan& fan, DirectKernel kernel,
                           const std::function<Deposit(int, int)>& deposit_at) {
    const Window& window = fan.window;
    std::vector<float> deposits(fan.deposit_arrays() * fan.cells());
    Eigen::MatrixXd expected = Eigen::MatrixXd::Zero(window.width, window.height);
    for (int ray = 0; ray < fan.geometry.rays(); ++ray) {
        const int column = ray % fan.geometry.width;
        const int row = ray / fan.geometry.width;
        const auto [dose, variance] = deposit_at(column, row);
        if (dose == 0) continue;
        if (fan.kind == FanKind::core) {
            deposits[ray] = dose;
            deposits[fan.cells() + ray] = variance;
        } else {
            for (int rung = 0; rung < ladder_rungs; ++rung)
                deposits[rung * fan.cells() + ray] = dose * variance_ladder().rungs[rung].share(variance);
        }
        expected +=
            dose *
            kernel(Eigen::ArrayXi::LinSpaced(window.width, 0, window.width - 1) + window.column - column,
                   Eigen::ArrayXi::LinSpaced(window.height, 0, window.height - 1) + window.row - row,
                   variance);
    }
    const std::vector<float> result = superpose(fan, deposits);
    const Eigen::MatrixXd error =
        Eigen::MatrixXf::Map(result.data(), window.width, window.height).cast<double>() - expected;
    return error.cwiseAbs().maxCoeff<Eigen::PropagateNaN>() / expected.maxCoeff();
}

}  // namespace

void check_against_direct_sum(const Superposition& superpose) {
    std::seed_seq seed{11};
    std::mt19937 random(seed);
    std::uniform_real_distribution<float> unit;
    for (const FanKind kind : {FanKind::core, FanKind::halo}) {
        // Sparse noise on each rung must come out as the rung's own taps, to rounding.
        for (const Fan& fan :
             {flat_fan(kind, 9, 7, {-30, -55, 75, 120}), flat_fan(kind, 150, 140, {50, 49, 35, 33}),
              flat_fan(kind, 32, 32, {0, 0, 32, 32})}) {
            for (const float highest : {0.0f, 0.5f, 8.0f, widest_variance}) {
                CAPTURE(kind, fan.geometry.width, highest);
                const float density = 200.0f / static_cast<float>(fan.geometry.rays());
                CHECK(superposition_error(superpose, fan, ladder_kernel, [&](int, int) {
                          return Deposit{unit(random) < density ? 1 + unit(random) : 0,
                                         highest * unit(random)};
                      }) < 1e-5);
            }
        }
        // A spot, with its own variance on each ray, must come out as the sum of true Gaussians.
        for (const auto& [typical, tolerance] : {std::pair{1.0f, 0.005}, {6.0f, 0.02}, {150.0f, 0.03}}) {
            CAPTURE(kind, typical);
            CHECK(superposition_error(
                      superpose, flat_fan(kind, 21, 21, {-9, -9, 40, 40}), gaussian_kernel,
                      [&, variance = typical](int x, int y) {
                          return Deposit{
                              std::exp(-static_cast<float>((x - 10) * (x - 10) + (y - 10) * (y - 10)) / 18),
                              variance * (0.7f + 0.03f * static_cast<float>(x))};
                      }) < tolerance);
        }
    }
}

TEST_CASE("CPU: the ladder matches a direct sum in double precision") {
    check_against_direct_sum([](const Fan& fan, const std::vector<float>& deposits) {
        std::vector<float> dose(fan.window.rays());
        cpu::superpose_plane(variance_ladder(), fan, 0, deposits.data(), dose.data());
        return dose;
    });
}

}  // namespace braggtrace::test
