#include "io/rt_dose.hpp"

#include <dcmtk/dcmdata/dcuid.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/dose_grid.hpp"
#include "core/parallel.hpp"
#include "io/image_reader.hpp"
#include "io/itk_volume.hpp"
#include "io/slice_stack.hpp"

namespace braggtrace {
namespace {

DicomItem dose_dataset(const DicomFile& file) {
    if (file.sop_class_uid() != UID_RTDoseStorage)
        throw InputError("{}: it is {}, not an RT Dose; give the dose file", file.path().string(),
                         dcmFindNameOfUID(file.sop_class_uid().c_str(), "of an unknown kind"));
    return file.root();
}

struct DoseFrames {
    PixelFormat format;
    /// With the mean step between frames.
    Grid grid;
    /// Rising, along the grid's third step.
    std::vector<double> heights;
};

DoseFrames read_dose_frames(const DicomFile& file) {
    const DicomItem dose = dose_dataset(file);
    const PixelFormat format = read_pixel_format(file);
    Grid grid{
        {format.columns, format.rows, format.frames}, read_image_position(dose), read_image_axes(dose, dose)};
    if (format.frames == 1) {
        grid.steps.col(2) *= std::clamp(dose.optional_number(DCM_SliceThickness).value_or(1), 0.1, 100.0);
        return {format, grid, {0}};
    }
    // The offsets start at 0, or are absolute and start at the position's z. Only their differences count.
    std::vector<double> heights = dose.numbers(DCM_GridFrameOffsetVector, format.frames);
    const bool is_absolute = std::abs(heights.front() - grid.origin.z()) < slice_position_tolerance;
    if (!is_absolute) grid.origin += heights.front() * grid.steps.col(2);
    const double extent = heights.back() - heights.front();
    grid.steps.col(2) *= extent / (format.frames - 1);
    if (extent < 0) std::ranges::transform(heights, heights.begin(), std::negate());
    const auto is_no_step = [](double below, double above) { return above - below < 0.01; };
    if (std::ranges::adjacent_find(heights, is_no_step) != heights.end() || std::abs(extent) > max_coordinate)
        throw dose.error(DCM_GridFrameOffsetVector, "does not rise or fall steadily; export the dose again");
    return {format, grid, heights};
}

template <class Pixel>
Volume<float> read_scaled_pixels(const DicomFile& file, const DoseFrames& frames, double scaling) {
    Volume<Pixel> pixels(frames.grid);
    read_frames(file, frames.format, [&](int k) { return &pixels(0, 0, k); });
    Volume<float> gray(frames.grid);
    parallel_for(frames.format.frames, [&](int k) {
        std::transform(&pixels(0, 0, k), &pixels(0, 0, k) + frames.format.frame_pixels(), &gray(0, 0, k),
                       [scaling](Pixel pixel) { return static_cast<float>(pixel * scaling); });
    });
    return gray;
}

}  // namespace

std::set<int> DoseHeader::beam_numbers() const {
    if (!summation.starts_with("BEAM")) return {};
    std::set<int> numbers;
    for (const auto& [group, beams] : group_beams) numbers.insert(beams.begin(), beams.end());
    return numbers;
}

DoseHeader read_dose_header(const DicomFile& file) {
    const DicomItem dose = dose_dataset(file);
    DoseHeader header;
    header.study = read_study(dose);
    header.frame_of_reference = dose.text(DCM_FrameOfReferenceUID);
    header.series_uid = dose.text(DCM_SeriesInstanceUID);
    header.type = dose.text(DCM_DoseType) == "EFFECTIVE" ? DoseType::effective : DoseType::physical;
    header.summation = dose.text(DCM_DoseSummationType);
    header.comment = dose.text(DCM_DoseComment);
    const auto plan = dose.first_item(DCM_ReferencedRTPlanSequence);
    if (!plan) return header;
    header.plan_uid = plan->text(DCM_ReferencedSOPInstanceUID);
    for (const DicomItem& group : plan->items(DCM_ReferencedFractionGroupSequence)) {
        std::set<int>& beams =
            header.group_beams[group.optional_integer(DCM_ReferencedFractionGroupNumber).value_or(1)];
        for (const DicomItem& beam : group.items(DCM_ReferencedBeamSequence))
            beams.insert(beam.integer(DCM_ReferencedBeamNumber));
    }
    return header;
}

RtDose read_rt_dose(const DicomFile& file) {
    const DicomItem dose = dose_dataset(file);
    if (const std::string units = dose.required_text(DCM_DoseUnits); units != "GY")
        throw dose.error(DCM_DoseUnits, fmt::format("is {}; export the dose in gray", units));
    if (dose.text(DCM_DoseType) == "ERROR")
        throw dose.error(DCM_DoseType, "is ERROR, a difference or an uncertainty; give the dose itself");
    const DoseFrames frames = read_dose_frames(file);
    const double scaling = dose.number(DCM_DoseGridScaling);
    if (scaling < 0 || scaling > 1e20)
        throw dose.error(DCM_DoseGridScaling, fmt::format("is {}; export the dose again", scaling));

    const bool is_short = frames.format.bits_allocated == 16;
    const auto read_unsigned =
        is_short ? read_scaled_pixels<std::uint16_t> : read_scaled_pixels<std::uint32_t>;
    const auto read_signed = is_short ? read_scaled_pixels<std::int16_t> : read_scaled_pixels<std::int32_t>;
    Volume<float> gray = (frames.format.is_signed ? read_signed : read_unsigned)(file, frames, scaling);
    if (!is_evenly_spaced(frames.heights)) gray = resample_evenly(gray, frames.heights, dose.place());
    return {std::move(gray), read_dose_header(file)};
}

RtDose read_rt_dose(const std::filesystem::path& path) {
    return read_rt_dose(DicomFile::load(path));
}

Grid read_dose_grid(const std::filesystem::path& path) {
    if (is_itk_volume(path)) return read_itk_grid(path);
    const DoseFrames frames = read_dose_frames(DicomFile::load(path));
    return is_evenly_spaced(frames.heights) ? frames.grid
                                            : finest_grid(frames.grid, frames.heights, path.string());
}

}  // namespace braggtrace
