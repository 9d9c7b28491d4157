#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "app/settings.hpp"
#include "kernels/engine.hpp"

namespace braggtrace {

inline constexpr Option gpu_list_option{"gpu-id", "N...", "the cards to use (default: all that are visible)"};

/// Thrown at a row whose card was lost to another row's error. It is no fault of this row.
struct CardLost {};

/// Keeps one warm engine on each GPU that is asked for. The rows in flight take turns on them.
class CardPool {
  public:
    using StartCard = std::function<std::unique_ptr<Engine>(int gpu_id)>;

    explicit CardPool(StartCard start = make_cuda_engine) : start_(std::move(start)) {}

    /// An engine for one row, by its --backend and --gpu-id: on the least busy card or, if `auto` finds that
    /// none works, on the CPU. The card is held only during each call.
    std::unique_ptr<Engine> engine_for(const Settings& settings);

    /// Some errors, such as an illegal access, leave CUDA unusable until the process ends.
    bool has_lost_a_card() const { return has_lost_a_card_; }

  private:
    class Turns;
    struct Card {
        int id = 0;
        std::string device;
        /// Why it did not start; empty if it did.
        std::string problem;
        std::mutex in_use;
        /// Null once it is lost.
        std::unique_ptr<Engine> engine;
        std::atomic<int> rows = 0;
    };

    std::vector<int> allowed_ids(const Settings& settings);
    Card& started_card(int id);
    void restart(Card& card);

    StartCard start_;
    std::mutex choosing_;
    std::vector<int> visible_ids_;
    std::map<int, Card> cards_;
    std::atomic<bool> has_lost_a_card_ = false;
};

}  // namespace braggtrace
