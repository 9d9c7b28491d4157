#pragma once

#include <dcmtk/dcmdata/dcdeftag.h>

#include <Eigen/Core>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/errors.hpp"

class DcmElement;
class DcmFileFormat;
class DcmItem;

namespace braggtrace {

/// A view of a data set or a sequence item, valid while its file lives. Whatever is missing or malformed
/// throws an InputError that names the place and the attribute. An empty attribute counts as absent, and
/// every number returned is finite. DCMTK's getters mutate, so a file serves one thread at a time.
class DicomItem {
  public:
    /// `place` starts every message, as in `plan.dcm, beam 2`.
    DicomItem(DcmItem& item, std::string place) : item_(&item), place_(std::move(place)) {}

    const std::string& place() const { return place_; }
    /// The same item, with `part` added to its place.
    DicomItem named(std::string_view part) const;
    /// "<place>: <attribute> (gggg,eeee) <problem>", to be thrown.
    InputError error(const DcmTagKey& tag, std::string_view problem) const;

    bool has(const DcmTagKey& tag) const;
    /// In UTF-8, without padding; empty if absent. Letters that cannot be decoded become `?`.
    std::string text(const DcmTagKey& tag) const;
    std::string required_text(const DcmTagKey& tag) const;
    /// The text as it is stored, in the file's own character set.
    std::string stored_text(const DcmTagKey& tag) const;

    /// All values of any numeric representation; none if absent.
    std::vector<double> numbers(const DcmTagKey& tag) const;
    /// How many values there are, to check a limit before they are parsed.
    std::size_t value_count(const DcmTagKey& tag) const;
    /// Exactly `count` values.
    std::vector<double> numbers(const DcmTagKey& tag, std::size_t count) const;
    Eigen::Vector3d point(const DcmTagKey& tag) const;
    double number(const DcmTagKey& tag) const;
    std::optional<double> optional_number(const DcmTagKey& tag) const;
    int integer(const DcmTagKey& tag) const;
    std::optional<int> optional_integer(const DcmTagKey& tag) const;

    /// The items of a sequence; none if absent. They inherit this item's place.
    std::vector<DicomItem> items(const DcmTagKey& tag) const;
    std::optional<DicomItem> first_item(const DcmTagKey& tag) const;

    /// These replace the attribute. Numbers take the representation that the dictionary gives the tag.
    void put(const DcmTagKey& tag, std::string_view value) const;
    void put(const DcmTagKey& tag, double value) const;
    void put_numbers(const DcmTagKey& tag, std::span<const double> values) const;
    void remove(const DcmTagKey& tag) const;
    /// Adds an item to a sequence, which is created if need be.
    DicomItem append(const DcmTagKey& tag) const;

    DcmItem& dcmtk() const { return *item_; }

  private:
    DcmElement* find(const DcmTagKey& tag) const;

    DcmItem* item_;
    std::string place_;
};

/// A DICOM file in memory. Copies share it. Long values stay on disk until they are used.
class DicomFile {
  public:
    /// Throws InputError if the file is missing, truncated or not DICOM.
    static DicomFile load(const std::filesystem::path& path);
    /// Keeps what could be parsed, and leaves the verdict to `problem()`.
    static DicomFile load_leniently(const std::filesystem::path& path);
    /// A new instance of a SOP class, with a new instance UID.
    static DicomFile create(std::string_view sop_class_uid);

    const std::filesystem::path& path() const { return path_; }
    /// Why the file could not be read to its end, as a full message. Empty if it could.
    const std::string& problem() const { return problem_; }
    DicomItem root() const;
    std::string sop_class_uid() const;

    /// In explicit VR little endian. Throws SystemError unless every byte was written.
    void save(const std::filesystem::path& path) const;

    DcmFileFormat& dcmtk() const { return *file_; }

  private:
    explicit DicomFile(std::filesystem::path path);

    std::shared_ptr<DcmFileFormat> file_;
    std::filesystem::path path_;
    std::string problem_;
};

/// A new, random UID.
std::string new_uid();

/// A number as a DS value: ten significant digits, or as many as fit its 16 characters.
std::string decimal_string(double value);

}  // namespace braggtrace
