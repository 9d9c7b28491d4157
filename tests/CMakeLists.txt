find_package(Catch2 REQUIRED)

# One program holds all tests.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/fuzz/")
if(NOT BRAGGTRACE_CUDA)
  list(FILTER sources EXCLUDE REGEX "/tests/kernels/cuda/")
endif()
add_executable(braggtrace_tests main.cpp ${sources} ../data/derive/monte_carlo_table.cpp)
if(BRAGGTRACE_CUDA)
  find_package(CUDAToolkit REQUIRED)
  target_link_libraries(braggtrace_tests PRIVATE CUDA::cudart_static)
endif()
target_link_libraries(braggtrace_tests PRIVATE braggtrace_app Catch2::Catch2)
target_compile_definitions(braggtrace_tests PRIVATE BRAGGTRACE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           $<$<VERSION_LESS:${Catch2_VERSION},3>:BRAGGTRACE_CATCH2_V2>)
# Optimising the tests' own code would take longer than running it.
target_compile_options(braggtrace_tests PRIVATE -Og)
target_precompile_headers(braggtrace_tests PRIVATE <Eigen/Geometry> <fmt/format.h> <filesystem> support/catch.hpp)
set_source_files_properties(main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON
                                                COMPILE_OPTIONS -O0)
add_dependencies(braggtrace_tests braggtrace)

add_test(NAME cpu COMMAND braggtrace_tests "~[gpu]~[shared]")
add_test(NAME gpu COMMAND braggtrace_tests "[gpu]")
add_test(NAME shared COMMAND braggtrace_tests "[shared]")
set_tests_properties(gpu shared PROPERTIES SKIP_RETURN_CODE 77)
set_tests_properties(cpu shared PROPERTIES ENVIRONMENT LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp)
