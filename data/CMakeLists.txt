file(ARCHIVE_EXTRACT INPUT ${CMAKE_CURRENT_SOURCE_DIR}/water_tables.tar.xz DESTINATION ${CMAKE_CURRENT_BINARY_DIR})
find_package(Boost REQUIRED CONFIG)

add_executable(derive-water EXCLUDE_FROM_ALL derive/halo_fit.cpp derive/main.cpp derive/monte_carlo_table.cpp)
target_include_directories(derive-water PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(derive-water PRIVATE Boost::headers Eigen3::Eigen fmt::fmt)

add_custom_target(water-data
  COMMAND derive-water ${CMAKE_CURRENT_BINARY_DIR}/water_tables ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Deriving data/water_*.csv from the Monte Carlo tables")
