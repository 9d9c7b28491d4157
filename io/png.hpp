#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

namespace braggtrace {

/// Red, green, blue and opacity for each value of a pixel.
using Palette = std::array<std::array<std::uint8_t, 4>, 256>;

/// A PNG image as a `data:` URL, for pages that need no other file. The rows run from the top.
std::string png_data_url(std::span<const std::uint8_t> pixels, int width, const Palette& palette);

}  // namespace braggtrace
