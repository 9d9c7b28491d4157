#pragma once

#include <future>
#include <memory>

#include "app/dose_options.hpp"
#include "kernels/engine.hpp"

namespace braggtrace {

/// Make one before reading the files: with `--backend cuda`, the card starts meanwhile.
class EngineChoice {
  public:
    explicit EngineChoice(const EngineOptions& options);

    /// The engine for `repeats` jobs like this one. `--backend auto` takes whichever ends sooner. Call it
    /// once.
    std::unique_ptr<Engine> take(const DoseJob& job, double repeats = 1);

  private:
    EngineOptions options_;
    std::future<std::unique_ptr<Engine>> starting_;
};

}  // namespace braggtrace
