#pragma once

#include <string>

#include "app/report/html.hpp"
#include "io/png.hpp"

namespace braggtrace {

/// Colours for values. Entry 0 of the palette is clear; the others run from `low` to `high`.
struct ColourScale {
    std::string unit;
    double low = 0;
    double high = 1;
    Palette palette{};

    /// Values beyond the ends take the ends' colours, and NaN is clear.
    std::uint8_t index(double value) const;
    /// An upright bar with its ticks and unit, as SVG.
    Html bar() const;
};

/// Grey, for CT numbers from lung to bone.
ColourScale ct_scale();
/// Viridis, which is clear under 5 % of the maximum.
ColourScale dose_scale(double maximum, const std::string& unit);
/// Blue through white to red.
ColourScale difference_scale(double limit, const std::string& unit);
/// Blues for points that pass, oranges for those that fail, and clear for those that do not count.
ColourScale gamma_scale();

}  // namespace braggtrace
