#include "data/derive/monte_carlo_table.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>
#include <stdexcept>

namespace braggtrace {
namespace {

constexpr int leading_columns = 3;  // depth, dose and LET

MonteCarloTable read_monte_carlo_table(const std::filesystem::path& file) {
    std::string text;
    std::getline(std::ifstream(file), text, '\0');
    std::ranges::replace(text, ',', ' ');
    std::istringstream stream(text);
    std::string name;
    for (int column = 0; column < leading_columns; ++column) stream >> name;
    std::string header;
    std::getline(stream, header);
    std::istringstream header_stream(header);
    const std::vector<double> radii(std::istream_iterator<double>(header_stream), {});
    const std::vector<double> numbers(std::istream_iterator<double>(stream), {});

    const auto columns = std::ssize(radii) + leading_columns;
    if (radii.empty() || numbers.empty() || std::ssize(numbers) % columns != 0)
        throw std::runtime_error(file.string() + " is no water table");
    const Eigen::ArrayXXd rows =
        Eigen::ArrayXXd::Map(numbers.data(), columns, std::ssize(numbers) / columns).transpose();
    // The depths are printed to four digits, which only the first holds exactly.
    return {std::stod(file.stem()),
            2 * rows(0, 0),
            rows.col(1),
            rows.col(2),
            Eigen::ArrayXd::Map(radii.data(), std::ssize(radii)),
            rows.rightCols(std::ssize(radii))};
}

}  // namespace

double distal_80(const Eigen::ArrayXd& dose) {
    Eigen::Index bin = 0;
    const double top = dose.maxCoeff(&bin);
    // The peak lies between bins: take that of the parabola through the highest three.
    const double slope = (dose[bin + 1] - dose[bin - 1]) / 2;
    const double level = 0.8 * (top + slope * slope / (2 * (2 * top - dose[bin + 1] - dose[bin - 1])));
    while (dose[bin + 1] > level) ++bin;
    return static_cast<double>(bin) + (dose[bin] - level) / (dose[bin] - dose[bin + 1]);
}

double MonteCarloTable::range() const {
    return (distal_80(dose) + 0.5) * bin_width;
}

Eigen::ArrayXd MonteCarloTable::enclosed_near(double centre, double half_width) const {
    const Eigen::ArrayXd depths = Eigen::ArrayXd::LinSpaced(dose.size(), depth(0), depth(dose.size() - 1));
    const Eigen::VectorXd weights = dose * (1 - (depths - centre).abs() / (half_width + bin_width)).max(0);
    return enclosed.matrix().transpose() * weights / weights.sum();
}

std::vector<MonteCarloTable> read_monte_carlo_tables(const std::filesystem::path& folder) {
    std::vector<MonteCarloTable> tables;
    for (const auto& entry : std::filesystem::directory_iterator(folder))
        tables.push_back(read_monte_carlo_table(entry.path()));
    std::ranges::sort(tables, {}, &MonteCarloTable::energy);
    return tables;
}

}  // namespace braggtrace
