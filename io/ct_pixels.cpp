#include "io/ct_pixels.hpp"

#include <algorithm>
#include <cmath>

#include "core/patient.hpp"

// The loops over pixels keep to 16-bit arithmetic where they can, and vectorise.

namespace braggtrace {
namespace {

constexpr int highest_word = 32767;

std::int16_t as_word(int value) {
    return static_cast<std::int16_t>(value);
}

std::int16_t saturated_word(int value) {
    return as_word(std::clamp(value, -highest_word - 1, highest_word));
}

/// Calls `to_hu` with each stored value minus `bias`, which fits a signed word whatever the representation.
template <class Rescale>
void rescale_words(std::span<std::int16_t> words, const CtCoding& coding, int bias, Rescale to_hu) {
    const std::int16_t flip = as_word(bias);
    const std::int16_t first_padding = saturated_word(coding.first_padding - bias);
    const std::int16_t last_padding = saturated_word(coding.last_padding - bias);
    for (std::int16_t& word : words) {
        const std::int16_t value = as_word(word ^ flip);
        const std::int16_t hu = to_hu(value);
        word = value >= first_padding && value <= last_padding ? air_hu : hu;
    }
}

}  // namespace

bool exceeds_bits_stored(std::span<const std::int16_t> words, const CtCoding& coding) {
    if (coding.bits_stored == 16) return false;
    const int half_range = coding.is_signed ? 1 << (coding.bits_stored - 1) : 0;
    std::uint16_t all_bits = 0;
    for (const std::int16_t word : words) all_bits |= static_cast<std::uint16_t>(word + half_range);
    return all_bits >> coding.bits_stored != 0;
}

void SpareBitEvidence::add(std::span<const std::int16_t> words, const CtCoding& coding) {
    constexpr double top_of_usual_scale = 3071;
    constexpr double top_of_extended_scale = 30710;
    constexpr double lowest_filler = -4096;
    for (const std::int16_t word : words) {
        const int value = coding.value_of(word);
        if (value >= coding.first_padding && value <= coding.last_padding) continue;
        const double hu = coding.slope * value + coding.intercept;
        any_set_ |= static_cast<std::uint16_t>(word) >> coding.bits_stored != 0;
        any_absurd_ |= hu > top_of_extended_scale || hu < lowest_filler;
        metal_voxels_ += hu > top_of_usual_scale ? 1 : 0;
    }
}

bool SpareBitEvidence::are_part_of_the_values(std::size_t series_voxels) const {
    return any_set_ && !any_absurd_ && metal_voxels_ < series_voxels / 10;
}

void drop_spare_bits(std::span<std::int16_t> words, const CtCoding& coding) {
    const int mask = (1 << coding.bits_stored) - 1;
    const int sign = coding.is_signed ? 1 << (coding.bits_stored - 1) : 0;
    for (std::int16_t& word : words) {
        const int value = coding.value_of(word);
        if (value < coding.first_padding || value > coding.last_padding)
            word = as_word(((word & mask) ^ sign) - sign);
    }
}

void convert_to_hu(std::span<std::int16_t> words, const CtCoding& coding) {
    const int bias = coding.is_signed ? 0 : highest_word + 1;
    const double offset = coding.slope * bias + coding.intercept;
    if (coding.slope == 1 && offset == std::round(offset) && std::abs(offset) <= highest_word) {
        const int shift = static_cast<int>(offset);
        const std::int16_t low = saturated_word(air_hu - shift);
        const std::int16_t high = saturated_word(highest_word - shift);
        if (low + shift >= air_hu) {
            rescale_words(words, coding, bias, [=](std::int16_t value) {
                return as_word(std::min(std::max(value, low), high) + shift);
            });
            return;
        }
    }
    const auto slope = static_cast<float>(coding.slope);
    // Counting from air keeps the sum positive, so that the cast rounds it.
    const auto above_air = static_cast<float>(offset - air_hu + 0.5);
    rescale_words(words, coding, bias, [=](std::int16_t value) {
        const float hu =
            std::clamp(slope * static_cast<float>(value) + above_air, 0.f, float{highest_word - air_hu});
        return as_word(static_cast<int>(hu) + air_hu);
    });
}

}  // namespace braggtrace
