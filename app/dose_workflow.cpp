#include "app/dose_workflow.hpp"

#include <algorithm>

#include "app/run_record.hpp"
#include "app/stopwatch.hpp"
#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "io/itk_volume.hpp"

namespace braggtrace {
namespace {

Eigen::Map<const Eigen::ArrayXf> dose_slice(const Volume<float>& volume, int k) {
    return {&volume(0, 0, k), Eigen::Index{volume.grid.size.x()} * volume.grid.size.y()};
}

void sum_beam_doses(const std::vector<Volume<float>>& beams, Volume<float>& total) {
    parallel_for(total.grid.size.z(), [&](int k) {
        Eigen::Map<Eigen::ArrayXf> sum(&total(0, 0, k), dose_slice(total, k).size());
        sum.setZero();
        for (const Volume<float>& beam : beams) sum += dose_slice(beam, k);
    });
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
    if (output.let) result.let = Volume<float>(loaded.grid);
    if (output.per_beam && !output.let) {
        sum_beam_doses(result.beams, result.dose);
    } else {
        calculate(loaded.fields, result.dose, result.let);
    }
    result.highest = highest_dose(result.dose);
    result.seconds = stopwatch.seconds();
    return result;
}

void check_output_format(const Case& loaded, const OutputOptions& output) {
    if (output.format == "dicom") check_rt_dose_grid(loaded.grid);
}

std::string stage_dose(OutputFolder& folder, const std::string& stem, const Volume<float>& dose,
                       const DoseHeader& header, const std::string& format) {
    if (format == "dicom") {
        write_rt_dose(folder.stage(stem + ".dcm"), dose.grid, dose.values, header);
        return stem + ".dcm";
    }
    std::string name = fmt::format("{}.{}", stem, format == "nifti" ? "nii" : format);
    write_itk_volume(folder.stage(name), dose.grid, dose.values);
    return name;
}

std::vector<std::string> write_dose_outputs(const Case& loaded, const DoseResult& result,
                                            const OutputOptions& output) {
    const Stopwatch stopwatch;
    OutputFolder folder(output.directory, loaded.inputs);
    std::vector<std::string> names{stage_dose(folder, "dose", result.dose, loaded.header, output.format)};
    for (std::size_t i = 0; i < result.beams.size(); ++i) {
        names.push_back(stage_dose(folder, fmt::format("dose_beam_{}", loaded.plan.beams[i].number),
                                   result.beams[i], loaded.beam_header(i), output.format));
    }
    if (!result.let.values.empty())
        names.push_back(stage_dose(folder, "letd", result.let, loaded.header, "mha"));

    Json record = run_record(loaded, result.backend, result.device);
    record["maximum_dose_gy"] = result.highest;
    record["outputs"] = names;
    record["timings"] = {
        {"read_s", loaded.load_seconds}, {"calculate_s", result.seconds}, {"write_s", stopwatch.seconds()}};
    names.emplace_back("run.json");
    folder.write_text(names.back(), json_text(record));
    folder.commit();
    return names;
}

float highest_dose(const Volume<float>& dose) {
    std::vector<float> highest(dose.grid.size.z());
    parallel_for(dose.grid.size.z(), [&](int k) { highest[k] = dose_slice(dose, k).maxCoeff(); });
    return std::ranges::max(highest);
}

}  // namespace braggtrace
