#include <dcmtk/dcmdata/dcuid.h>

#include "io/dicom_file.hpp"
#include "io/structure_set.hpp"

namespace braggtrace {
namespace {

void put_roi_contours(const DicomItem& item, const Structure& structure) {
    item.put(DCM_ReferencedROINumber, structure.number);
    for (const ContourPlane& plane : structure.planes)
        for (const Outline& outline : plane.outlines) {
            std::vector<double> coordinates;
            for (const Eigen::Vector2d& point : outline) {
                const Eigen::Vector3d place =
                    structure.patient_from_planes * Eigen::Vector3d(point.x(), point.y(), plane.height);
                coordinates.insert(coordinates.end(), place.begin(), place.end());
            }
            const DicomItem contour = item.append(DCM_ContourSequence);
            contour.put(DCM_ContourGeometricType, "CLOSED_PLANAR");
            contour.put(DCM_NumberOfContourPoints, static_cast<double>(outline.size()));
            contour.put_numbers(DCM_ContourData, coordinates);
        }
}

void put_roi_observation(const DicomItem& item, const Structure& structure) {
    item.put(DCM_ObservationNumber, structure.number);
    item.put(DCM_ReferencedROINumber, structure.number);
    item.put(DCM_RTROIInterpretedType, structure.type);
    item.put(DCM_ROIInterpreter, "");
    if (!structure.material) return;
    const auto put_property = [&](const char* name, double value) {
        const DicomItem property = item.append(DCM_ROIPhysicalPropertiesSequence);
        property.put(DCM_ROIPhysicalProperty, name);
        property.put(DCM_ROIPhysicalPropertyValue, value);
    };
    put_property("REL_STOP_RATIO", structure.material->stopping_power);
    if (structure.material->density) put_property("REL_MASS_DENSITY", *structure.material->density);
}

}  // namespace

void write_structure_set(const std::filesystem::path& path, const StructureSet& set, const Study& study) {
    const DicomFile file = DicomFile::create(UID_RTStructureSetStorage);
    const DicomItem root = file.root();
    put_series(root, study, "RTSTRUCT", new_uid());
    if (!set.uid.empty()) root.put(DCM_SOPInstanceUID, set.uid);
    root.put(DCM_StructureSetLabel, "Structures");
    for (const DcmTagKey& unknown :
         {DCM_StructureSetDate, DCM_StructureSetTime, DCM_PositionReferenceIndicator})
        root.put(unknown, "");
    root.put(DCM_FrameOfReferenceUID, set.frame_of_reference);
    root.append(DCM_ReferencedFrameOfReferenceSequence).put(DCM_FrameOfReferenceUID, set.frame_of_reference);
    for (const Structure& structure : set.structures) {
        const DicomItem roi = root.append(DCM_StructureSetROISequence);
        roi.put(DCM_ROINumber, structure.number);
        roi.put(DCM_ReferencedFrameOfReferenceUID, set.frame_of_reference);
        roi.put(DCM_ROIName, structure.name);
        roi.put(DCM_ROIGenerationAlgorithm, "");
        put_roi_contours(root.append(DCM_ROIContourSequence), structure);
        put_roi_observation(root.append(DCM_RTROIObservationsSequence), structure);
    }
    file.save(path);
}

}  // namespace braggtrace
