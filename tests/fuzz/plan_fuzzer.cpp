// A plan's bytes, through to the fields that the engine gets.
#include <sys/mman.h>
#include <unistd.h>

#include "core/errors.hpp"
#include "core/spot_axes.hpp"
#include "io/beam_checks.hpp"
#include "io/machine_reader.hpp"
#include "io/plan_reader.hpp"

int fuzz_plan(const char* data, std::size_t size) asm("LLVMFuzzerTestOneInput");

int fuzz_plan(const char* data, std::size_t size) {
    using namespace braggtrace;
    static const int file = memfd_create("plan", 0);
    static const Machine machine = read_machine("generic");
    static const Patient patient{{{{8, 8, 8}, {-70, -70, -70}, 20 * Eigen::Matrix3d::Identity()}, metal_hu},
                                 {{1, 1}}};
    if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) < 0) return -1;
    try {
        for (Beam& beam : read_plan(fmt::format("/proc/self/fd/{}", file)).beams) {
            complete_beam(beam, machine, {1, {{"", 40}}, {{"", 200}}});
            if (beam.position && beam.isocentre) survey_spot_axes(make_field(beam, machine), patient);
        }
    } catch (const InputError&) {
        return 0;
    }
    return 0;
}
