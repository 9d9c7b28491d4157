#include "io/image_writer.hpp"

#include <dcmtk/dcmdata/dctk.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <bit>
#include <cerrno>

#include "core/parallel.hpp"

namespace braggtrace {
namespace {

/// Returns 0 or the error number.
int write_at(int descriptor, std::span<const std::byte> bytes, std::size_t offset) {
    while (!bytes.empty()) {
        const ssize_t written = pwrite(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (written < 0) return errno;
        bytes = bytes.subspan(written);
        offset += written;
    }
    return 0;
}

}  // namespace

void put_image_plane(const DicomItem& dataset, const Grid& grid, int k, bool is_signed) {
    const Eigen::Vector3d position = grid.origin + k * grid.steps.col(2);
    const Eigen::Matrix3d directions = grid.steps.colwise().normalized();
    const Eigen::Vector3d spacing = grid.spacing();
    dataset.put_numbers(DCM_ImagePositionPatient, {position.data(), 3});
    dataset.put_numbers(DCM_ImageOrientationPatient, {directions.data(), 6});
    dataset.put_numbers(DCM_PixelSpacing, std::array{spacing.y(), spacing.x()});
    dataset.put(DCM_SliceThickness, spacing.z());
    dataset.put(DCM_PositionReferenceIndicator, "");
    dataset.put(DCM_InstanceNumber, k + 1);
    dataset.put(DCM_Columns, grid.size.x());
    dataset.put(DCM_Rows, grid.size.y());
    dataset.put(DCM_SamplesPerPixel, 1);
    dataset.put(DCM_PhotometricInterpretation, "MONOCHROME2");
    dataset.put(DCM_BitsAllocated, 16);
    dataset.put(DCM_BitsStored, 16);
    dataset.put(DCM_HighBit, 15);
    dataset.put(DCM_PixelRepresentation, is_signed ? 1 : 0);
}

void save_with_frames(const DicomFile& file, const std::filesystem::path& path, const FrameSource& source) {
    static_assert(std::endian::native == std::endian::little);
    const DicomItem image = file.root();
    const int frames = image.optional_integer(DCM_NumberOfFrames).value_or(1);
    const std::size_t pixels = static_cast<std::size_t>(image.integer(DCM_Rows)) * image.integer(DCM_Columns);
    const auto length = static_cast<std::uint32_t>(2 * pixels * frames);

    // An empty PixelData comes last, so the file ends with its length field.
    image.dcmtk().insertEmptyElement(DcmTag(DCM_PixelData, EVR_OW));
    file.save(path);
    const std::size_t start = std::filesystem::file_size(path);
    const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    std::atomic<int> failure =
        write_at(descriptor, std::as_bytes(std::span(&length, 1)), start - sizeof length);
    if (ftruncate(descriptor, static_cast<off_t>(start + length)) != 0) failure = errno;
    parallel_for(frames, [&](int frame) {
        Buffer<std::uint16_t> values(pixels);
        if (failure != 0 || !source(frame, values)) return;
        if (const int error =
                write_at(descriptor, std::as_bytes(std::span(values)), start + 2 * pixels * frame))
            failure = error;
    });
    if (close(descriptor) != 0) failure = errno;
    if (failure != 0)
        throw SystemError("cannot write {}: {}", path.string(), std::generic_category().message(failure));
}

}  // namespace braggtrace
