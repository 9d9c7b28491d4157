#include "kernels/cuda/launches.hpp"
#include "kernels/cuda/runtime.hpp"
#include "tests/kernels/direct_sum.hpp"
#include "tests/support/catch.hpp"

namespace braggtrace::test {
namespace {

/// Each array has an allocation of its own here, so that memcheck sees any access past its end.
template <class T>
T* copy_to_device(cuda::DeviceMemory& memory, const std::vector<T>& values) {
    memory.reserve(values.size() * sizeof(T));
    cuda::check(cudaMemcpy(memory.data(), values.data(), memory.size(), cudaMemcpyHostToDevice),
                "copying in");
    return cuda::Carver(memory.data()).take<T>(values.size());
}

TEST_CASE("GPU: the ladder matches a direct sum in double precision", "[gpu][sanitize]") {
    check_against_direct_sum([](const Fan& fan, const std::vector<float>& deposits) {
        std::vector<float> doses(static_cast<std::size_t>(fan.window.rays()) * fan.geometry.planes());
        std::vector<int> widest(fan.geometry.planes(), -1);
        widest[0] = std::bit_cast<int>(widest_variance);
        std::array<cuda::DeviceMemory, 5> memory;
        cuda::DeviceFan on{};
        on.fan = fan;
        on.deposits = copy_to_device(memory[0], deposits);
        on.widest = copy_to_device(memory[1], widest);
        on.last_plane = copy_to_device(memory[4], std::vector{-1});
        on.doses[0] = copy_to_device(memory[2], doses);
        cuda::launch_superposition(copy_to_device(memory[3], std::vector{variance_ladder()}), on,
                                   Quantity::dose, nullptr);
        cuda::check(cudaGetLastError(), "superposition");
        cuda::check(cudaMemcpy(doses.data(), on.doses[0], memory[2].size(), cudaMemcpyDeviceToHost),
                    "superposition");
        return doses;
    });
}

}  // namespace
}  // namespace braggtrace::test
