#include "app/check/planned_doses.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "app/check/export_folder.hpp"
#include "app/comparison.hpp"
#include "core/analysis/sampling.hpp"

namespace braggtrace {
namespace {

constexpr int all_beams = -1;

struct DoseCandidate {
    DicomFile file;
    DoseHeader header;
    /// The index of its beam, or `all_beams`.
    int beam = all_beams;
    /// Brings it to all fractions.
    double factor = 1;

    auto conversions() const { return std::pair(factor != 1, header.type == DoseType::effective); }
};

/// The share of a beam's whole meterset that a dose holds.
double share_held(const Beam& beam, const DoseHeader& header) {
    const auto holds = [&](int group) {
        if (header.summation.starts_with("PLAN") || header.group_beams.empty()) return true;
        return header.group_beams.contains(group) &&
               (!header.summation.starts_with("BEAM") || header.group_beams.at(group).contains(beam.number));
    };
    double held = 0;
    for (const Prescription& group : beam.prescriptions) {
        if (holds(group.fraction_group)) {
            held += group.meterset.value_or(0) * (header.is_one_fraction() ? 1 : group.fractions.value_or(0));
        }
    }
    return held / beam.total_meterset();
}

/// Nothing unless it holds one of the calculated beams, or all of them alike, and nothing else.
std::optional<DoseCandidate> as_candidate(const DicomFile& file, const Case& loaded) {
    DoseCandidate candidate{file, read_dose_header(file)};
    const std::string& summation = candidate.header.summation;
    std::vector<double> shares;
    shares.reserve(loaded.plan.beams.size());
    for (const Beam& beam : loaded.plan.beams) shares.push_back(share_held(beam, candidate.header));
    const auto largest = std::ranges::max_element(shares);
    const auto held =
        std::ranges::count_if(shares, [&](double share) { return std::abs(share / *largest - 1) < 1e-6; });
    if (held == 0) return std::nullopt;
    candidate.factor = std::abs(*largest - 1) < 1e-6 ? 1 : 1 / *largest;

    if (summation.starts_with("BEAM")) {
        if (held != std::ssize(candidate.header.beam_numbers())) return std::nullopt;
        if (held == 1 && shares.size() > 1) {
            candidate.beam = static_cast<int>(largest - shares.begin());
            return candidate;
        }
    } else {
        const bool has_more = loaded.header.summation == "BEAM" ||
                              (summation.starts_with("PLAN") && loaded.header.summation != "PLAN");
        if (has_more || !(summation.starts_with("PLAN") || summation.starts_with("FRACTION")))
            return std::nullopt;
    }
    return held == std::ssize(shares) ? std::optional(candidate) : std::nullopt;
}

/// Sorts the best to the front.
void rank_candidates(std::vector<DoseCandidate>& candidates) {
    const auto rank = [](const DoseCandidate& dose) {
        return std::tuple(is_our_own(dose.file), dose.header.summation.starts_with("BEAM"),
                          dose.conversions());
    };
    std::ranges::stable_sort(candidates, {}, rank);
    if (candidates.size() == 1 || rank(candidates[0]) != rank(candidates[1])) return;
    std::string list;
    for (const DoseCandidate& dose : candidates) {
        list += fmt::format("\n  {}  \"{}\"", dose.file.path().string(), dose.header.comment);
    }
    throw InputError("several doses are for the same beams; name those to use with --dose FILE...:{}", list);
}

Volume<float> read_converted(const DoseCandidate& dose, const Case& loaded, PlannedDoses& planned) {
    Volume<float> gray = read_rt_dose(dose.file).gray;
    if (maximum(gray) <= 0)
        throw InputError("{}: it holds no dose; export it again", dose.file.path().string());
    const double to_type = type_factor(dose.header.type, planned.type);
    scale(gray, dose.factor * to_type);
    std::string note =
        fmt::format("{}: the {} dose of {}", dose.file.path().string(),
                    dose.header.type == DoseType::effective ? "effective" : "physical",
                    dose.beam == all_beams ? "all beams" : loaded.plan.beams[dose.beam].label());
    if (dose.factor != 1) note += fmt::format(", multiplied by {:g} for all fractions", dose.factor);
    if (to_type != 1) note += to_type > 1 ? ", multiplied by an RBE of 1.1" : ", divided by an RBE of 1.1";
    if (dose.header.plan_uid != loaded.plan.instance_uid) note += "; it does not refer to this plan by UID";
    planned.notes.push_back(note + ".");
    planned.is_our_own |= is_our_own(dose.file);
    return gray;
}

Volume<float> sum_of_beams(const std::vector<std::optional<Volume<float>>>& beams) {
    Volume<float> total(beams.front()->grid, 0);
    for (const auto& beam : beams) {
        const Volume<float> part = resample(*beam, total.grid);
        std::ranges::transform(total.values, part.values, total.values.begin(), std::plus{});
    }
    return total;
}

}  // namespace

const Volume<float>* PlannedDoses::first() const {
    if (total) return &*total;
    const auto beam = std::ranges::find(beams, true, [](const auto& dose) { return dose.has_value(); });
    return beam == beams.end() ? nullptr : &**beam;
}

PlannedDoses read_planned_doses(const std::vector<DicomFile>& files, const Case& loaded) {
    PlannedDoses planned;
    planned.beams.resize(loaded.plan.beams.size());
    std::map<int, std::vector<DoseCandidate>> by_beam;
    for (const DicomFile& file : files) {
        if (const auto candidate = as_candidate(file, loaded)) {
            by_beam[candidate->beam].push_back(*candidate);
        } else {
            planned.notes.push_back(
                fmt::format("{}: not used, as it holds neither one of the calculated beams nor all "
                            "of them.",
                            file.path().string()));
        }
    }
    for (auto& [beam, candidates] : by_beam) {
        rank_candidates(candidates);
        if (beam == by_beam.begin()->first) planned.type = candidates.front().header.type;
        (beam == all_beams ? planned.total : planned.beams[beam]) =
            read_converted(candidates.front(), loaded, planned);
        for (const DoseCandidate& other : std::span(candidates).subspan(1)) {
            planned.notes.push_back(other.file.path().string() + ": not used, as it is for the same beams.");
        }
    }
    if (!planned.total && by_beam.size() == planned.beams.size()) {
        planned.total = sum_of_beams(planned.beams);
        planned.notes.emplace_back("The planning system's total is the sum of these beams.");
    }
    if (planned.type == DoseType::effective) {
        planned.notes.emplace_back("braggtrace's physical dose was multiplied by an RBE of 1.1 to match.");
    }
    return planned;
}

}  // namespace braggtrace
