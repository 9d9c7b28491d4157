#include "io/image_reader.hpp"

#include <dcmtk/dcmdata/dccodec.h>
#include <dcmtk/dcmdata/dcfcache.h>
#include <dcmtk/dcmdata/dctk.h>
#include <fmt/format.h>

#include "core/dose_grid.hpp"
#include "io/dicom_setup.hpp"

namespace braggtrace {
namespace {

constexpr double min_pixel_spacing = 0.01;  // mm
constexpr double max_pixel_spacing = 100;   // mm

DcmElement& pixel_element(const DicomFile& file) {
    DcmElement* pixels = nullptr;
    if (file.root().dcmtk().findAndGetElement(DCM_PixelData, pixels).bad())
        throw file.root().error(DCM_PixelData, "is missing, so the file may be truncated; export it again");
    return *pixels;
}

void check_decodable(const DicomFile& file, const PixelFormat& format) {
    const DcmXfer syntax(file.dcmtk().getDataset()->getOriginalXfer());
    // DCMTK parses a syntax that it does not know as a plain one, whose pixels then have no length.
    if (syntax.isEncapsulated() || pixel_element(file).getLengthField() == DCM_UndefinedLength) {
        set_up_decoders();
        if (syntax.isEncapsulated() &&
            DcmCodecList::canChangeCoding(syntax.getXfer(), EXS_LittleEndianExplicit))
            return;
        const std::string uid = DicomItem(*file.dcmtk().getMetaInfo(), "").stored_text(DCM_TransferSyntaxUID);
        throw InputError(
            "{}: its transfer syntax, {} ({}), cannot be decoded; convert each file with `gdcmconv --raw "
            "IN.dcm OUT.dcm`",
            file.path().string(), syntax.isEncapsulated() ? syntax.getXferName() : "an unknown one", uid);
    }
    const std::size_t expected = format.frame_pixels() * format.frames * format.bits_allocated / 8;
    const std::size_t present = pixel_element(file).getLengthField();
    // A little more is padding. A whole row more means that the rows are not as long as the header says.
    if (present < expected || present >= expected + std::max(format.columns, 2) * 2)
        throw file.root().error(DCM_PixelData,
                                fmt::format("has {} bytes where Rows and Columns call for {}, so the file is "
                                            "truncated or damaged; export it again",
                                            present, expected));
}

}  // namespace

PixelFormat read_pixel_format(const DicomFile& file) {
    const DicomItem image = file.root();
    PixelFormat format;
    format.columns = image.integer(DCM_Columns);
    format.rows = image.integer(DCM_Rows);
    format.frames = image.optional_integer(DCM_NumberOfFrames).value_or(1);
    format.bits_allocated = image.integer(DCM_BitsAllocated);
    format.bits_stored = image.optional_integer(DCM_BitsStored).value_or(format.bits_allocated);
    format.is_signed = image.integer(DCM_PixelRepresentation) == 1;
    check_voxel_count(Eigen::Vector3d(format.columns, format.rows, format.frames), image.place());
    if (image.optional_integer(DCM_SamplesPerPixel).value_or(1) != 1)
        throw image.error(DCM_SamplesPerPixel, "is not 1; export the original, grey image");
    if (format.bits_allocated != 16 && format.bits_allocated != 32)
        throw image.error(DCM_BitsAllocated, "is neither 16 nor 32; export the original image");
    if (format.bits_stored < 8 || format.bits_stored > format.bits_allocated)
        throw image.error(DCM_BitsStored, "is under 8 or over BitsAllocated; export the original image");

    check_decodable(file, format);
    return format;
}

void read_frames(const DicomFile& file, const PixelFormat& format,
                 const std::function<void*(int)>& destination) {
    DcmElement& pixels = pixel_element(file);
    const auto bytes = static_cast<Uint32>(format.frame_pixels() * format.bits_allocated / 8);
    DcmFileCache open_file;
    Uint32 next_fragment = 0;
    OFString colour_model;
    for (int frame = 0; frame < format.frames; ++frame) {
        const OFCondition status =
            pixels.getUncompressedFrame(file.dcmtk().getDataset(), frame, next_fragment, destination(frame),
                                        bytes, colour_model, &open_file);
        if (status.bad())
            throw file.root().error(DCM_PixelData,
                                    fmt::format("cannot be decoded ({}); export the file again, or "
                                                "convert it with `gdcmconv --raw IN.dcm OUT.dcm`",
                                                status.text()));
    }
}

Eigen::Matrix3d read_image_axes(const DicomItem& orientation, const DicomItem& measures) {
    const std::vector<double> cosines = orientation.numbers(DCM_ImageOrientationPatient, 6);
    Eigen::Vector3d along_row(cosines.data());
    Eigen::Vector3d down_column(&cosines[3]);
    constexpr double rounding = 0.01;
    if (std::abs(along_row.norm() - 1) > rounding || std::abs(down_column.norm() - 1) > rounding ||
        std::abs(along_row.dot(down_column)) > rounding)
        throw orientation.error(DCM_ImageOrientationPatient,
                                "is not two unit vectors at right angles; export the file again");
    along_row.normalize();
    down_column = (down_column - down_column.dot(along_row) * along_row).normalized();

    const std::vector<double> spacing = measures.numbers(DCM_PixelSpacing, 2);
    for (const double value : spacing)
        if (value < min_pixel_spacing || value > max_pixel_spacing)
            throw measures.error(DCM_PixelSpacing,
                                 fmt::format("is {} mm, outside {} to {} mm; correct the file", value,
                                             min_pixel_spacing, max_pixel_spacing));
    Eigen::Matrix3d axes;
    // PixelSpacing is between rows first.
    axes.col(0) = along_row * spacing[1];
    axes.col(1) = down_column * spacing[0];
    axes.col(2) = along_row.cross(down_column);
    return axes;
}

Eigen::Vector3d read_image_position(const DicomItem& item) {
    Eigen::Vector3d position = item.point(DCM_ImagePositionPatient);
    if (position.cwiseAbs().maxCoeff() > max_coordinate)
        throw item.error(DCM_ImagePositionPatient,
                         fmt::format("lies over {} mm from the origin; correct the file", max_coordinate));
    return position;
}

}  // namespace braggtrace
