#include "app/report/dvh_curves.hpp"

#include <algorithm>

#include "io/csv.hpp"

namespace braggtrace {

DvhCurves::DvhCurves(std::span<const Structure> structures, double dose_maximum, std::string unit)
    : structures_(structures),
      step_(round_step(std::max(dose_maximum, 1e-6) / 1000)),
      unit_(std::move(unit)) {}

std::vector<double> DvhCurves::sampled(const Dvh& dvh) const {
    // Only a dose that is off by a large factor reaches the cap.
    std::vector<double> percents(static_cast<std::size_t>(std::min(dvh.maximum / step_, 2e4)) + 2);
    for (std::size_t n = 0; n < percents.size(); ++n)
        percents[n] = dvh.percent_at(static_cast<double>(n) * step_);
    return percents;
}

void DvhCurves::add(const std::string& name, std::span<const Dvh> dvhs, Stroke stroke) {
    Series& series = lines_.emplace_back(Series{name, stroke, {}});
    for (const Dvh& dvh : dvhs) series.percents.push_back(sampled(dvh));
}

void DvhCurves::add_to_band(std::span<const Dvh> dvhs) {
    for (std::size_t s = 0; s < dvhs.size(); ++s) {
        std::vector<double> percents = sampled(dvhs[s]);
        if (s == lowest_.percents.size()) {
            lowest_.percents.push_back(percents);
            highest_.percents.push_back(percents);
        }
        std::vector<double>& low = lowest_.percents[s];
        std::vector<double>& high = highest_.percents[s];
        const std::size_t size = std::max(percents.size(), low.size());
        for (std::vector<double>* curve : {&percents, &low, &high}) curve->resize(size);
        for (std::size_t n = 0; n < size; ++n) {
            low[n] = std::min(low[n], percents[n]);
            high[n] = std::max(high[n], percents[n]);
        }
    }
}

std::vector<const DvhCurves::Series*> DvhCurves::all_series() const {
    std::vector<const Series*> all;
    all.reserve(lines_.size() + 2);
    for (const Series& series : lines_) all.push_back(&series);
    if (!lowest_.percents.empty()) all.insert(all.end(), {&lowest_, &highest_});
    return all;
}

std::size_t DvhCurves::length(std::size_t structure) const {
    std::size_t longest = 0;
    for (const Series* series : all_series()) longest = std::max(longest, series->percents[structure].size());
    return longest;
}

Html DvhCurves::figure(std::span<const std::size_t> shown) const {
    const auto points_of = [&](const std::vector<double>& percents) {
        std::vector<std::array<double, 2>> points(percents.size());
        for (std::size_t n = 0; n < points.size(); ++n)
            points[n] = {static_cast<double>(n) * step_, percents[n]};
        return points;
    };
    std::vector<Curve> curves;
    Html names;
    double top = 0;
    for (const std::size_t s : shown) {
        if (!lowest_.percents.empty()) {
            Curve& band = curves.emplace_back(
                Curve{{distinct_colour(s), Stroke::band}, points_of(lowest_.percents[s])});
            std::ranges::reverse_copy(points_of(highest_.percents[s]), std::back_inserter(band.points));
        }
        for (const Series& line : lines_)
            curves.push_back({{distinct_colour(s), line.stroke}, points_of(line.percents[s])});
        names += legend_entry({distinct_colour(s)}, structures_[s].name);
        top = std::max(top, static_cast<double>(length(s)) * step_);
    }
    Html strokes;
    for (const Series& line : lines_) strokes += legend_entry({"#000", line.stroke}, line.name);
    if (!lowest_.percents.empty()) strokes += legend_entry({"#000", Stroke::band}, "all scenarios");
    return html("<figure><div class=\"legend\">{}</div><div class=\"legend\">{}</div>{}</figure>\n", strokes,
                names, chart({"Dose, " + unit_, 0, 1.02 * top}, {"Volume, %", 0, 102}, curves, 800, 300));
}

Html DvhCurves::figures() const {
    constexpr std::size_t least_length = 20;  // steps: 2 to 5 % of the maximum dose
    Html all;
    std::vector<std::size_t> shown;
    for (std::size_t s = 0; s < structures_.size(); ++s) {
        if (length(s) < least_length) continue;
        if (std::ranges::count(shown, distinct_colour(s), distinct_colour) > 0)
            all += figure(std::exchange(shown, {}));
        shown.push_back(s);
    }
    return shown.empty() ? all : all + figure(shown);
}

std::string DvhCurves::csv() const {
    const std::vector<const Series*> columns = all_series();
    std::string text = csv_text("dose, " + unit_);
    std::size_t rows = 0;
    for (std::size_t s = 0; s < structures_.size(); ++s) {
        rows = std::max(rows, length(s));
        for (const Series* series : columns) {
            text += ',' + csv_text(fmt::format("{}, {}, volume %", structures_[s].name, series->name));
        }
    }
    for (std::size_t n = 0; n < rows; ++n) {
        text += fmt::format("\n{:g}", static_cast<double>(n) * step_);
        for (std::size_t s = 0; s < structures_.size(); ++s) {
            for (const Series* series : columns) {
                text += fmt::format(",{:.3f}", n < series->percents[s].size() ? series->percents[s][n] : 0);
            }
        }
    }
    return text + "\n";
}

}  // namespace braggtrace
