# What `cmake --install` puts in place, the CMake package of the engine, and the .deb.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS braggtrace)
install(FILES data/generic_machine.txt data/generic_calibration.csv scripts/batch.sbatch
        DESTINATION ${CMAKE_INSTALL_DATADIR}/braggtrace)
install(DIRECTORY docs examples TYPE DOC)
install(FILES CHANGELOG.md LICENSE README.md TYPE DOC OPTIONAL)

# The executable writes these from its own tables of commands and options.
foreach(form man-page bash-completion)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:braggtrace>\" --${form}
                                OUTPUT_FILE \"${PROJECT_BINARY_DIR}/${form}\" COMMAND_ERROR_IS_FATAL ANY)")
endforeach()
install(FILES ${PROJECT_BINARY_DIR}/man-page DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 RENAME braggtrace.1)
install(FILES ${PROJECT_BINARY_DIR}/bash-completion
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME braggtrace)

# The engine reads no files, so its users need neither DCMTK nor ITK. They may link it into a shared library.
set(headers ${CMAKE_INSTALL_INCLUDEDIR}/braggtrace)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/braggtrace)
set_target_properties(braggtrace_core PROPERTIES EXPORT_NAME core POSITION_INDEPENDENT_CODE ON)
set_target_properties(braggtrace_kernels PROPERTIES EXPORT_NAME engine POSITION_INDEPENDENT_CODE ON)
foreach(library braggtrace_core braggtrace_kernels)
  # Or position-independent code would not be inlined.
  target_compile_options(${library} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
endforeach()
target_compile_features(braggtrace_core INTERFACE cxx_std_20)
install(TARGETS braggtrace_core braggtrace_kernels EXPORT braggtrace-targets INCLUDES DESTINATION ${headers})
install(DIRECTORY core DESTINATION ${headers} FILES_MATCHING PATTERN *.hpp)
install(FILES kernels/engine.hpp DESTINATION ${headers}/kernels)
install(EXPORT braggtrace-targets NAMESPACE braggtrace:: DESTINATION ${package})
configure_file(cmake/braggtrace-config.cmake.in braggtrace-config.cmake @ONLY)
write_basic_package_version_file(braggtrace-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/braggtrace-config.cmake ${PROJECT_BINARY_DIR}/braggtrace-config-version.cmake
        DESTINATION ${package})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The braggtrace contributors")
set(CPACK_PACKAGE_DESCRIPTION
    "Calculates the dose of a scanned proton plan on a CT, on an NVIDIA GPU or on\nthe CPU, and writes it as a DICOM RT Dose.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, libeigen3-dev, libfmt-dev, libtbb-dev")
include(CPack)
