#include "io/itk_volume.hpp"

#include <itkMetaDataObject.h>
#include <itkMetaImageIO.h>
#include <itkNiftiImageIO.h>
#include <itkNrrdImageIO.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <limits>
#include <mutex>

#include "core/dose_grid.hpp"
#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "core/patient.hpp"
#include "io/nifti_guards.hpp"

// ITK's file classes are used directly: its image templates and factories would only add to build and
// start-up. Its physical space is DICOM's patient space.

namespace braggtrace {
namespace {

enum class ItkFormat { none, metaimage, nrrd, nifti };

ItkFormat format_of(const std::filesystem::path& path) {
    std::string name = path.filename();
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    if (name.ends_with(".mha") || name.ends_with(".mhd")) return ItkFormat::metaimage;
    if (name.ends_with(".nrrd") || name.ends_with(".nhdr")) return ItkFormat::nrrd;
    return name.ends_with(".nii") || name.ends_with(".nii.gz") ? ItkFormat::nifti : ItkFormat::none;
}

itk::ImageIOBase::Pointer make_io(const std::filesystem::path& path) {
    itk::ImageIOBase::Pointer io;
    switch (format_of(path)) {
        case ItkFormat::metaimage:
            io = itk::MetaImageIO::New();
            break;
        case ItkFormat::nrrd:
            io = itk::NrrdImageIO::New();
            break;
        case ItkFormat::nifti:
            io = itk::NiftiImageIO::New();
            break;
        case ItkFormat::none:
            throw InputError("{}: give a .mha, .mhd, .nrrd, .nii or .nii.gz file", path.string());
    }
    io->SetFileName(path.string());
    return io;
}

void select_whole_image(itk::ImageIOBase& io) {
    itk::ImageIORegion region(io.GetNumberOfDimensions());
    for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis)
        region.SetSize(axis, io.GetDimensions(axis));
    io.SetIORegion(region);
}

/// NrrdIO and the NIfTI library keep global state, so one file is handled at a time.
template <class Error, class Action>
void call_itk(const std::filesystem::path& path, const char* failure, Action action) {
    static std::mutex one_at_a_time;
    const std::scoped_lock lock(one_at_a_time);
    try {
        action();
    } catch (const itk::ExceptionObject&) {
        throw Error("{}: {}", path.string(), failure);
    }
}

constexpr const char* unreadable =
    "the file is truncated, damaged or not of the format that its name says; export it again";

Grid read_header(itk::ImageIOBase& io, const std::filesystem::path& path) {
    if (!std::filesystem::is_regular_file(path))
        throw InputError("{}: no such file; check the path", path.string());
    call_itk<InputError>(path, unreadable, [&] { io.ReadImageInformation(); });
    if (io.GetNumberOfDimensions() < 3 || io.GetNumberOfComponents() != 1 ||
        io.GetImageSizeInPixels() !=
            static_cast<std::int64_t>(io.GetDimensions(0) * io.GetDimensions(1) * io.GetDimensions(2)))
        throw InputError("{}: give a volume with three dimensions and one value in each voxel",
                         path.string());
    Grid grid;
    Eigen::Vector3d size;
    for (int axis = 0; axis < 3; ++axis) {
        size[axis] = static_cast<double>(io.GetDimensions(axis));
        grid.origin[axis] = io.GetOrigin(axis);
        grid.steps.col(axis) = io.GetSpacing(axis) * Eigen::Vector3d(io.GetDirection(axis).data());
    }
    check_voxel_count(size, path.string());
    grid.size = size.cast<int>();
    const Eigen::Array3d spacing = grid.spacing();
    if (!((spacing >= 0.01).all() && (spacing <= 100).all() &&
          (grid.origin.array().abs() <= max_coordinate).all() &&
          std::abs(grid.steps.determinant()) > 0.1 * spacing.prod()))
        throw InputError(
            "{}: its origin, directions or spacing are not those of a patient in mm; correct the header",
            path.string());
    return grid;
}

Buffer<std::byte> read_stored_voxels(itk::ImageIOBase& io, const std::filesystem::path& path) {
    if (format_of(path) == ItkFormat::nifti)
        call_itk<InputError>(path, unreadable, [&] { check_nifti_data(path); });
    const UnambiguousName name(path);
    io.SetFileName(name.get().string());
    select_whole_image(io);
    Buffer<std::byte> stored(io.GetImageSizeInBytes());
    // MetaIO does not report a file that ends early. Then a mark in the last voxel survives, whichever it is.
    const std::span last_voxel = std::span(stored).last(io.GetComponentSize());
    for (const std::byte mark : {std::byte{0xA5}, std::byte{0x5A}, std::byte{0xC3}}) {
        std::ranges::fill(last_voxel, mark);
        call_itk<InputError>(path, unreadable, [&] { io.Read(stored.data()); });
        if (std::ranges::count(last_voxel, mark) == 0) return stored;
    }
    throw InputError("{}: {}", path.string(), unreadable);
}

template <class Stored, class T, class Convert>
void convert_voxels(const void* stored, Volume<T>& volume, const std::filesystem::path& path,
                    Convert convert) {
    const std::size_t pixels = volume.grid.offset(0, 0, 1);
    parallel_for(volume.grid.size.z(), [&](int k) {
        const std::span slice(static_cast<const Stored*>(stored) + k * pixels, pixels);
        if constexpr (std::is_floating_point_v<Stored>)
            if (!std::ranges::all_of(
                    slice, [](Stored value) { return std::abs(value) <= std::numeric_limits<float>::max(); }))
                throw InputError("{}: slice {} holds NaN or infinite values; correct the file", path.string(),
                                 k + 1);
        std::ranges::transform(slice, &volume(0, 0, k),
                               [&](Stored value) { return convert(static_cast<float>(value)); });
    });
}

template <class T, class Convert>
Volume<T> read_as(const std::filesystem::path& path, Convert convert) {
    const itk::ImageIOBase::Pointer io = make_io(path);
    Volume<T> volume(read_header(*io, path));
    const Buffer<std::byte> stored = read_stored_voxels(*io, path);
    const auto from = [&]<class Stored>(Stored) {
        convert_voxels<Stored>(stored.data(), volume, path, convert);
    };
    switch (io->GetComponentType()) {
        using enum itk::IOComponentEnum;
        case UCHAR:
            from(std::uint8_t{});
            break;
        case CHAR:
            from(std::int8_t{});
            break;
        case USHORT:
            from(std::uint16_t{});
            break;
        case SHORT:
            from(std::int16_t{});
            break;
        case UINT:
            from(std::uint32_t{});
            break;
        case INT:
            from(std::int32_t{});
            break;
        case ULONG:
        case ULONGLONG:
            from(std::uint64_t{});
            break;
        case LONG:
        case LONGLONG:
            from(std::int64_t{});
            break;
        case FLOAT:
            from(float{});
            break;
        case DOUBLE:
            from(double{});
            break;
        default:
            throw InputError("{}: its voxel type is not supported; save it as floats", path.string());
    }
    return volume;
}

}  // namespace

