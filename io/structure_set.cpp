#include "io/structure_set.hpp"

#include <dcmtk/dcmdata/dcuid.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>
#include <map>

#include "core/calibration.hpp"
#include "core/dose_grid.hpp"
#include "core/parallel.hpp"
#include "io/folder.hpp"

namespace braggtrace {
namespace {

constexpr std::size_t max_structures = 2000;
constexpr std::size_t max_contour_points = 10'000'000;

using Contour = Eigen::Matrix3Xd;

/// The value of a physical property, checked against the largest that a material can have.
std::optional<double> roi_property(const DicomItem& observation, const std::string& name, double largest) {
    for (const DicomItem& property : observation.items(DCM_ROIPhysicalPropertiesSequence)) {
        if (property.text(DCM_ROIPhysicalProperty) != name) continue;
        const double value = property.number(DCM_ROIPhysicalPropertyValue);
        if (value < 0 || value > largest)
            throw property.error(
                DCM_ROIPhysicalPropertyValue,
                fmt::format("gives {} as {}, outside 0 to {}; correct the override", name, value, largest));
        return value;
    }
    return std::nullopt;
}

std::optional<MaterialOverride> read_override(const DicomItem& observation) {
    if (!observation.has(DCM_ROIPhysicalPropertiesSequence)) return std::nullopt;
    const auto density = roi_property(observation, "REL_MASS_DENSITY", 25);
    if (const auto ratio = roi_property(observation, "REL_STOP_RATIO", 20))
        return MaterialOverride{*ratio, density, "stopping-power ratio"};
    const auto electrons = roi_property(observation, "REL_ELEC_DENSITY", 20);
    const auto excitation = roi_property(observation, "MEAN_EXCI_ENERGY", 1000);
    constexpr double lowest_excitation = 10;  // eV; hydrogen's is 19
    if (!electrons || excitation.value_or(0) < lowest_excitation)
        throw observation.error(
            DCM_ROIPhysicalPropertiesSequence,
            "has neither REL_STOP_RATIO nor REL_ELEC_DENSITY with a MEAN_EXCI_ENERGY in eV, so the "
            "override's stopping power is unknown; assign one in the planning system");
    return MaterialOverride{
        bethe_stopping_power(*electrons, *excitation), density,
        fmt::format("electron density {:g} and mean excitation energy {:g} eV", *electrons, *excitation)};
}

/// One structure's items from the file's three sequences.
struct RoiItems {
    DicomItem roi;
    std::vector<DicomItem> contours;
    Structure structure;
};

void add_closed_contours(RoiItems& items, const DicomItem& roi_contour) {
    const DicomItem named(roi_contour.dcmtk(), items.roi.place());
    for (const DicomItem& contour : named.items(DCM_ContourSequence))
        if (contour.text(DCM_ContourGeometricType).starts_with("CLOSED")) items.contours.push_back(contour);
}

std::map<int, RoiItems> gather_rois(const DicomItem& root) {
    const std::vector<DicomItem> listed = root.items(DCM_StructureSetROISequence);
    if (listed.size() > max_structures)
        throw root.error(DCM_StructureSetROISequence,
                         fmt::format("is past the limit of {} structures; export fewer", max_structures));
    std::map<int, RoiItems> rois;
    for (const DicomItem& roi : listed) {
        Structure structure;
        structure.number = roi.integer(DCM_ROINumber);
        structure.name = roi.text(DCM_ROIName);
        const DicomItem named = roi.named(fmt::format("structure \"{}\"", structure.name));
        if (!rois.try_emplace(structure.number, RoiItems{named, {}, structure}).second)
            throw named.error(DCM_ROINumber, "is that of another structure too; export the set again");
    }
    for (const DicomItem& item : root.items(DCM_ROIContourSequence))
        if (const auto roi = rois.find(item.integer(DCM_ReferencedROINumber)); roi != rois.end())
            add_closed_contours(roi->second, item);
    for (const DicomItem& item : root.items(DCM_RTROIObservationsSequence)) {
        const auto roi = rois.find(item.integer(DCM_ReferencedROINumber));
        if (roi == rois.end() || roi->second.contours.empty()) continue;
        Structure& structure = roi->second.structure;
        if (item.has(DCM_RTROIInterpretedType))
            structure.type = boost::to_upper_copy(item.text(DCM_RTROIInterpretedType));
        if (auto material = read_override({item.dcmtk(), roi->second.roi.place()}))
            structure.material = material;
    }
    return rois;
}

void check_point_count(const std::map<int, RoiItems>& rois) {
    std::atomic<std::size_t> points = 0;
    for (const auto& entry : rois) {
        const RoiItems& roi = entry.second;
        parallel_for(static_cast<int>(roi.contours.size()), [&](int i) {
            points += roi.contours[i].value_count(DCM_ContourData) / 3;
            if (points > max_contour_points)
                throw roi.roi.error(DCM_ContourData,
                                    fmt::format("takes the set past the limit of {} contour points; "
                                                "export fewer or simpler structures",
                                                max_contour_points));
        });
    }
}

Contour read_contour(const DicomItem& item) {
    const std::vector<double> numbers = item.numbers(DCM_ContourData);
    const int points = static_cast<int>(numbers.size() / 3);
    if (numbers.size() % 3 != 0 ||
        item.optional_integer(DCM_NumberOfContourPoints).value_or(points) > points + 1)
        throw item.error(
            DCM_ContourData,
            "does not hold three numbers for each of its NumberOfContourPoints; export the set again");
    if (std::ranges::any_of(numbers, [](double value) { return std::abs(value) > max_coordinate; }))
        throw item.error(
            DCM_ContourData,
            fmt::format("has a point over {} mm from the origin; correct the file", max_coordinate));
    return Eigen::Map<const Contour>(numbers.data(), 3, points);
}

/// Axes whose third is the normal of the largest contour, and which are the patient's own for axial contours.
Eigen::Matrix3d contour_axes(const std::vector<Contour>& contours) {
    const auto is_axial = [](const Contour& points) {
        return points.row(2).maxCoeff() - points.row(2).minCoeff() < 0.02;
    };
    if (std::ranges::all_of(contours, is_axial)) return Eigen::Matrix3d::Identity();
    Eigen::Vector3d normal = Eigen::Vector3d(0, 0, 1e-9);
    for (const Contour& points : contours) {
        Eigen::Vector3d area = Eigen::Vector3d::Zero();
        for (Eigen::Index i = 2; i < points.cols(); ++i)
            area += (points.col(i - 1) - points.col(0)).cross(points.col(i) - points.col(0));
        if (area.norm() > normal.norm()) normal = area;
    }
    Eigen::Matrix3d axes;
    axes.col(2) = normal.normalized() * (normal.z() < 0 ? -1 : 1);
    axes.col(0) = axes.col(2).unitOrthogonal();
    axes.col(1) = axes.col(2).cross(axes.col(0));
    return axes;
}

/// Sorts the contours into planes. False if they do not lie in parallel ones.
bool arrange_planes(std::vector<Contour> contours, Structure& structure) {
    constexpr double flatness = 1;       // mm
    constexpr double same_plane = 0.05;  // mm
    std::erase_if(contours, [](const Contour& points) { return points.cols() < 3; });
    structure.patient_from_planes = contour_axes(contours);
    std::multimap<double, Outline> by_height;
    for (const Contour& points : contours) {
        Outline outline;
        outline.reserve(points.cols());
        Eigen::AlignedBox1d heights;
        for (Eigen::Index i = 0; i < points.cols(); ++i) {
            const Eigen::Vector3d local = structure.patient_from_planes.transpose() * points.col(i);
            outline.emplace_back(local.head<2>());
            heights.extend(local.tail<1>());
        }
        if (heights.sizes()[0] > flatness) return false;
        by_height.emplace(heights.center()[0], std::move(outline));
    }
    for (auto& [height, outline] : by_height) {
        if (structure.planes.empty() || height - structure.planes.back().height > same_plane)
            structure.planes.emplace_back().height = height;
        // A contour written twice would cancel itself.
        std::vector<Outline>& outlines = structure.planes.back().outlines;
        if (outlines.empty() || outlines.back() != outline) outlines.push_back(std::move(outline));
    }
    return true;
}

void read_planes(RoiItems& roi, StructureSet& set) {
    // Each thread has items of its own.
    std::vector<Contour> contours(roi.contours.size());
    parallel_for(static_cast<int>(contours.size()),
                 [&](int i) { contours[i] = read_contour(roi.contours[i]); });
    const std::string frame = roi.roi.text(DCM_ReferencedFrameOfReferenceUID);
    std::string problem;
    if (!frame.empty() && frame != set.frame_of_reference)
        problem = "it is in another frame of reference than the set's first structure";
    else if (!arrange_planes(std::move(contours), roi.structure))
        problem = "its contours do not lie in parallel planes";

    if (problem.empty()) {
        if (!roi.structure.planes.empty()) set.structures.push_back(std::move(roi.structure));
    } else if (roi.structure.changes_dose()) {
        throw InputError("{}: {}; export it on the CT's slices", roi.roi.place(), problem);
    } else {
        set.notes.push_back(fmt::format("Structure \"{}\" is left out: {}.", roi.structure.name, problem));
    }
}

}  // namespace

StructureSet read_structure_set(const DicomFile& file, StructureChoice choice) {
    const DicomItem root = file.root();
    if (file.sop_class_uid() != UID_RTStructureSetStorage)
        throw InputError("{}: it is {}, not an RT Structure Set; give --structures that file, or none",
                         root.place(), dcmFindNameOfUID(file.sop_class_uid().c_str(), "of an unknown kind"));
    std::map<int, RoiItems> rois = gather_rois(root);
    if (choice != StructureChoice::all)
        std::erase_if(rois, [](const auto& entry) { return !entry.second.structure.changes_dose(); });
    check_point_count(rois);
    StructureSet set{root.text(DCM_SOPInstanceUID), frame_of_reference_of(file), {}, {}};
    for (auto& [number, roi] : rois) read_planes(roi, set);
    assign_slabs(set.structures);
    return set;
}

StructureSet read_structure_set(const std::filesystem::path& path, StructureChoice choice) {
    return read_structure_set(DicomFile::load(path), choice);
}

}  // namespace braggtrace
