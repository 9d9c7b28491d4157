#include "app/report/chart.hpp"

#include <array>
#include <cmath>

namespace braggtrace {
namespace {

/// An axis laid between two coordinates of the picture.
struct PlacedAxis {
    const Axis& axis;
    double start;
    double end;

    double place(double value) const {
        return std::lerp(start, end, (value - axis.low) / (axis.high - axis.low));
    }
    double middle() const { return (start + end) / 2; }
};

Html drawn_path(const Pen& pen, const std::string& path) {
    if (pen.stroke == Stroke::band)
        return html(R"(<path class="band" fill="{}" d="{}Z"/>)", pen.colour, path);
    return html(R"(<path class="curve{}" stroke="{}" d="{}"/>)",
                pen.stroke == Stroke::dashed ? " dashed" : "", pen.colour, path);
}

Html drawn_curve(const Curve& curve, const PlacedAxis& x, const PlacedAxis& y) {
    std::string path;
    bool pen_down = false;
    for (const auto& [across, up] : curve.points) {
        if (!std::isnan(up))
            path += fmt::format("{}{:.1f} {:.1f}", pen_down ? 'L' : 'M', x.place(across), y.place(up));
        pen_down = !std::isnan(up);
    }
    return drawn_path(curve.pen, path);
}

Html drawn_axes(const PlacedAxis& x, const PlacedAxis& y) {
    Html svg;
    for (const double tick : tick_values(x.axis.low, x.axis.high, static_cast<int>(x.end - x.start) / 35)) {
        svg += html(R"(<path class="grid" d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}">{4:g}</text>)",
                    x.place(tick), y.end, y.start, y.start + 13, tick);
    }
    for (const double tick : tick_values(y.axis.low, y.axis.high, static_cast<int>(y.start - y.end) / 20)) {
        svg += html(R"(<path class="grid" d="M{0} {1:.1f}H{2}"/>)", x.start, y.place(tick), x.end);
        svg += html(R"(<text x="{}" y="{:.1f}" text-anchor="end">{:g}</text>)", x.start - 4,
                    y.place(tick) + 4, tick);
    }
    svg += html(R"(<path class="frame" d="M{} {}V{}H{}"/>)", x.start, y.end, y.start, x.end);
    svg += html(R"(<text x="{}" y="{}">{}</text>)", x.middle(), y.start + 28, x.axis.label);
    return svg + html(R"svg(<text transform="translate(11 {}) rotate(-90)">{}</text>)svg", y.middle(),
                      y.axis.label);
}

}  // namespace

const char* distinct_colour(std::size_t index) {
    // Okabe and Ito's palette, without the yellow, which is too faint on paper.
    constexpr std::array<const char*, distinct_colours> colours{"#d55e00", "#0072b2", "#009e73",
                                                                "#cc79a7", "#e69f00", "#56b4e9"};
    return colours[index % colours.size()];
}

Html chart(const Axis& x, const Axis& y, const std::vector<Curve>& curves, int width, int height) {
    const PlacedAxis across{x, 42, width - 10.0};
    const PlacedAxis up{y, height - 33.0, 7};
    Html svg = drawn_axes(across, up);
    for (const Curve& curve : curves) svg += drawn_curve(curve, across, up);
    return html(
        R"(<svg viewBox="0 0 {} {}" text-anchor="middle" role="img" aria-label="{} against {}">{}</svg>)",
        width, height, y.label, x.label, svg);
}

Html legend_entry(const Pen& pen, const Html& name) {
    return html(R"(<span><svg class="swatch" viewBox="0 0 26 10">{}</svg>{}</span> )",
                drawn_path(pen, pen.stroke == Stroke::band ? "M0 0H26V10H0" : "M0 5H26"), name);
}

double round_step(double value) {
    const double decade = std::pow(10, std::floor(std::log10(value)));
    for (const double factor : {1, 2, 5}) {
        if (factor * decade >= value * (1 - 1e-9)) return factor * decade;
    }
    return 10 * decade;
}

std::vector<double> tick_values(double low, double high, int most) {
    const double step = round_step((high - low) / most);
    std::vector<double> ticks;
    for (int n = 0; n <= most; ++n) {
        const double tick = (std::ceil(low / step - 1e-9) + n) * step;
        if (tick <= high + 1e-9 * step) ticks.push_back(tick);
    }
    return ticks;
}

}  // namespace braggtrace
