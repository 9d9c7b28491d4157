#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/field.hpp"
#include "core/patient.hpp"
#include "core/volume.hpp"

namespace braggtrace {

/// What to calculate: the summed dose of some fields, sampled at the voxel centres of a grid.
struct DoseJob {
    const Patient* patient = nullptr;
    std::span<const Field> fields;
    Grid grid;
};

/// A set-up and range error.
struct Scenario {
    /// Added to every isocentre, in patient coordinates, mm.
    Eigen::Vector3d isocentre_shift = Eigen::Vector3d::Zero();
    /// Multiplies the stopping power of every voxel.
    double stopping_power_scale = 1;
};

/// Receives a scenario's index and its dose, which is valid during the call.
using ScenarioVisitor = std::function<void(int, std::span<const float>)>;

struct StageTime {
    std::string name;
    double milliseconds = 0;
};

/// A back end. It keeps its memory from one job to the next, and serves one thread at a time. Every result
/// has one value for each voxel of the job's grid, and all of them are written.
class Engine {
  public:
    virtual ~Engine() = default;

    /// "cpu" or "cuda".
    virtual std::string backend() const = 0;
    /// The processor or card, for people to read.
    virtual std::string device() const = 0;

    /// Physical dose to water in Gy and, unless `let` is empty, dose-averaged LET in keV/µm.
    virtual void calculate(const DoseJob& job, std::span<float> dose, std::span<float> let) = 0;

    /// The voxel-wise lowest and highest dose over the scenarios. `visit` may be empty.
    virtual void calculate_envelope(const DoseJob& job, std::span<const Scenario> scenarios,
                                    std::span<float> lowest, std::span<float> highest,
                                    const ScenarioVisitor& visit) = 0;

    /// Speeds up copies from and to some host memory, for as long as the result lives. Pinning is slower than
    /// one copy, so it pays only for memory that is used again.
    virtual std::shared_ptr<void> pin(std::span<const std::byte> memory) = 0;

    /// For benchmarks: repeats the job of the last `calculate` with the CT still on the device, and leaves
    /// the results there. If `stages` is not null, it gets the time of each.
    virtual void repeat_resident(const DoseJob& job, bool with_let, std::vector<StageTime>* stages) = 0;
};

std::unique_ptr<Engine> make_cpu_engine();

/// Throws SystemError, with the cause and the remedy, if that card cannot run this build.
std::unique_ptr<Engine> make_cuda_engine(int gpu_id);

struct GpuInfo {
    int id = 0;
    std::string name;
    std::string compute_capability;
    std::size_t memory_bytes = 0;
    /// Why this build does not run on the card, and the remedy. Empty if it does.
    std::string problem;
};

struct GpuSurvey {
    std::vector<GpuInfo> cards;
    /// What this build holds, such as "CUDA 13.0, machine code for sm_75 …, and PTX".
    std::string build;
    /// Why there are no cards: no CUDA in the build, no driver, or no device.
    std::string problem;
};

/// Starts the driver, which takes a few tenths of a second where there is a card.
GpuSurvey survey_gpus();

/// Roughly how long the CPU back end would take with the present number of threads, in seconds.
double estimate_cpu_seconds(const DoseJob& job);

}  // namespace braggtrace
