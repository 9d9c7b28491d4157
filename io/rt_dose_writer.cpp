#include <dcmtk/dcmdata/dcuid.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/dose_grid.hpp"
#include "core/parallel.hpp"
#include "io/image_writer.hpp"
#include "io/rt_dose.hpp"

namespace braggtrace {
namespace {

constexpr int largest_pixel = 65535;

/// Magnitudes order as their bits do, with NaN on top. Unlike a comparison of floats, this vectorises.
float largest_magnitude(std::span<const float> values) {
    std::int32_t largest = 0;
    for (const float value : values)
        largest = std::max(largest, std::bit_cast<std::int32_t>(std::abs(value)));
    return std::bit_cast<float>(largest);
}

void put_plan_reference(const DicomItem& dose, const DoseHeader& header) {
    const DicomItem plan = dose.append(DCM_ReferencedRTPlanSequence);
    plan.put(DCM_ReferencedSOPClassUID, UID_RTIonPlanStorage);
    plan.put(DCM_ReferencedSOPInstanceUID, header.plan_uid);
    if (header.summation == "PLAN") return;
    // The standard foresees one group. Naming only one of several would misstate what the dose holds.
    for (const auto& [group_number, beams] : header.group_beams) {
        const DicomItem group = plan.append(DCM_ReferencedFractionGroupSequence);
        group.put(DCM_ReferencedFractionGroupNumber, group_number);
        if (!header.summation.starts_with("BEAM")) continue;
        for (const int number : beams)
            group.append(DCM_ReferencedBeamSequence).put(DCM_ReferencedBeamNumber, number);
    }
}

void put_dose_header(const DicomItem& dose, const DoseHeader& header) {
    put_series(dose, header.study, "RTDOSE", header.series_uid);
    dose.put(DCM_FrameOfReferenceUID,
             header.frame_of_reference.empty() ? new_uid() : header.frame_of_reference);
    dose.put(DCM_DoseUnits, "GY");
    dose.put(DCM_DoseType, header.type == DoseType::effective ? "EFFECTIVE" : "PHYSICAL");
    dose.put(DCM_DoseSummationType, header.summation);
    if (!header.comment.empty()) {
        dose.put(DCM_DoseComment, header.comment.substr(0, 64));
        dose.put(DCM_SeriesDescription, header.comment.substr(0, 64));
    }
    put_plan_reference(dose, header);
}

void put_dose_frames(const DicomItem& dose, const Grid& grid) {
    put_image_plane(dose, grid, 0, false);
    std::vector<double> offsets(grid.size.z());
    for (int k = 0; k < grid.size.z(); ++k) offsets[k] = k * grid.spacing().z();
    dose.put(DCM_NumberOfFrames, grid.size.z());
    dose.put(DCM_FrameIncrementPointer, "(3004,000c)");
    dose.put_numbers(DCM_GridFrameOffsetVector, offsets);
}

}  // namespace

void check_rt_dose_grid(const Grid& grid) {
    if (!is_orthogonal(grid))
        throw InputError(
            "an RT Dose cannot hold the sheared grid of a tilted CT; give --grid a spacing in mm");
    if (grid.size.maxCoeff() > largest_pixel)
        throw InputError("an RT Dose cannot hold over {} voxels along an axis; give --grid a larger spacing",
                         largest_pixel);
}

void write_rt_dose(const std::filesystem::path& path, const Grid& grid, std::span<const float> gray,
                   const DoseHeader& header) {
    check_rt_dose_grid(grid);
    // Not every reader takes falling offsets, so a left-handed grid is written from its other end.
    const int frames = grid.size.z();
    const bool is_reversed = grid.steps.determinant() < 0;
    Grid written = grid;
    if (is_reversed) written.origin += (frames - 1) * grid.steps.col(2);
    const auto frame = [&](int k) {
        return gray.subspan(grid.offset(0, 0, is_reversed ? frames - 1 - k : k), grid.offset(0, 0, 1));
    };

    std::vector<float> peaks(frames);
    parallel_for(frames, [&](int k) { peaks[k] = largest_magnitude(frame(k)); });
    const float peak = largest_magnitude(peaks);
    if (!std::isfinite(peak)) throw SystemError("the dose for {} is not finite", path.filename().string());

    const DicomFile file = DicomFile::create(UID_RTDoseStorage);
    put_dose_header(file.root(), header);
    put_dose_frames(file.root(), written);
    // The pixels are scaled by the number as the file spells it. One step of headroom takes up its rounding.
    file.root().put(DCM_DoseGridScaling, std::max<double>(peak, 1e-25) / (largest_pixel - 1));
    const auto per_gray = static_cast<float>(1 / file.root().number(DCM_DoseGridScaling));
    save_with_frames(file, path, [&](int k, std::span<std::uint16_t> pixels) {
        if (peaks[k] * per_gray < 0.5f) return false;
        std::ranges::transform(frame(k), pixels.begin(), [per_gray](float value) {
            const float rounded_up_from_half = value * per_gray + 0.5f;
            return static_cast<std::uint16_t>(std::max(static_cast<int>(rounded_up_from_half), 0));
        });
        return true;
    });
}

}  // namespace braggtrace
