#pragma once

#include <string>
#include <vector>

#include "app/report/html.hpp"

namespace braggtrace {

/// One of a few colours that colour-blind readers can tell apart. They repeat after `distinct_colours`.
const char* distinct_colour(std::size_t index);
inline constexpr std::size_t distinct_colours = 6;

enum class Stroke { solid, dashed, band };

struct Pen {
    const char* colour = "#000";
    Stroke stroke = Stroke::solid;
};

struct Curve {
    Pen pen;
    /// A NaN in y breaks the line. A band's points are its outline.
    std::vector<std::array<double, 2>> points;
};

struct Axis {
    std::string label;
    double low = 0;
    double high = 1;
};

/// A chart as SVG. `width` and `height` set its shape and the size of its lettering: the page is 800 wide.
Html chart(const Axis& x, const Axis& y, const std::vector<Curve>& curves, int width, int height);

Html legend_entry(const Pen& pen, const Html& name);

/// Round values from `low` to `high`, at most `most` steps apart in all.
std::vector<double> tick_values(double low, double high, int most);

/// The least of 1, 2 or 5 times a power of ten that is at least `value`.
double round_step(double value);

}  // namespace braggtrace
