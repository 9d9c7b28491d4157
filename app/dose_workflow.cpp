#include "app/dose_workflow.hpp"

#include <fmt/format.h>

#include "app/descriptions.hpp"
#include "app/stopwatch.hpp"
#include "core/analysis/sampling.hpp"
#include "core/parallel.hpp"
#include "io/itk_volume.hpp"

namespace braggtrace {
namespace {

void sum_beam_doses(const std::vector<Volume<float>>& beams, Volume<float>& total) {
    const auto pixels = static_cast<Eigen::Index>(total.grid.offset(0, 0, 1));
    parallel_for(total.grid.size.z(), [&](int k) {
        auto sum = Eigen::ArrayXf::Map(&total(0, 0, k), pixels);
        sum.setZero();
        for (const Volume<float>& beam : beams) sum += Eigen::ArrayXf::Map(&beam(0, 0, k), pixels);
    });
}

Json rbe_json(const RbeOptions& rbe) {
    if (!rbe.needs_let()) return {{"model", rbe.model_name()}};
    return {{"model", rbe.model_name()},
            {"rbe_max", rbe_formulas(rbe.model).first},
            {"rbe_min", rbe_formulas(rbe.model).second},
            {"alpha_beta_gy", rbe.alpha_beta},
            {"structure_alpha_beta_gy", rbe.structure_alpha_beta}};
}

}  // namespace

DoseResult calculate_dose(const Case& loaded, Engine& engine, const OutputOptions& output) {
    const Stopwatch stopwatch;
    DoseResult result;
    result.backend = engine.backend();
    result.device = engine.device();
    const auto calculate = [&](std::span<const Field> fields, Volume<float>& dose, Volume<float>& let) {
        engine.calculate({&loaded.patient, fields, loaded.grid}, dose.values, let.values);
        zero_outside_external(loaded.structures, loaded.grid, dose.values);
        if (!let.values.empty()) zero_outside_external(loaded.structures, loaded.grid, let.values);
    };

    for (std::size_t i = 0; output.per_beam && i < loaded.fields.size(); ++i) {
        calculate({&loaded.fields[i], 1}, result.beams.emplace_back(loaded.grid), result.let);
    }
    result.dose = Volume<float>(loaded.grid);
    const bool needs_let = output.let || (output.rbe && output.rbe->needs_let());
    if (needs_let) result.let = Volume<float>(loaded.grid);
    if (output.per_beam && !needs_let) {
        sum_beam_doses(result.beams, result.dose);
    } else {
        calculate(loaded.fields, result.dose, result.let);
    }
    if (output.rbe) result.effective = weigh_dose(loaded, *output.rbe, result.dose, result.let);
    result.highest = maximum(result.dose);
    result.seconds = stopwatch.seconds();
    return result;
}

void check_output_format(const Case& loaded, const OutputOptions& output) {
    if (output.format == "dicom") check_rt_dose_grid(loaded.grid);
}

void stage_dose(OutputFolder& folder, const std::string& stem, const Volume<float>& dose,
                const DoseHeader& header, const std::string& format) {
    if (format == "dicom") {
        write_rt_dose(folder.stage(stem + ".dcm"), dose.grid, dose.values, header);
    } else {
        write_itk_volume(folder.stage(stem + "." + (format == "nifti" ? "nii" : format)), dose.grid,
                         dose.values);
    }
}

std::vector<std::string> write_dose_outputs(const Case& loaded, const DoseResult& result,
                                            const OutputOptions& output, const MoreOutputs& more) {
    const Stopwatch stopwatch;
    OutputFolder folder(output.directory, loaded.inputs);
    Json record = run_record(loaded, result.backend, result.device);
    stage_dose(folder, "dose", result.dose, loaded.header, output.format);
    for (std::size_t i = 0; output.per_beam && i < result.beams.size(); ++i) {
        stage_dose(folder, fmt::format("dose_beam_{}", loaded.plan.beams[i].number), result.beams[i],
                   loaded.beam_header(i), output.format);
    }
    if (output.let) stage_dose(folder, "letd", result.let, loaded.header, "mha");
    if (output.rbe) {
        DoseHeader header = loaded.header;
        header.type = DoseType::effective;
        header.comment = output.rbe->summary();
        stage_dose(folder, "dose_rbe", result.effective, header, output.format);
        record["rbe"] = rbe_json(*output.rbe);
    }
    if (more) more(folder, record);

    record["maximum_dose_gy"] = result.highest;
    record["outputs"] = folder.staged_names();
    record["timings"] = {
        {"read_s", loaded.load_seconds}, {"calculate_s", result.seconds}, {"write_s", stopwatch.seconds()}};
    folder.write_text("run.json", json_text(record));
    std::vector<std::string> names = folder.staged_names();
    folder.commit();
    return names;
}

std::string describe_backend(const DoseResult& result) {
    return labelled_line(
        "Back end", fmt::format("{} ({}), {:.1f} ms", result.backend, result.device, 1e3 * result.seconds));
}

std::string describe_outputs(const std::vector<std::string>& names, const std::filesystem::path& directory) {
    return labelled_line("Wrote", fmt::format("{} in {}", fmt::join(names, ", "), directory.string()));
}

}  // namespace braggtrace
