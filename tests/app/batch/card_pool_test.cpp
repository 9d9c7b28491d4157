#include "app/batch/batch_run.hpp"
#include "app/command_line.hpp"
#include "tests/app/batch/cohort.hpp"
#include "tests/support/catch.hpp"

namespace braggtrace::test {
namespace {

/// A card that fails every job on a grid of 5 mm, and whose context may or may not survive that.
class FlakyCard final : public Engine {
  public:
    FlakyCard(int id, bool& has_failed) : id_(id), has_failed_(has_failed) {}

    std::string backend() const override { return "cuda"; }
    std::string device() const override { return std::to_string(id_); }
    void calculate(const DoseJob& job, std::span<float> dose, std::span<float> let) override {
        if (job.grid.spacing().x() != 5) {
            make_cpu_engine()->calculate(job, dose, let);
            return;
        }
        has_failed_ = true;
        throw SystemError("illegal access");
    }
    void calculate_envelope(const DoseJob& /*job*/, std::span<const Scenario> /*scenarios*/,
                            std::span<float> /*lowest*/, std::span<float> /*highest*/,
                            const ScenarioVisitor& /*visit*/) override {}
    std::shared_ptr<void> pin(std::span<const std::byte> /*memory*/) override { return nullptr; }
    void repeat_resident(const DoseJob& /*job*/, bool /*with_let*/,
                         std::vector<StageTime>* /*stages*/) override {}

  private:
    int id_;
    bool& has_failed_;
};

}  // namespace

TEST_CASE("rows spread over the cards that work, and each card starts once") {
    int starts = 0;
    bool has_failed = false;
    CardPool cards([&](int id) {
        ++starts;
        if (id == 1) throw SystemError("too old");
        return std::make_unique<FlakyCard>(id, has_failed);
    });
    const auto engine_for = [&](Words words) {
        words.emplace_back("manifest.csv");
        return cards.engine_for(parse_command_line(batch_command(), words));
    };
    const auto first = engine_for({"--gpu-id", "0", "1", "2"});
    CHECK(first->device() == "0");
    CHECK(engine_for({"--gpu-id", "0,1,2"})->device() == "2");
    CHECK(engine_for({"--gpu-id", "0,1,2"})->device() == "2");
    CHECK(engine_for({"--gpu-id", "1"})->backend() == "cpu");
    CHECK_THROWS_WITH(engine_for({"--gpu-id", "1", "--backend", "cuda"}), "too old");
    CHECK(starts == 3);
}

TEST_CASE("a device error fails its row alone, even if it takes the context with it") {
    const bool is_sticky = GENERATE(false, true);
    const Cohort cohort(
        "name,ct-dir,rtplan,grid,backend,gpu-id\na,ct,plan.dcm,4,cuda,0\nb,ct,plan.dcm,5,cuda,0\nc,ct,plan."
        "dcm,6,cuda,0\n");
    const Words words = cohort.command();
    const Settings settings = parse_command_line(batch_command(), std::span(words).subspan(2));
    const Manifest manifest = read_manifest(cohort.folder / "manifest.csv", manifest_columns());
    const BatchRun batch(manifest, settings, "run");

    // Returns whether the process would have to start again.
    const auto run_process = [&] {
        bool has_failed = false;
        CardPool cards([&](int id) {
            if (is_sticky && has_failed) throw SystemError("illegal access");
            return std::make_unique<FlakyCard>(id, has_failed);
        });
        std::FILE* log = std::tmpfile();
        Progress progress(manifest.rows.size(), log);
        batch.run_rows(rows_of_shard(manifest, "1/1"), 1, cards, progress);
        std::fclose(log);
        CHECK(progress.exit_code() == 3);
        return cards.has_lost_a_card();
    };
    REQUIRE(run_process() == is_sticky);
    if (is_sticky) CHECK_FALSE(run_process());
    batch.write_summary();
    CHECK(cohort.column("status") == Words{"ok", "failed", "ok"});
    CHECK(cohort.column("backend") == Words{"cuda", "", "cuda"});
    CHECK(cohort.column("message")[1] == "illegal access");
}

}  // namespace braggtrace::test
