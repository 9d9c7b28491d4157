#include "app/report/colour_scale.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "app/report/chart.hpp"
#include "core/analysis/gamma.hpp"

namespace braggtrace {
namespace {

/// Fills entries with a blend through evenly spaced colours, given as 0xRRGGBB.
void blend_colours(std::span<Palette::value_type> entries, const std::vector<unsigned>& stops,
                   std::uint8_t opacity) {
    for (std::size_t n = 0; n < entries.size(); ++n) {
        const double place =
            static_cast<double>(n * (stops.size() - 1)) / static_cast<double>(entries.size() - 1);
        const std::size_t stop = std::min(static_cast<std::size_t>(place), stops.size() - 2);
        const auto channel = [&](int shift) {
            return static_cast<std::uint8_t>(
                std::lround(std::lerp(stops[stop] >> shift & 255, stops[stop + 1] >> shift & 255,
                                      place - static_cast<double>(stop))));
        };
        entries[n] = {channel(16), channel(8), channel(0), opacity};
    }
}

ColourScale blended_scale(ColourScale scale, const std::vector<unsigned>& stops, std::uint8_t opacity) {
    blend_colours(std::span(scale.palette).subspan(1), stops, opacity);
    return scale;
}

}  // namespace

std::uint8_t ColourScale::index(double value) const {
    if (std::isnan(value)) return 0;
    return static_cast<std::uint8_t>(std::clamp(std::ceil((value - low) / (high - low) * 254), 1.0, 255.0));
}

Html ColourScale::bar() const {
    constexpr double top = 20;
    constexpr double length = 228;
    std::vector<std::uint8_t> pixels(palette.size() - 1);
    std::iota(pixels.rbegin(), pixels.rend(), 1);
    Html svg =
        html(R"(<text x="3" y="10">{0}</text><rect x="4" y="{1}" width="14" height="{2}" fill="#888"/>)"
             R"(<image x="4" y="{1}" width="14" height="{2}" preserveAspectRatio="none" href="{3}"/>)",
             unit, top, length, png_data_url(pixels, 1, palette));
    for (const double tick : tick_values(low, high, 8)) {
        const double y = top + length * (high - tick) / (high - low);
        svg += html(R"(<path class="frame" d="M18 {:.1f}h4"/><text x="24" y="{:.1f}">{:g}</text>)", y, y + 4,
                    tick);
    }
    return html(R"(<svg viewBox="0 0 62 254">{}</svg>)", svg);
}

ColourScale ct_scale() {
    return blended_scale({"HU", -1000, 1000}, {0x000000, 0x202020, 0x707070, 0xe0e0e0, 0xffffff}, 255);
}

ColourScale dose_scale(double maximum, const std::string& unit) {
    ColourScale scale = blended_scale(
        {unit, 0, maximum},
        {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}, 190);
    std::fill_n(scale.palette.begin(), scale.index(0.05 * maximum), Palette::value_type{});
    return scale;
}

ColourScale difference_scale(double limit, const std::string& unit) {
    // ColorBrewer's RdBu.
    return blended_scale({unit, -limit, limit}, {0x2166ac, 0x67a9cf, 0xf7f7f7, 0xef8a62, 0xb2182b}, 235);
}

ColourScale gamma_scale() {
    ColourScale scale{"γ", 0, gamma_cap};
    const std::span entries(scale.palette);
    const std::size_t passing = scale.index(1);
    blend_colours(entries.subspan(1, passing), {0xf0f6fc, 0x9ecae1, 0x3182bd}, 235);
    blend_colours(entries.subspan(1 + passing), {0xffb000, 0xd95f0e, 0x7f2704}, 255);
    return scale;
}

}  // namespace braggtrace
