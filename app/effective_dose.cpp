#include "app/effective_dose.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/dose_case.hpp"
#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "io/text.hpp"

namespace braggtrace {
namespace {

struct RatedStructure {
    const Structure* structure;
    double volume;
    float alpha_beta;
};

std::vector<RatedStructure> rate_structures(const std::vector<Structure>& structures,
                                            const RbeOptions& options) {
    std::vector<RatedStructure> rated;
    for (const auto& [name, alpha_beta] : options.structure_alpha_beta) {
        const bool is_exact = std::ranges::count(structures, name, &Structure::name) > 0;
        const std::size_t before = rated.size();
        std::string names;
        for (const Structure& structure : structures) {
            names += fmt::format(" \"{}\"", structure.name);
            if (is_exact ? structure.name == name : lower_case(structure.name) == lower_case(name)) {
                rated.push_back({&structure, enclosed_volume(structure), static_cast<float>(alpha_beta)});
            }
        }
        if (rated.size() > before) continue;
        throw InputError(
            "--alpha-beta: there is no structure \"{}\"; {}", name,
            names.empty() ? "give the structure set with --structures FILE" : "choose from" + names);
    }
    std::ranges::stable_sort(rated, std::greater{}, &RatedStructure::volume);
    return rated;
}

Volume<float> alpha_beta_map(const Case& loaded, const RbeOptions& options) {
    // A dose alone reads only the structures that change it.
    std::vector<Structure> structures;
    if (!options.structure_alpha_beta.empty() && !loaded.structures_path.empty()) {
        structures = read_structure_set(loaded.structures_path).structures;
    }
    const std::vector<RatedStructure> largest_first = rate_structures(structures, options);
    Volume<float> map(loaded.grid, static_cast<float>(options.alpha_beta));
    parallel_for(map.grid.size.z(), [&](int k) {
        for (const RatedStructure& rated : largest_first) {
            for (const VoxelRun& run : rasterise_slice(*rated.structure, map.grid, k)) {
                std::fill_n(&map(run.begin, run.row, k), run.end - run.begin, rated.alpha_beta);
            }
        }
    });
    return map;
}

int shared_fractions(const Case& loaded) {
    const Prescription& first = loaded.plan.beams.front().prescriptions.front();
    for (const Beam& beam : loaded.plan.beams) {
        if (beam.prescriptions.size() == 1 &&
            beam.prescriptions.front().fraction_group == first.fraction_group)
            continue;
        throw InputError(
            "{}: a variable RBE depends on the dose of one fraction, and the plan has several fraction "
            "groups; calculate each with --fraction-group N",
            loaded.options.plan.string());
    }
    return first.fractions.value();
}

}  // namespace

std::string RbeOptions::model_name() const {
    if (model == RbeModel::constant) return "1.1";
    return model == RbeModel::mcnamara ? "mcnamara" : "wedenberg";
}

std::string RbeOptions::summary() const {
    if (model == RbeModel::constant) return "RBE 1.1";
    return fmt::format("RBE {}, alpha/beta {:g} Gy{}", model_name(), alpha_beta,
                       structure_alpha_beta.empty() ? "" : " and by structure");
}

std::optional<RbeOptions> read_rbe_options(const Settings& settings) {
    if (!settings.has("rbe")) return std::nullopt;
    RbeOptions options;
    if (parse_number(*settings.text("rbe")) == clinical_rbe) return options;
    const bool is_mcnamara = settings.choice("rbe", {"1.1", "mcnamara", "wedenberg"}) == "mcnamara";
    options.model = is_mcnamara ? RbeModel::mcnamara : RbeModel::wedenberg;
    options.structure_alpha_beta = read_named_numbers(settings, "alpha-beta", 0.1, 100, "Gy");
    if (const auto overall = options.structure_alpha_beta.extract("")) options.alpha_beta = overall.mapped();
    return options;
}

Volume<float> weigh_dose(const Case& loaded, const RbeOptions& options, const Volume<float>& dose,
                         const Volume<float>& let) {
    if (!options.needs_let()) return effective_dose(options.model, dose, 1, {}, {});
    return effective_dose(options.model, dose, shared_fractions(loaded), let,
                          alpha_beta_map(loaded, options));
}

}  // namespace braggtrace
