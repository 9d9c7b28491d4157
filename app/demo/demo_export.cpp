#include "app/demo/demo_export.hpp"

#include <algorithm>

#include "app/demo/planner.hpp"
#include "core/analysis/rbe.hpp"
#include "core/analysis/sampling.hpp"
#include "core/dose_grid.hpp"
#include "core/patient_setup.hpp"
#include "io/calibration_reader.hpp"
#include "io/ct.hpp"
#include "io/machine_reader.hpp"
#include "io/plan_writer.hpp"
#include "io/rt_dose.hpp"
#include "io/structure_set.hpp"

namespace braggtrace {
namespace {

constexpr int demo_fractions = 30;
constexpr double demo_prescription = 54;  ///< Gy(RBE)

Ct demo_ct() {
    Ct ct;
    ct.hu = demo_ct_numbers();
    ct.study.patient_name = "Phantom^Demo";
    ct.study.patient_id = "DEMO";
    ct.study.uid = new_uid();
    ct.series_uid = new_uid();
    ct.frame_of_reference = new_uid();
    ct.position = "HFS";
    return ct;
}

/// Two programs never agree exactly, and a report with nothing to show would teach nothing.
Patient as_the_planner_sees_it(const Ct& ct, const StructureSet& set) {
    Calibration curve = read_calibration("generic").curve;
    for (CalibrationPoint& point : curve.points) point.stopping_power *= point.hu > 200 ? 0.92 : 1;
    return prepare_patient(ct.hu, curve, set.structures).patient;
}

/// Also gives each beam its BeamDose, at the isocentre.
void export_demo_doses(const std::filesystem::path& folder, const Planner& planner, const Ct& ct,
                       const StructureSet& set, Plan& plan) {
    DoseHeader header;
    header.study = ct.study;
    header.frame_of_reference = ct.frame_of_reference;
    header.series_uid = new_uid();
    header.type = DoseType::effective;
    header.plan_uid = plan.instance_uid;
    header.comment = "stand-in for a planning system";

    Volume<float> total(covering_grid(ct.hu.grid), 0);
    for (Beam& beam : plan.beams) {
        Volume<float> dose = planner.dose_of(beam, total.grid);
        scale(dose, clinical_rbe);
        zero_outside_external(set.structures, dose.grid, dose.values);
        std::ranges::transform(total.values, dose.values, total.values.begin(), std::plus{});
        Prescription& group = beam.prescriptions.front();
        group.dose_point = beam.isocentre;
        group.dose = sample_at(dose, *group.dose_point) / demo_fractions;
        group.dose_type = "EFFECTIVE";

        DoseHeader of_beam = header;
        of_beam.summation = "BEAM";
        of_beam.group_beams = beams_by_group({&beam, 1});
        write_rt_dose(folder / fmt::format("planned_beam_{}.dcm", beam.number), dose.grid, dose.values,
                      of_beam);
    }
    write_rt_dose(folder / "planned_total.dcm", total.grid, total.values, header);
}

}  // namespace

const char* const demo_dose_caveat =
    "This is a demonstration, not a validation. The patient is invented, and the \"planning system\" is "
    "braggtrace itself, with the stopping power of bone set 8 % too low so that there is a difference to "
    "see.";

void write_demo_export(const std::filesystem::path& folder, Engine& engine) {
    const Ct ct = demo_ct();
    StructureSet set;
    set.uid = new_uid();
    set.frame_of_reference = ct.frame_of_reference;
    set.structures = demo_structures();
    write_ct(ct, folder / "ct");
    write_structure_set(folder / "structures.dcm", set, ct.study);

    const Patient patient = as_the_planner_sees_it(ct, set);
    const Machine machine = read_machine("generic");
    const Planner planner{&engine, &patient, &machine, demo_target(), demo_fractions};
    const double each = demo_prescription / clinical_rbe / 2;
    Plan plan;
    plan.label = "Demo";
    plan.manufacturer = "braggtrace";
    plan.instance_uid = new_uid();
    plan.frame_of_reference_uid = ct.frame_of_reference;
    plan.structure_set_uid = set.uid;
    plan.beams = {planner.plan_beam(1, "Left posterior", {.gantry = 130}, each),
                  planner.plan_beam(2, "Left superior", {.gantry = 90, .couch = 305}, each)};
    export_demo_doses(folder, planner, ct, set, plan);
    write_plan(folder / "plan.dcm", plan, ct.study);
}

}  // namespace braggtrace
