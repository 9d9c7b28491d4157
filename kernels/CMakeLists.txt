file(GLOB sources CONFIGURE_DEPENDS *.cpp cpu/*.cpp)
add_library(braggtrace_kernels STATIC ${sources})
target_link_libraries(braggtrace_kernels PUBLIC braggtrace_core)
