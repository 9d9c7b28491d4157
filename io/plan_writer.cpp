#include "io/plan_writer.hpp"

#include <dcmtk/dcmdata/dcuid.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "io/plan_values.hpp"

namespace braggtrace {
namespace {

/// The block's thickness where the beam states none: enough brass for any energy, mm.
constexpr double opaque_block_thickness = 70;

void put_or_leave_empty(const DicomItem& item, const DcmTagKey& tag, std::optional<double> value) {
    if (value) {
        item.put(tag, *value);
    } else {
        item.put(tag, "");
    }
}

void put_beam_pose(const DicomItem& point, const Beam& beam) {
    const auto put_angle = [&](const DcmTagKey& angle, const DcmTagKey& direction, double degrees) {
        point.put(angle, degrees);
        point.put(direction, "NONE");
    };
    put_angle(DCM_GantryAngle, DCM_GantryRotationDirection, beam.angles.gantry);
    put_angle(DCM_GantryPitchAngle, DCM_GantryPitchRotationDirection, 0);
    put_angle(DCM_BeamLimitingDeviceAngle, DCM_BeamLimitingDeviceRotationDirection, beam.angles.collimator);
    put_angle(DCM_PatientSupportAngle, DCM_PatientSupportRotationDirection, beam.angles.couch);
    put_angle(DCM_TableTopPitchAngle, DCM_TableTopPitchRotationDirection, beam.angles.pitch);
    put_angle(DCM_TableTopRollAngle, DCM_TableTopRollRotationDirection, beam.angles.roll);
    for (const DcmTagKey& tag : {DCM_TableTopVerticalPosition, DCM_TableTopLongitudinalPosition,
                                 DCM_TableTopLateralPosition, DCM_SnoutPosition, DCM_IsocenterPosition}) {
        point.put(tag, "");
    }
    if (beam.isocentre) point.put_numbers(DCM_IsocenterPosition, {beam.isocentre->data(), 3});
}

void put_shifter_settings(const DicomItem& point, const Layer& layer, const std::set<std::string>& ids) {
    int number = 0;
    for (const std::string& id : ids) {
        const DicomItem item = point.append(DCM_RangeShifterSettingsSequence);
        item.put(DCM_ReferencedRangeShifterNumber, ++number);
        const auto shifter = std::ranges::find(layer.shifters, id, &PlanShifter::id);
        item.put(DCM_RangeShifterSetting, shifter == layer.shifters.end() ? "OUT" : shifter->setting);
        if (shifter == layer.shifters.end()) continue;
        if (shifter->water_equivalent)
            item.put(DCM_RangeShifterWaterEquivalentThickness, *shifter->water_equivalent);
        if (shifter->distance) item.put(DCM_IsocenterToRangeShifterDistance, *shifter->distance);
    }
}

/// A pair of control points for each layer. The first carries the weights.
void put_control_points(const DicomItem& item, const Beam& beam, const std::set<std::string>& shifter_ids) {
    int index = 0;
    double cumulative = 0;
    for (const Layer& layer : beam.layers) {
        std::vector<double> positions;
        std::vector<double> weights;
        for (const PlanSpot& spot : layer.spots) {
            positions.insert(positions.end(), {spot.x, spot.y});
            weights.push_back(spot.share);
        }
        for (int half = 0; half < 2; ++half) {
            const DicomItem point = item.append(DCM_IonControlPointSequence);
            if (index == 0) put_beam_pose(point, beam);
            point.put(DCM_ControlPointIndex, index++);
            point.put(DCM_NominalBeamEnergy, layer.energy);
            point.put(DCM_CumulativeMetersetWeight, cumulative);
            point.put(DCM_ScanSpotTuneID, "1");
            point.put(DCM_NumberOfPaintings, 1);
            point.put(DCM_NumberOfScanSpotPositions, static_cast<double>(weights.size()));
            point.put_numbers(DCM_ScanSpotPositionMap, positions);
            point.put_numbers(DCM_ScanSpotMetersetWeights, weights);
            put_shifter_settings(point, layer, shifter_ids);
            for (double& weight : weights) cumulative += std::exchange(weight, 0);
        }
    }
    item.put(DCM_NumberOfControlPoints, index);
    item.put(DCM_FinalCumulativeMetersetWeight, cumulative);
}

void put_beam_blocks(const DicomItem& item, const Beam& beam) {
    const Eigen::Rotation2Dd turn = gantry_from_collimator(beam.angles).inverse();
    int number = 0;
    for (const Block& block : beam.blocks) {
        std::vector<double> points;
        for (const Eigen::Vector2d& corner : block.outline) {
            const Eigen::Vector2d turned = turn * corner;
            points.insert(points.end(), {turned.x(), turned.y()});
        }
        const DicomItem entry = item.append(DCM_IonBlockSequence);
        entry.put(DCM_BlockNumber, ++number);
        entry.put(DCM_BlockType, block.is_aperture ? "APERTURE" : "SHIELDING");
        entry.put(DCM_BlockDivergence, "PRESENT");
        entry.put(DCM_BlockMountingPosition, "SOURCE_SIDE");
        entry.put(DCM_MaterialID, "");
        entry.put(DCM_IsocenterToBlockTrayDistance, block.distance);
        entry.put(DCM_BlockThickness, beam.thinnest_block.value_or(opaque_block_thickness));
        entry.put(DCM_BlockNumberOfPoints, static_cast<double>(block.outline.size()));
        entry.put_numbers(DCM_BlockData, points);
    }
    item.put(DCM_NumberOfBlocks, number);
}

void put_ion_beam(const DicomItem& item, const Beam& beam) {
    item.put(DCM_BeamNumber, beam.number);
    item.put(DCM_BeamName, beam.name);
    item.put(DCM_TreatmentMachineName, beam.machine_name);
    item.put(DCM_BeamType, "STATIC");
    item.put(DCM_RadiationType, "PROTON");
    item.put(DCM_ScanMode, "MODULATED");
    item.put(DCM_ModulatedScanModeType, "STATIONARY");
    item.put(DCM_TreatmentDeliveryType, "TREATMENT");
    item.put(DCM_PatientSupportType, "TABLE");
    item.put(DCM_PrimaryDosimeterUnit, beam.unit_name());
    item.put(DCM_ReferencedPatientSetupNumber, beam.number);
    item.put_numbers(DCM_VirtualSourceAxisDistances, {beam.source_distances.data(), 2});
    for (const DcmTagKey& tag : {DCM_NumberOfWedges, DCM_NumberOfCompensators, DCM_NumberOfRangeModulators,
                                 DCM_NumberOfLateralSpreadingDevices}) {
        item.put(tag, "0");
    }
    item.put(DCM_NumberOfBoli, static_cast<double>(beam.bolus_rois.size()));
    for (const int roi : beam.bolus_rois)
        item.append(DCM_ReferencedBolusSequence).put(DCM_ReferencedROINumber, roi);

    std::set<std::string> shifter_ids;
    for (const Layer& layer : beam.layers) {
        for (const PlanShifter& shifter : layer.shifters) shifter_ids.insert(shifter.id);
    }
    int number = 0;
    for (const std::string& id : shifter_ids) {
        const DicomItem shifter = item.append(DCM_RangeShifterSequence);
        shifter.put(DCM_RangeShifterNumber, ++number);
        shifter.put(DCM_RangeShifterID, id);
        shifter.put(DCM_RangeShifterType, "BINARY");
    }
    item.put(DCM_NumberOfRangeShifters, number);
    put_beam_blocks(item, beam);
    put_control_points(item, beam, shifter_ids);
}

void put_fraction_groups(const DicomItem& root, const Plan& plan) {
    std::map<int, DicomItem> groups;
    for (const Beam& beam : plan.beams) {
        for (const Prescription& prescription : beam.prescriptions) {
            if (!groups.contains(prescription.fraction_group)) {
                groups.emplace(prescription.fraction_group, root.append(DCM_FractionGroupSequence));
            }
            const DicomItem& group = groups.at(prescription.fraction_group);
            group.put(DCM_FractionGroupNumber, prescription.fraction_group);
            put_or_leave_empty(group, DCM_NumberOfFractionsPlanned, prescription.fractions);
            group.put(DCM_NumberOfBrachyApplicationSetups, "0");
            group.put(DCM_NumberOfBeams, group.optional_integer(DCM_NumberOfBeams).value_or(0) + 1);

            const DicomItem item = group.append(DCM_ReferencedBeamSequence);
            item.put(DCM_ReferencedBeamNumber, beam.number);
            if (prescription.meterset) item.put(DCM_BeamMeterset, *prescription.meterset);
            if (prescription.dose) item.put(DCM_BeamDose, *prescription.dose);
            if (!prescription.dose_type.empty()) item.put(DCM_BeamDoseType, prescription.dose_type);
            if (prescription.dose_point)
                item.put_numbers(beam_dose_point_tag(), {prescription.dose_point->data(), 3});
        }
    }
}

}  // namespace

DicomFile make_plan_file(const Plan& plan, const Study& study) {
    DicomFile file = DicomFile::create(UID_RTIonPlanStorage);
    const DicomItem root = file.root();
    put_series(root, study, "RTPLAN", new_uid());
    if (!plan.instance_uid.empty()) root.put(DCM_SOPInstanceUID, plan.instance_uid);
    if (!plan.manufacturer.empty()) root.put(DCM_Manufacturer, plan.manufacturer);
    root.put(DCM_FrameOfReferenceUID, plan.frame_of_reference_uid);
    root.put(DCM_PositionReferenceIndicator, "");
    root.put(DCM_RTPlanLabel, plan.label);
    root.put(DCM_RTPlanDate, "");
    root.put(DCM_RTPlanTime, "");
    root.put(DCM_RTPlanGeometry, "PATIENT");
    if (!plan.structure_set_uid.empty()) {
        const DicomItem structures = root.append(DCM_ReferencedStructureSetSequence);
        structures.put(DCM_ReferencedSOPClassUID, UID_RTStructureSetStorage);
        structures.put(DCM_ReferencedSOPInstanceUID, plan.structure_set_uid);
    }
    for (const Beam& beam : plan.beams) {
        const DicomItem setup = root.append(DCM_PatientSetupSequence);
        setup.put(DCM_PatientSetupNumber, beam.number);
        setup.put(DCM_PatientPosition, beam.position ? to_string(*beam.position) : "");
        put_ion_beam(root.append(DCM_IonBeamSequence), beam);
    }
    put_fraction_groups(root, plan);
    return file;
}

void write_plan(const std::filesystem::path& path, const Plan& plan, const Study& study) {
    make_plan_file(plan, study).save(path);
}

}  // namespace braggtrace