bool is_itk_volume(const std::filesystem::path& path) {
    return format_of(path) != ItkFormat::none && !std::filesystem::is_directory(path);
}

Volume<float> read_itk_volume(const std::filesystem::path& path) {
    return read_as<float>(path, [](float value) { return value; });
}

Volume<std::int16_t> read_itk_ct(const std::filesystem::path& path) {
    return read_as<std::int16_t>(path, [](float hu) {
        const float above_air =
            std::clamp<float>(hu, air_hu, std::numeric_limits<std::int16_t>::max()) - air_hu + 0.5f;
        return static_cast<std::int16_t>(static_cast<int>(above_air) + air_hu);
    });
}

Grid read_itk_grid(const std::filesystem::path& path) {
    return read_header(*make_io(path), path);
}

void write_itk_volume(const std::filesystem::path& path, const Grid& grid, std::span<const float> values) {
    if (format_of(path) == ItkFormat::nifti && !is_orthogonal(grid))
        throw InputError("NIfTI cannot hold the sheared grid of a tilted CT; give --grid a spacing in mm");
    const itk::ImageIOBase::Pointer io = make_io(path);
    io->SetNumberOfDimensions(3);
    for (int axis = 0; axis < 3; ++axis) {
        const Eigen::Vector3d direction = grid.steps.col(axis).normalized();
        io->SetDimensions(axis, grid.size[axis]);
        io->SetOrigin(axis, grid.origin[axis]);
        io->SetSpacing(axis, grid.spacing()[axis]);
        io->SetDirection(axis, std::vector<double>(direction.begin(), direction.end()));
    }
    io->SetPixelTypeInfo(values.data());
    select_whole_image(*io);
    // The mark by which OutputFolder knows an earlier result.
    const char* const note = format_of(path) == ItkFormat::nifti ? "aux_file" : "Software";
    itk::EncapsulateMetaData<std::string>(io->GetMetaDataDictionary(), note, "braggtrace");

    // Not all of the formats' libraries report a write that fell short.
    errno = 0;
    call_itk<SystemError>(path, "cannot be written; is the disk full?", [&] { io->Write(values.data()); });
    if (const int error = errno; error == ENOSPC || error == EDQUOT || error == EFBIG || error == EIO)
        throw SystemError("cannot write {}: {}", path.string(), std::generic_category().message(error));
}

}  // namespace braggtrace
