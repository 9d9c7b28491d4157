cmake_minimum_required(VERSION 3.25)
project(spread_out_peak LANGUAGES CXX)

find_package(braggtrace 0.1 REQUIRED)
add_executable(spread_out_peak spread_out_peak.cpp)
target_link_libraries(spread_out_peak PRIVATE braggtrace::engine)
