#include "io/dicom_file.hpp"

#include <dcmtk/dcmdata/dcistrmf.h>
#include <dcmtk/dcmdata/dcostrmb.h>
#include <dcmtk/dcmdata/dctk.h>
#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>

#include "io/dicom_setup.hpp"

namespace braggtrace {
namespace {

/// DCMTK's loadFile accepts a file that ends right after an attribute's length, and makes up the value.
OFCondition parse_whole(DcmFileFormat& file, const std::filesystem::path& path) {
    DcmInputFileStream stream(path.c_str());
    if (stream.status().bad()) return stream.status();
    file.transferInit();
    OFCondition status = file.read(stream);
    DcmDataset& dataset = *file.getDataset();
    if (status.good() && dataset.card() > 0) {
        const DcmElement& last = *dataset.getElement(dataset.card() - 1);
        if (last.getLengthField() != 0 && last.transferState() != ERW_ready) status = EC_EndOfStream;
    }
    file.transferEnd();
    // The attribute that the file ends in holds whatever was in memory.
    DcmItem& cut = dataset.card() > 0 ? static_cast<DcmItem&>(dataset) : *file.getMetaInfo();
    if (status.bad() && cut.card() > 0) delete cut.remove(cut.card() - 1);
    return status;
}

/// A file cut between two attributes parses well, but lacks the last one that its kind needs.
bool ends_early(const DicomFile& file) {
    DcmItem& dataset = file.root().dcmtk();
    const std::string sop_class = file.sop_class_uid();
    if (sop_class == UID_RTStructureSetStorage) return !dataset.tagExists(DCM_RTROIObservationsSequence);
    return dataset.card() == 0 ||
           (dcmIsImageStorageSOPClassUID(sop_class.c_str()) && !dataset.tagExists(DCM_PixelData));
}

}  // namespace

DicomFile::DicomFile(std::filesystem::path path) : path_(std::move(path)) {
    set_up_dcmtk();
    file_ = std::make_shared<DcmFileFormat>();
}

DicomFile DicomFile::load(const std::filesystem::path& path) {
    DicomFile file = load_leniently(path);
    if (!file.problem_.empty()) throw InputError("{}", file.problem_);
    return file;
}

DicomFile DicomFile::load_leniently(const std::filesystem::path& path) {
    DicomFile file(path);
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error)) {
        file.problem_ = fmt::format("{}: {}; give the path of a DICOM file", path.string(),
                                    error ? error.message() : "not a file");
    } else if (const OFCondition status = parse_whole(*file.file_, path); status.bad()) {
        file.problem_ = fmt::format("{}: the file is truncated, damaged or not DICOM ({}); export it again",
                                    path.string(), status.text());
    } else if (ends_early(file)) {
        file.problem_ = fmt::format("{}: the file is truncated; export it again", path.string());
    }
    return file;
}

DicomFile DicomFile::create(std::string_view sop_class_uid) {
    DicomFile file("new DICOM file");
    file.root().put(DCM_SOPClassUID, sop_class_uid);
    file.root().put(DCM_SOPInstanceUID, new_uid());
    return file;
}

DicomItem DicomFile::root() const {
    return {*file_->getDataset(), path_.string()};
}

std::string DicomFile::sop_class_uid() const {
    std::string uid = root().stored_text(DCM_SOPClassUID);
    if (!uid.empty()) return uid;
    return DicomItem(*file_->getMetaInfo(), path_.string()).stored_text(DCM_MediaStorageSOPClassUID);
}

// DCMTK's saveFile does not notice a disk that fills up while the file is closed, so the bytes pass through
// here.
void DicomFile::save(const std::filesystem::path& path) const {
    std::ofstream out(path, std::ios::binary);
    std::vector<char> chunk(std::size_t{256} << 10);
    DcmOutputBufferStream stream(chunk.data(), static_cast<offile_off_t>(chunk.size()));
    OFCondition status = EC_StreamNotifyClient;
    file_->transferInit();
    while (status == EC_StreamNotifyClient && out) {
        status = file_->write(stream, EXS_LittleEndianExplicit, EET_ExplicitLength, nullptr);
        void* bytes = nullptr;
        offile_off_t count = 0;
        stream.flushBuffer(bytes, count);
        out.write(static_cast<const char*>(bytes), count);
    }
    file_->transferEnd();
    out.close();
    if (!out) throw SystemError("cannot write {}: {}", path.string(), std::generic_category().message(errno));
    if (status.bad()) throw SystemError("cannot write {}: {}", path.string(), status.text());
}

// 2.25 is the root for UUIDs (PS3.5 B.2). Random ones stay unique among the tasks of a cluster.
std::string new_uid() {
    std::random_device entropy;
    __uint128_t uuid = 0;
    for (int word = 0; word < 4; ++word) uuid = uuid << 32 | entropy();
    uuid = (uuid & ~(__uint128_t{0xF} << 76)) | __uint128_t{4} << 76;  // version 4
    uuid = (uuid & ~(__uint128_t{3} << 62)) | __uint128_t{2} << 62;    // variant 1
    return fmt::format("2.25.{}", uuid);
}

std::string decimal_string(double value) {
    std::string text = fmt::format("{:.10g}", value);
    return text.size() <= 16 ? text : fmt::format("{:.9g}", value);
}

}  // namespace braggtrace
