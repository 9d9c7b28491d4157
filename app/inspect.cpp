#include <fmt/format.h>

#include <algorithm>

#include "app/command.hpp"
#include "app/descriptions.hpp"
#include "app/run_record.hpp"
#include "io/ct.hpp"
#include "io/folder.hpp"
#include "io/itk_volume.hpp"
#include "io/plan_reader.hpp"

namespace braggtrace {
namespace {

/// What something holds, for scripts and for people.
struct Inspection {
    Json json = Json::object();
    std::string text;
};

Inspection inspect_gpus() {
    const GpuSurvey survey = survey_gpus();
    Inspection found{{{"build", survey.build}, {"problem", survey.problem}, {"gpus", Json::array()}},
                     labelled_line("Build", survey.build)};
    if (survey.cards.empty()) found.text += labelled_line("No GPU", survey.problem);
    for (const GpuInfo& card : survey.cards) {
        found.json["gpus"].push_back({{"id", card.id},
                                      {"name", card.name},
                                      {"compute_capability", card.compute_capability},
                                      {"memory_bytes", card.memory_bytes},
                                      {"usable", card.problem.empty()},
                                      {"problem", card.problem}});
        found.text += labelled_line(
            fmt::format("GPU {}", card.id),
            fmt::format("{}, compute capability {}, {} MiB: {}", card.name, card.compute_capability,
                        card.memory_bytes >> 20, card.problem.empty() ? "runs this build" : card.problem));
    }
    return found;
}

Inspection inspect_plan(const DicomFile& file) {
    const Plan plan = read_plan(file);
    Inspection found{{{"label", plan.label},
                      {"manufacturer", plan.manufacturer},
                      {"frame_of_reference", plan.frame_of_reference_uid},
                      {"beams", Json::array()}},
                     labelled_line("Plan", fmt::format("{}, \"{}\"", file.path().string(), plan.label))};
    for (const Beam& beam : plan.beams) {
        const Json entry = beam_json(beam);
        found.json["beams"].push_back(entry);
        found.text += labelled_line("", describe_beam(beam));
        std::string details = fmt::format("  machine \"{}\"", beam.machine_name);
        if (beam.position) details += fmt::format(", {}", to_string(*beam.position));
        if (beam.isocentre) details += fmt::format(", isocentre {} mm", point_text(*beam.isocentre));
        for (const Json& shifter : entry["range_shifters"]) {
            details += fmt::format(", range shifter \"{}\"", shifter["id"].get<std::string>());
        }
        if (!beam.blocks.empty()) details += fmt::format(", blocks: {}", beam.blocks.size());
        found.text += labelled_line("", details);
        for (const std::string& reason : beam.unsupported)
            found.text += labelled_line("", "  cannot be calculated: it " + reason);
    }
    return found;
}

Inspection inspect_ct(const CtSeries& series) {
    const Ct ct = read_ct(series);
    const auto [lowest, highest] = std::ranges::minmax(ct.hu.values);
    Inspection found{{{"number", series.number},
                      {"uid", series.uid},
                      {"description", series.description},
                      {"frame_of_reference", series.frame_of_reference},
                      {"patient_position", ct.position},
                      {"grid", grid_json(ct.hu.grid)},
                      {"hu", {lowest, highest}},
                      {"notes", ct.notes}},
                     labelled_line("CT", fmt::format("series {} \"{}\", {}, {}, {} to {} HU", series.number,
                                                     series.description, ct.position,
                                                     describe_grid(ct.hu.grid), lowest, highest))};
    for (const std::string& note : ct.notes) found.text += labelled_line("", note);
    return found;
}

Inspection inspect_structures(const DicomFile& file) {
    const StructureSet set = read_structure_set(file);
    Inspection found{{{"frame_of_reference", set.frame_of_reference}, {"structures", Json::array()}},
                     labelled_line("Structures", file.path().string())};
    for (const Structure& structure : set.structures) {
        const double volume = enclosed_volume(structure) / 1000;
        found.json["structures"].push_back(
            {{"name", structure.name},
             {"type", structure.type},
             {"volume_cm3", volume},
             {"stopping_power_ratio",
              structure.material ? Json(structure.material->stopping_power) : Json()}});
        const std::string material = structure.material ? fmt::format(", relative stopping power {:.4g}",
                                                                      structure.material->stopping_power)
                                                        : "";
        found.text += labelled_line(
            "", fmt::format("\"{}\" {}, {:.1f} cm3{}", structure.name, structure.type, volume, material));
    }
    return found;
}

Inspection inspect_dose(const DicomFile& file) {
    const RtDose dose = read_rt_dose(file);
    const float highest = std::ranges::max(dose.gray.values);
    const std::string_view type = dose.header.type == DoseType::physical ? "physical" : "effective";
    return {
        {{"frame_of_reference", dose.header.frame_of_reference},
         {"type", type},
         {"summation", dose.header.summation},
         {"grid", grid_json(dose.gray.grid)},
         {"maximum_dose_gy", highest}},
        labelled_line("Dose", fmt::format("{}, {}, {}, {}, at most {:.4g} Gy", file.path().string(), type,
                                          dose.header.summation, describe_grid(dose.gray.grid), highest))};
}

Inspection inspect_volume(const std::filesystem::path& path) {
    const Volume<float> volume = read_itk_volume(path);
    const auto [lowest, highest] = std::ranges::minmax(volume.values);
    return {{{"grid", grid_json(volume.grid)}, {"values", {lowest, highest}}},
            labelled_line("Volume", fmt::format("{}, values from {:.5g} to {:.5g}",
                                                describe_grid(volume.grid), lowest, highest))};
}

/// A bad file among others is listed with its fault.
Inspection inspect_folder(const Folder& folder) {
    Inspection found;
    const auto add = [&](const char* kind, const std::filesystem::path& path, const auto& inspect) {
        try {
            Inspection part = inspect();
            part.json["path"] = path.string();
            found.json[kind].push_back(std::move(part.json));
            found.text += part.text;
        } catch (const InputError& error) {
            found.json["problems"].push_back(error.what());
            found.text += labelled_line("Problem", error.what());
        }
    };
    for (const char* kind : {"ct_series", "plans", "structure_sets", "doses", "problems"})
        found.json[kind] = Json::array();
    for (const CtSeries& series : folder.ct_series) {
        add("ct_series", series.files.front().path().parent_path(), [&] { return inspect_ct(series); });
    }
    for (const DicomFile& file : folder.plans) add("plans", file.path(), [&] { return inspect_plan(file); });
    for (const DicomFile& file : folder.structure_sets)
        add("structure_sets", file.path(), [&] { return inspect_structures(file); });
    for (const DicomFile& file : folder.doses) add("doses", file.path(), [&] { return inspect_dose(file); });
    for (const DicomFile& file : folder.damaged)
        add("problems", file.path(), [&]() -> Inspection { throw InputError("{}", file.problem()); });
    if (found.text.empty())
        throw InputError("{}: holds no CT, plan, structure set or dose", folder.path.string());
    found.json["other_files"] = folder.other_files;
    if (folder.other_files > 0)
        found.text += labelled_line("Other files", std::to_string(folder.other_files));
    return found;
}

Inspection inspect_path(const std::filesystem::path& path) {
    if (path == "gpu") return inspect_gpus();
    if (std::filesystem::is_directory(path)) return inspect_folder(scan_folder(path, Subfolders::include));
    if (is_itk_volume(path)) return inspect_volume(path);
    const DicomFile file = DicomFile::load(path);
    const std::string modality = file.root().text(DCM_Modality);
    if (modality == "RTSTRUCT") return inspect_structures(file);
    if (modality == "RTDOSE") return inspect_dose(file);
    if (modality == "CT") return inspect_folder(scan_folder(path));
    return inspect_plan(file);
}

int run_inspect_command(const Settings& settings) {
    const Inspection found = inspect_path(settings.operands.front());
    fmt::print("{}", settings.flag("json") ? json_text(found.json) : found.text);
    return exit_done;
}

}  // namespace

Command inspect_command() {
    return {"inspect",
            {"PATH"},
            "Show what a plan, a CT, a dose or a folder holds; `inspect gpu` shows the cards.",
            {{"json", "", "print JSON"}},
            run_inspect_command};
}

}  // namespace braggtrace
