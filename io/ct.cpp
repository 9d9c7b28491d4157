#include "io/ct.hpp"

#include <dcmtk/dcmdata/dcuid.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/parallel.hpp"
#include "io/ct_slices.hpp"
#include "io/file_choice.hpp"
#include "io/image_writer.hpp"
#include "io/itk_volume.hpp"
#include "io/slice_stack.hpp"

namespace braggtrace {
namespace {

std::span<std::int16_t> slice_words(Volume<std::int16_t>& volume, int k) {
    return {&volume(0, 0, k), volume.grid.offset(0, 0, 1)};
}

/// Each file is decoded straight into the volume, and rescaled while it is still in the cache. Returns the
/// slices that are left as stored, since they exceed BitsStored and the whole series must say what that
/// means.
std::vector<int> read_ct_pixels(const CtSeries& series, const CtStack& stack, Volume<std::int16_t>& volume) {
    std::vector<std::map<int, int>> slice_of_frame(series.files.size());
    for (int k = 0; k < volume.grid.size.z(); ++k)
        slice_of_frame[stack.slices[k].file - series.files.data()][stack.slices[k].frame] = k;

    std::vector<char> is_converted(stack.slices.size(), 0);
    parallel_for(static_cast<int>(series.files.size()), [&](int i) {
        const std::map<int, int>& slices = slice_of_frame[i];
        if (slices.empty()) return;
        const PixelFormat& format = stack.slices[slices.begin()->second].format;
        Buffer<std::int16_t> left_out(std::ssize(slices) < format.frames ? format.frame_pixels() : 0);
        read_frames(series.files[i], format, [&](int frame) {
            return slices.contains(frame) ? &volume(0, 0, slices.at(frame)) : left_out.data();
        });
        for (const auto& [frame, k] : slices) {
            if (exceeds_bits_stored(slice_words(volume, k), stack.slices[k].coding)) continue;
            convert_to_hu(slice_words(volume, k), stack.slices[k].coding);
            is_converted[k] = 1;
        }
    });
    std::vector<int> as_stored;
    for (int k = 0; k < volume.grid.size.z(); ++k)
        if (is_converted[k] == 0) as_stored.push_back(k);
    return as_stored;
}

void convert_overfull_slices(const std::vector<int>& slices, const CtStack& stack, Ct& ct) {
    SpareBitEvidence evidence;
    for (const int k : slices) {
        const DicomItem image = stack.slices[k].file->root();
        if (image.optional_integer(DCM_HighBit).value_or(0) >= stack.slices[k].coding.bits_stored)
            throw image.error(
                DCM_HighBit,
                "is not one less than BitsStored, so the values are unclear; export the original CT");
        evidence.add(slice_words(ct.hu, k), stack.slices[k].coding);
    }
    const bool keep = evidence.are_part_of_the_values(ct.hu.grid.voxel_count());
    if (keep)
        ct.notes.emplace_back("The CT has values above what its BitsStored allows; they are kept as stored.");
    parallel_for(static_cast<int>(slices.size()), [&](int i) {
        const CtCoding& coding = stack.slices[slices[i]].coding;
        if (!keep) drop_spare_bits(slice_words(ct.hu, slices[i]), coding);
        convert_to_hu(slice_words(ct.hu, slices[i]), coding);
    });
}

/// The attribute's value, which all slices that state it must share.
std::string common_text(const CtStack& stack, const DcmTagKey& tag) {
    std::string common;
    for (const CtSlice& slice : stack.slices) {
        const std::string value = slice.file->root().text(tag);
        if (common.empty()) common = value;
        if (!value.empty() && value != common)
            throw slice.file->root().error(
                tag, fmt::format("is {}, but {} in other slices of the series; move out "
                                 "the images that do not belong",
                                 value, common));
    }
    return common;
}

}  // namespace

Ct read_ct(const CtSeries& series) {
    const CtStack stack = stack_slices(series);
    Ct ct;
    ct.study = read_study(stack.slices.front().file->root());
    ct.series_uid = series.uid;
    ct.frame_of_reference = common_text(stack, DCM_FrameOfReferenceUID);
    ct.position = common_text(stack, DCM_PatientPosition);
    for (const DicomFile& file : series.files) ct.files.push_back(file.path());

    ct.hu = Volume<std::int16_t>(stack.grid);
    convert_overfull_slices(read_ct_pixels(series, stack, ct.hu), stack, ct);
    if (!is_evenly_spaced(stack.heights)) {
        ct.hu = resample_evenly(ct.hu, stack.heights, "the CT, resampled to its finest slice spacing");
        ct.notes.push_back(
            fmt::format("The CT's slices are unevenly spaced; they were resampled to {:.3g} mm.",
                        ct.hu.grid.spacing().z()));
    }
    return ct;
}

Ct read_ct(const std::filesystem::path& path) {
    if (!is_itk_volume(path)) return read_ct(choose_series(scan_folder(path)));
    Ct ct;
    ct.hu = read_itk_ct(path);
    ct.files = {path};
    return ct;
}

void write_ct(const Ct& ct, const std::filesystem::path& folder) {
    std::filesystem::create_directories(folder);
    parallel_for(ct.hu.grid.size.z(), [&](int k) {
        const DicomFile file = DicomFile::create(UID_CTImageStorage);
        const DicomItem image = file.root();
        put_series(image, ct.study, "CT", ct.series_uid);
        put_image_plane(image, ct.hu.grid, k, true);
        image.put(DCM_FrameOfReferenceUID, ct.frame_of_reference);
        image.put(DCM_PatientPosition, ct.position);
        image.put(DCM_ImageType, R"(DERIVED\SECONDARY\AXIAL)");
        image.put(DCM_RescaleSlope, 1);
        image.put(DCM_RescaleIntercept, 0.0);
        for (const DcmTagKey& unknown : {DCM_KVP, DCM_AcquisitionNumber, DCM_Laterality})
            image.put(unknown, "");
        save_with_frames(file, folder / fmt::format("ct_{:04}.dcm", k + 1),
                         [&](int, std::span<std::uint16_t> words) {
                             std::copy_n(&ct.hu(0, 0, k), words.size(), words.begin());
                             return true;
                         });
    });
}

}  // namespace braggtrace
