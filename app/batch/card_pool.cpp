#include "app/batch/card_pool.hpp"

#include "app/dose_options.hpp"
#include "core/errors.hpp"
#include "io/text.hpp"

namespace braggtrace {

/// One row's way to a card.
class CardPool::Turns final : public Engine {
  public:
    Turns(CardPool& pool, Card& card) : pool_(pool), card_(card) { ++card_.rows; }
    ~Turns() override { --card_.rows; }
    Turns(const Turns&) = delete;
    Turns& operator=(const Turns&) = delete;

    std::string backend() const override { return "cuda"; }
    std::string device() const override { return card_.device; }

    void calculate(const DoseJob& job, std::span<float> dose, std::span<float> let) override {
        take_turn([&](Engine& engine) { engine.calculate(job, dose, let); });
    }

    void calculate_envelope(const DoseJob& job, std::span<const Scenario> scenarios, std::span<float> lowest,
                            std::span<float> highest, const ScenarioVisitor& visit) override {
        take_turn([&](Engine& engine) { engine.calculate_envelope(job, scenarios, lowest, highest, visit); });
    }

    /// A row copies its memory once, which is quicker than pinning it.
    std::shared_ptr<void> pin(std::span<const std::byte> /*memory*/) override { return nullptr; }

    void repeat_resident(const DoseJob& /*job*/, bool /*with_let*/,
                         std::vector<StageTime>* /*stages*/) override {
        throw std::logic_error("nothing stays resident on a shared card");
    }

  private:
    void take_turn(const std::function<void(Engine&)>& work) {
        const std::scoped_lock turn(card_.in_use);
        if (!card_.engine) throw CardLost();
        try {
            work(*card_.engine);
        } catch (const SystemError&) {
            pool_.restart(card_);
            throw;
        }
    }

    CardPool& pool_;
    Card& card_;
};

std::unique_ptr<Engine> CardPool::engine_for(const Settings& settings) {
    const std::string backend = settings.choice("backend", {"auto", "cuda", "cpu"});
    if (backend == "cpu") return make_cpu_engine();

    const std::scoped_lock one_at_a_time(choosing_);
    Card* best = nullptr;
    std::string problem;
    for (const int id : allowed_ids(settings)) {
        Card& card = started_card(id);
        if (!card.problem.empty()) {
            problem = card.problem;
        } else if (best == nullptr || card.rows < best->rows) {
            best = &card;
        }
    }
    if (has_lost_a_card_) throw CardLost();
    if (best != nullptr) return std::make_unique<Turns>(*this, *best);
    if (backend == "cuda") throw SystemError("{}", problem);
    return make_cpu_engine();
}

std::vector<int> CardPool::allowed_ids(const Settings& settings) {
    std::vector<int> ids;
    for (const std::string& list : settings.texts("gpu-id")) {
        for (const std::string_view id : split_text(list, ", ")) {
            Settings one;
            one.add(gpu_list_option, std::string(id));
            ids.push_back(read_engine_options(one).gpu_id);
        }
    }
    if (!ids.empty()) return ids;
    if (visible_ids_.empty()) {
        for (const GpuInfo& card : survey_gpus().cards) visible_ids_.push_back(card.id);
        // Where there is none, starting the first tells why.
        if (visible_ids_.empty()) visible_ids_.push_back(0);
    }
    return visible_ids_;
}

CardPool::Card& CardPool::started_card(int id) {
    const auto [entry, is_new] = cards_.try_emplace(id);
    Card& card = entry->second;
    if (!is_new) return card;
    card.id = id;
    try {
        card.engine = start_(id);
        card.device = card.engine->device();
    } catch (const std::exception& error) {
        card.problem = error.what();
    }
    return card;
}

/// A new engine holds nothing of the job that failed, and starts only if the card's context survived.
void CardPool::restart(Card& card) {
    card.engine.reset();
    try {
        card.engine = start_(card.id);
    } catch (const SystemError&) {
        has_lost_a_card_ = true;
    }
}

}  // namespace braggtrace
