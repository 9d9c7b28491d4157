#include "io/ct_slices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/dose_grid.hpp"
#include "core/parallel.hpp"
#include "io/slice_stack.hpp"
#include "io/text.hpp"

namespace braggtrace {
namespace {

constexpr double max_slice_step = 50;  // mm

std::string name_of(const CtSlice& slice) {
    const std::string path = slice.file->path().string();
    return slice.format.frames == 1 ? path : fmt::format("{}, frame {}", path, slice.frame + 1);
}

CtCoding read_ct_coding(const DicomItem& image, const DicomItem& rescale, const PixelFormat& format) {
    CtCoding coding{format.is_signed, format.bits_stored, rescale.number(DCM_RescaleSlope),
                    rescale.number(DCM_RescaleIntercept)};
    if (coding.slope <= 0 || coding.slope > 1000)
        throw rescale.error(DCM_RescaleSlope,
                            fmt::format("is {}, which no CT has; correct the file", coding.slope));
    if (std::abs(coding.intercept) > 100'000)
        throw rescale.error(DCM_RescaleIntercept,
                            fmt::format("is {}, which no CT has; correct the file", coding.intercept));
    // Whether the padding is declared signed need not agree with the pixels: its bits count.
    if (const auto padding = image.optional_integer(DCM_PixelPaddingValue)) {
        const int limit = image.optional_integer(DCM_PixelPaddingRangeLimit).value_or(*padding);
        coding.first_padding = std::min(coding.value_of(*padding), coding.value_of(limit));
        coding.last_padding = std::max(coding.value_of(*padding), coding.value_of(limit));
    }
    return coding;
}

std::vector<CtSlice> read_slices(const DicomFile& file) {
    const DicomItem image = file.root();
    const PixelFormat format = read_pixel_format(file);
    if (format.bits_allocated != 16)
        throw image.error(DCM_BitsAllocated, "is not 16; export the original CT");
    const std::vector<DicomItem> frames = image.items(DCM_PerFrameFunctionalGroupsSequence);
    const std::optional<DicomItem> shared = image.first_item(DCM_SharedFunctionalGroupsSequence);
    if (std::max<std::ptrdiff_t>(std::ssize(frames), 1) != format.frames)
        throw image.error(DCM_PerFrameFunctionalGroupsSequence,
                          "does not have one item for each frame; export the CT again");

    std::vector<CtSlice> slices;
    for (int frame = 0; frame < format.frames; ++frame) {
        // Enhanced CT keeps each group of attributes with the frame, or once for all frames.
        const auto group = [&](const DcmTagKey& tag) {
            if (frames.empty()) return file.root();
            if (const auto own = frames[frame].first_item(tag))
                return own->named(fmt::format("frame {}", frame + 1));
            return shared ? shared->first_item(tag).value_or(image) : image;
        };
        const DicomItem measures = group(DCM_PixelMeasuresSequence);
        slices.push_back({&file, frame, format,
                          read_ct_coding(image, group(DCM_PixelValueTransformationSequence), format),
                          read_image_axes(group(DCM_PlaneOrientationSequence), measures),
                          read_image_position(group(DCM_PlanePositionSequence)),
                          measures.optional_number(DCM_SliceThickness).value_or(0),
                          parse_number(image.text(DCM_InstanceNumber)).value_or(0)});
    }
    return slices;
}

/// Some scanners put a scout into the series without marking it. It lies across the slices.
void remove_unmarked_scouts(std::vector<CtSlice>& slices) {
    const auto crosses = [](const CtSlice& a, const CtSlice& b) {
        return std::abs(a.axes.col(2).dot(b.axes.col(2))) < 0.5;
    };
    constexpr int most_scouts = 3;
    const CtSlice typical = *std::ranges::min_element(
        slices.begin(), slices.begin() + std::min<std::ptrdiff_t>(most_scouts + 1, std::ssize(slices)), {},
        [&](const CtSlice& a) {
            return std::ranges::count_if(slices, [&](const CtSlice& b) { return crosses(a, b); });
        });
    const auto is_scout = [&](const CtSlice& slice) { return crosses(slice, typical); };
    if (std::ranges::count_if(slices, is_scout) <= most_scouts) std::erase_if(slices, is_scout);
}

void check_same_lattice(const CtSlice& first, const CtSlice& slice) {
    const Eigen::Vector3d far_corner(first.format.columns, first.format.rows, 0);
    if (slice.format.columns != first.format.columns || slice.format.rows != first.format.rows ||
        ((slice.axes - first.axes).cwiseAbs() * far_corner).norm() > slice_position_tolerance)
        throw InputError(
            "{}: its Rows, Columns, PixelSpacing or ImageOrientationPatient differ from those of {} in the "
            "same series; move out the images that do not belong",
            name_of(slice), name_of(first));
}

/// Appends the next slice up, unless it is a copy of the last.
void push_slice(CtStack& stack, const CtSlice& slice, double height) {
    constexpr double same_height = 0.01;
    if (!stack.slices.empty() && height - stack.heights.back() < same_height) {
        const CtSlice& last = stack.slices.back();
        const auto uid = [](const CtSlice& of) { return of.file->root().stored_text(DCM_SOPInstanceUID); };
        if (slice.frame == last.frame && uid(slice) == uid(last)) return;
        throw InputError(
            "{} and {} are different slices at the same ImagePositionPatient, {:g} mm; keep one acquisition "
            "or phase in the folder, and move out the duplicates",
            name_of(last), name_of(slice), height);
    }
    stack.slices.push_back(slice);
    stack.heights.push_back(height);
}

/// Whether the slices bear the numbers of an even stack, so that a wide step skips some.
bool is_numbered_by_height(const CtStack& stack) {
    const double first = stack.slices.front().number;
    const double per_mm =
        (stack.slices.back().number - first) / (stack.heights.back() - stack.heights.front());
    return per_mm != 0 &&
           std::ranges::equal(stack.slices, stack.heights, [&](const CtSlice& slice, double height) {
               return std::abs(first + per_mm * (height - stack.heights.front()) - slice.number) < 0.25;
           });
}

/// A scan may change its spacing, and then keeps the new one for a while or has thicker slices to match. Lost
/// slices leave one or two wide steps among narrow ones, or more if their numbers are missing too. A series
/// that was thinned on purpose also skips numbers, but for long or up to its end.
void check_no_gap(const CtStack& stack) {
    constexpr int shortest_thinned_run = 10;
    const bool skips_numbers = is_numbered_by_height(stack);
    const int steps = static_cast<int>(stack.heights.size()) - 1;
    const auto step = [&](int k) {
        return k < 0 || k >= steps ? 0 : stack.heights[k + 1] - stack.heights[k];
    };
    const double thinnest = std::ranges::min(stack.slices, {}, &CtSlice::thickness).thickness;
    for (int k = 0; k < steps; ++k) {
        const double narrow = step(k) / 1.75;
        int first = k;
        int last = k;
        while (step(first - 1) > narrow && last - first < shortest_thinned_run) --first;
        while (step(last + 1) > narrow && last - first < shortest_thinned_run) ++last;
        const int run = last - first + 1;
        const int shortest_run = skips_numbers && first > 0 && last < steps - 1 ? shortest_thinned_run : 3;
        const bool stands_out = run < shortest_run && run < steps;
        const double thickness = std::max(stack.slices[k].thickness, stack.slices[k + 1].thickness);
        const bool is_covered = thickness > thinnest && step(k) <= 1.1 * thickness;
        if ((stands_out && !is_covered) || step(k) > max_slice_step)
            throw InputError(
                "the CT has a gap of {:g} mm between {} and {} (ImagePositionPatient {:g} and {:g} mm): "
                "slices are missing; export the whole series again",
                step(k), name_of(stack.slices[k]), name_of(stack.slices[k + 1]), stack.heights[k],
                stack.heights[k + 1]);
    }
}

/// The way from the first slice to the last, which a tilted gantry turns away from their normal.
Eigen::Vector3d stack_span(const CtStack& stack) {
    const CtSlice& first = stack.slices.front();
    const double extent = stack.heights.back() - stack.heights.front();
    Eigen::Vector3d span = stack.slices.back().position - first.position;
    for (std::size_t k = 1; k < stack.slices.size(); ++k) {
        const Eigen::Vector3d in_line =
            first.position + span * (stack.heights[k] - stack.heights.front()) / extent;
        const double aside = (stack.slices[k].position - in_line).norm();
        if (aside > 2 * slice_position_tolerance)
            throw InputError(
                "{}: its ImagePositionPatient lies {:.3g} mm beside the line from the first slice to the "
                "last; export one acquisition with one field of view",
                name_of(stack.slices[k]), aside);
    }
    const Eigen::Vector3d straight = extent * first.axes.col(2);
    return (span - straight).norm() < slice_position_tolerance ? straight : span;
}

}  // namespace

CtStack stack_slices(const CtSeries& series) {
    std::vector<std::vector<CtSlice>> by_file(series.files.size());
    parallel_for(static_cast<int>(by_file.size()), [&](int i) { by_file[i] = read_slices(series.files[i]); });
    std::vector<CtSlice> slices;
    for (const auto& frames : by_file) slices.insert(slices.end(), frames.begin(), frames.end());
    remove_unmarked_scouts(slices);

    for (const CtSlice& slice : slices) check_same_lattice(slices.front(), slice);
    const Eigen::Vector3d normal = slices.front().axes.col(2);
    const auto height = [&](const CtSlice& slice) { return slice.position.dot(normal); };
    std::ranges::stable_sort(slices, {}, height);
    CtStack stack;
    for (const CtSlice& slice : slices) push_slice(stack, slice, height(slice));

    const CtSlice& first = stack.slices.front();
    const int count = static_cast<int>(stack.slices.size());
    if (count < 2)
        throw InputError("{}: the CT has only this slice; give the whole series' folder", name_of(first));
    stack.grid = {{first.format.columns, first.format.rows, count}, first.position, first.axes};
    check_voxel_count(stack.grid.size.cast<double>(), "the CT of " + name_of(first));
    check_no_gap(stack);
    stack.grid.steps.col(2) = stack_span(stack) / (count - 1);
    return stack;
}

}  // namespace braggtrace
