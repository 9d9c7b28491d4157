file(GLOB cpu_sources CONFIGURE_DEPENDS cpu/*.cpp)
file(GLOB plan_sources CONFIGURE_DEPENDS plan/*.cpp)
add_library(braggtrace_kernels STATIC ${cpu_sources} ${plan_sources})
target_link_libraries(braggtrace_kernels PUBLIC braggtrace_core)

# The stages are optimised in every build. The -fno flags change no result:
# they only say that nothing reads errno or the floating-point status, so that loops can vectorise.
target_compile_options(braggtrace_kernels PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:-fopenmp-simd;-fno-math-errno;-fno-trapping-math;-O$<IF:$<BOOL:${BRAGGTRACE_SANITIZE}>,2,3>>")

if(NOT BRAGGTRACE_CUDA)
  target_sources(braggtrace_kernels PRIVATE no_cuda.cpp)
  return()
endif()

find_package(CUDAToolkit REQUIRED)
file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cpp cuda/*.cu)
target_sources(braggtrace_kernels PRIVATE ${cuda_sources})
target_link_libraries(braggtrace_kernels PRIVATE CUDA::cudart_static)
target_compile_options(braggtrace_kernels PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;-ftz=true;-Xcompiler=-Wall,-Wextra>")
string(REPLACE ";" " " architectures "${CMAKE_CUDA_ARCHITECTURES}")
string(REPLACE "all-major" "every major one of the toolkit and PTX for later ones" architectures "${architectures}")
target_compile_definitions(braggtrace_kernels PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:BRAGGTRACE_CUDA_ARCHITECTURES=\"${architectures}\">")
