find_package(Boost REQUIRED CONFIG COMPONENTS program_options)
find_package(nlohmann_json REQUIRED)

# Everything but main(), so that the tests can call it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(braggtrace_app STATIC ${sources})
target_link_libraries(braggtrace_app PUBLIC braggtrace_io braggtrace_kernels Boost::program_options nlohmann_json::nlohmann_json)
target_precompile_headers(braggtrace_app PRIVATE <Eigen/Geometry> <fmt/format.h> <filesystem> <nlohmann/json.hpp> <boost/program_options.hpp>)

target_compile_definitions(braggtrace_app PRIVATE BRAGGTRACE_VERSION="${PROJECT_VERSION}")

braggtrace_embed_text(braggtrace_app report/page.html)
braggtrace_embed_text(braggtrace_app report/style.css)
braggtrace_embed_text(braggtrace_app shell/braggtrace.1)
braggtrace_embed_text(braggtrace_app shell/completion.bash)

add_executable(braggtrace main.cpp)
target_link_libraries(braggtrace PRIVATE braggtrace_app)
