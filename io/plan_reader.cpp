#include "io/plan_reader.hpp"

#include <dcmtk/dcmdata/dcuid.h>

#include <algorithm>
#include <utility>

#include "io/control_points.hpp"
#include "io/plan_values.hpp"

namespace braggtrace {
namespace {

bool is_treatment_beam(const DicomItem& item) {
    const std::string type = item.text(DCM_TreatmentDeliveryType);
    return type != "SETUP" && !type.ends_with("PORTFILM");
}

void check_beam_kind(const DicomItem& item, Beam& beam) {
    const std::string radiation = item.text(DCM_RadiationType);
    const bool is_hydrogen = radiation == "ION" && item.optional_integer(DCM_RadiationMassNumber) == 1 &&
                             item.optional_integer(DCM_RadiationAtomicNumber) == 1;
    if (radiation != "PROTON" && !is_hydrogen) {
        beam.mark_unsupported(fmt::format("is not of protons (RadiationType is \"{}\")", radiation));
    }
    if (const std::string mode = item.text(DCM_ScanMode); !mode.starts_with("MODULATED")) {
        beam.mark_unsupported(
            fmt::format("is passively scattered or uniformly scanned (ScanMode is \"{}\")", mode));
    }
    if (const std::string type = item.text(DCM_ModulatedScanModeType);
        !type.empty() && type != "STATIONARY" && type != "LEAPING") {
        beam.mark_unsupported(fmt::format("scans lines, not spots (ModulatedScanModeType is {})", type));
    }
    if (item.text(DCM_BeamType) == "DYNAMIC")
        beam.mark_unsupported("is an arc or moves (BeamType is DYNAMIC)");
    if (item.text(DCM_PatientSupportType) == "CHAIR")
        beam.mark_unsupported("uses a chair (PatientSupportType)");
}

void check_beam_devices(const DicomItem& item, Beam& beam) {
    const auto counts = [&](const DcmTagKey& tag) { return item.optional_integer(tag).value_or(0); };
    const auto lists = [&](const DcmTagKey& tag) { return item.first_item(tag).has_value(); };
    if (counts(DCM_NumberOfCompensators) > 0 || lists(DCM_IonRangeCompensatorSequence)) {
        beam.mark_unsupported("has a range compensator");
    }
    if (counts(DCM_NumberOfWedges) > 0 || lists(DCM_IonWedgeSequence)) beam.mark_unsupported("has a wedge");
    if (counts(DCM_NumberOfRangeModulators) > 0 || lists(DCM_RangeModulatorSequence)) {
        beam.mark_unsupported("has a range modulator (ridge or ripple filter)");
    }
    if (lists(DCM_IonBeamLimitingDeviceSequence) || lists(DCM_BeamLimitingDeviceSequence)) {
        beam.mark_unsupported("has jaws or a multileaf collimator (IonBeamLimitingDeviceSequence)");
    }
    if (lists(DCM_ApplicatorSequence)) beam.mark_unsupported("has an applicator");
    for (const DicomItem& device : item.items(DCM_LateralSpreadingDeviceSequence)) {
        if (device.text(DCM_LateralSpreadingDeviceType) != "MAGNET") {
            beam.mark_unsupported("has a scatterer (LateralSpreadingDeviceType is not MAGNET)");
        }
    }
    if (std::cmp_greater(counts(DCM_NumberOfBlocks), item.items(DCM_IonBlockSequence).size()) ||
        lists(DCM_BlockSequence)) {
        beam.mark_unsupported("counts a block that its IonBlockSequence lacks");
    }
    if (std::cmp_greater(counts(DCM_NumberOfBoli), beam.bolus_rois.size())) {
        beam.mark_unsupported("counts a bolus that its ReferencedBolusSequence lacks");
    }
}

void read_beam_block(const DicomItem& item, Beam& beam) {
    const std::string type = item.text(DCM_BlockType);
    const std::vector<double> points = coordinates_of(item, DCM_BlockData);
    const auto stated_points = item.optional_integer(DCM_BlockNumberOfPoints);
    const auto tray = number_within(item, DCM_IsocenterToBlockTrayDistance, -3000, 3000);
    const auto thickness = number_within(item, DCM_BlockThickness, 0, 500);
    // The tray's distance is that of its downstream edge, from which a block on the patient's side hangs.
    const bool hangs = item.text(DCM_BlockMountingPosition) == "PATIENT_SIDE";
    Block block{type == "APERTURE", tray.value_or(0) - (hangs ? thickness.value_or(0) : 0), {}};

    if (type != "APERTURE" && type != "SHIELDING") beam.mark_unsupported("has a block of unknown BlockType");
    if (block.distance <= 0)
        beam.mark_unsupported("has a block without a usable IsocenterToBlockTrayDistance");
    if (item.optional_number(DCM_BlockTransmission).value_or(0) != 0) {
        beam.mark_unsupported("has a block that transmits (BlockTransmission is not 0)");
    }
    if (points.size() < 6 || points.size() % 2 != 0 ||
        (stated_points && std::cmp_not_equal(*stated_points, points.size() / 2))) {
        beam.mark_unsupported(
            "has a block whose BlockData is not the outline that BlockNumberOfPoints counts");
    }
    if (thickness > 0) beam.thinnest_block = std::min(*thickness, beam.thinnest_block.value_or(*thickness));

    const Eigen::Rotation2Dd turn = gantry_from_collimator(beam.angles);
    for (std::size_t i = 0; i + 1 < points.size(); i += 2) {
        block.outline.push_back(turn * Eigen::Vector2d(points[i], points[i + 1]));
    }
    beam.blocks.push_back(std::move(block));
}

void read_beam_blocks(const DicomItem& item, Beam& beam) {
    std::size_t points = 0;
    for (const DicomItem& block : item.items(DCM_IonBlockSequence)) {
        read_beam_block(block, beam);
        points += beam.blocks.back().outline.size();
        if (points > max_block_points) {
            throw block.error(DCM_BlockData, fmt::format("passes the limit of {} points a beam; simplify it",
                                                         max_block_points));
        }
    }
}

/// From the set-up that the beam names or, if it names none, from the one that all set-ups agree on.
void read_beam_position(const DicomItem& item, const DicomItem& plan, Beam& beam) {
    const std::optional<int> wanted = item.optional_integer(DCM_ReferencedPatientSetupNumber);
    std::vector<DicomItem> setups = plan.items(DCM_PatientSetupSequence);
    const auto named = std::ranges::find_if(setups, [&](const DicomItem& setup) {
        return wanted && setup.optional_integer(DCM_PatientSetupNumber) == wanted;
    });
    if (named != setups.end()) setups = {*named};

    for (const DicomItem& setup : setups) {
        const std::string term =
            setup.text(setup.has(DCM_PatientPosition) ? DCM_PatientPosition : DCM_PatientAdditionalPosition);
        if (term.empty()) continue;
        const std::optional<PatientPosition> position = parse_patient_position(term);
        if (!position) {
            beam.mark_unsupported(fmt::format("has the PatientPosition {}, not a lying one", term));
        } else if (beam.position && beam.position != position) {
            beam.mark_unsupported("does not say which PatientPosition it has (ReferencedPatientSetupNumber)");
        }
        beam.position = position;
    }
}

Beam read_plan_beam(const DicomItem& unnamed, const DicomItem& plan, std::size_t& spots_left) {
    Beam beam;
    beam.number = unnamed.integer(DCM_BeamNumber);
    beam.name = unnamed.text(DCM_BeamName);
    const DicomItem item = unnamed.named(beam.label());
    beam.machine_name = item.text(DCM_TreatmentMachineName);

    const std::string unit = item.text(DCM_PrimaryDosimeterUnit);
    beam.unit = unit == "NP" ? MetersetUnit::protons : MetersetUnit::monitor_units;
    if (unit != "MU" && unit != "NP") {
        beam.mark_unsupported(fmt::format("has the PrimaryDosimeterUnit \"{}\", neither MU nor NP", unit));
    }
    if (item.has(DCM_VirtualSourceAxisDistances)) {
        beam.source_distances = Eigen::Vector2d(item.numbers(DCM_VirtualSourceAxisDistances, 2).data());
    }
    for (const DicomItem& bolus : item.items(DCM_ReferencedBolusSequence)) {
        beam.bolus_rois.push_back(bolus.integer(DCM_ReferencedROINumber));
    }
    check_beam_kind(item, beam);
    check_beam_devices(item, beam);
    read_beam_position(item, plan, beam);
    read_control_points(item, beam, spots_left);
    read_beam_blocks(item, beam);
    return beam;
}

void read_fraction_group(const DicomItem& group, const std::vector<int>& beam_numbers, Plan& plan) {
    Prescription shared;
    shared.fraction_group = group.optional_integer(DCM_FractionGroupNumber).value_or(1);
    if (number_within(group, DCM_NumberOfFractionsPlanned, 0, max_fractions) > 0) {
        shared.fractions = group.integer(DCM_NumberOfFractionsPlanned);
    }
    for (const DicomItem& unnamed : group.items(DCM_ReferencedBeamSequence)) {
        const int number = unnamed.integer(DCM_ReferencedBeamNumber);
        const DicomItem item = unnamed.named(fmt::format("beam {}", number));
        Prescription prescription = shared;
        prescription.meterset = number_within(item, DCM_BeamMeterset, 0, max_meterset);
        if (prescription.meterset > 0 && std::ranges::count(beam_numbers, number) == 0) {
            throw item.error(DCM_BeamMeterset, "belongs to no beam of the plan; export the whole plan again");
        }
        const auto beam = std::ranges::find(plan.beams, number, &Beam::number);
        if (beam == plan.beams.end()) continue;
        if (std::ranges::count(beam->prescriptions, shared.fraction_group, &Prescription::fraction_group) >
            0) {
            throw item.error(DCM_ReferencedBeamNumber,
                             "occurs twice in one fraction group; export the plan again");
        }
        prescription.dose = item.optional_number(DCM_BeamDose);
        prescription.dose_point = optional_point(item, beam_dose_point_tag());
        prescription.dose_type = item.text(DCM_BeamDoseType);
        beam->prescriptions.push_back(std::move(prescription));
    }
}

void check_plan_class(const DicomFile& file) {
    if (file.sop_class_uid() == UID_RTIonPlanStorage) return;
    if (file.sop_class_uid() == UID_RTPlanStorage) {
        throw InputError(
            "{}: is an RT Plan, for photons or electrons; give the RT Ion Plan of a scanned proton plan",
            file.path().string());
    }
    throw InputError("{}: is no RT Ion Plan (its Modality is \"{}\"); give the plan's file",
                     file.path().string(), file.root().text(DCM_Modality));
}

}  // namespace

Plan read_plan(const DicomFile& file) {
    if (!file.problem().empty()) throw InputError("{}", file.problem());
    check_plan_class(file);
    const DicomItem root = file.root();
    Plan plan;
    plan.label = root.text(DCM_RTPlanLabel);
    plan.manufacturer = root.text(DCM_Manufacturer);
    plan.instance_uid = root.text(DCM_SOPInstanceUID);
    plan.frame_of_reference_uid = root.text(DCM_FrameOfReferenceUID);
    if (const auto structures = root.first_item(DCM_ReferencedStructureSetSequence)) {
        plan.structure_set_uid = structures->text(DCM_ReferencedSOPInstanceUID);
    }

    const std::vector<DicomItem> items = root.items(DCM_IonBeamSequence);
    if (items.size() > max_beams) {
        throw root.error(
            DCM_IonBeamSequence,
            fmt::format("has {} beams, over the limit of {}; split the plan", items.size(), max_beams));
    }
    std::size_t spots_left = max_spots;
    std::vector<int> numbers;
    for (const DicomItem& item : items) {
        numbers.push_back(item.integer(DCM_BeamNumber));
        if (std::ranges::count(numbers, numbers.back()) > 1) {
            throw item.error(DCM_BeamNumber,
                             fmt::format("{} is used twice; number the beams apart", numbers.back()));
        }
        if (is_treatment_beam(item)) plan.beams.push_back(read_plan_beam(item, root, spots_left));
    }
    if (plan.beams.empty()) {
        throw root.error(DCM_IonBeamSequence, "holds no treatment beam; export the plan with its beams");
    }
    std::ranges::sort(plan.beams, {}, &Beam::number);
    for (const DicomItem& group : root.items(DCM_FractionGroupSequence))
        read_fraction_group(group, numbers, plan);
    return plan;
}

Plan read_plan(const std::filesystem::path& path) {
    return read_plan(DicomFile::load(path));
}

}  // namespace braggtrace
