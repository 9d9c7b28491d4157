#pragma once

#include <cstdint>
#include <span>

namespace braggtrace {

/// How one slice's 16-bit words become CT numbers.
struct CtCoding {
    bool is_signed = false;
    int bits_stored = 16;
    double slope = 1;
    double intercept = 0;
    /// The stored values that mark pixels outside the scan. None by default.
    int first_padding = 1;
    int last_padding = 0;

    /// The stored value that all 16 bits of a word spell.
    int value_of(int word) const {
        return is_signed ? static_cast<std::int16_t>(word) : static_cast<std::uint16_t>(word);
    }
};

/// Whether a word would change if only the stored bits counted.
bool exceeds_bits_stored(std::span<const std::int16_t> words, const CtCoding& coding);

/// The bits above BitsStored mean nothing by the standard, but some scanners let metal run over into them,
/// and dropping them would turn it into tissue. This gathers what tells the two apart.
class SpareBitEvidence {
  public:
    void add(std::span<const std::int16_t> words, const CtCoding& coding);
    bool are_part_of_the_values(std::size_t series_voxels) const;

  private:
    bool any_set_ = false;
    bool any_absurd_ = false;
    std::size_t metal_voxels_ = 0;
};

void drop_spare_bits(std::span<std::int16_t> words, const CtCoding& coding);

/// In place. Padding, and all below `air_hu`, becomes `air_hu`.
void convert_to_hu(std::span<std::int16_t> words, const CtCoding& coding);

}  // namespace braggtrace
