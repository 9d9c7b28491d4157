find_package(DCMTK REQUIRED CONFIG)
find_package(PNG REQUIRED)
find_package(ITK 5.1 REQUIRED COMPONENTS ITKIOMeta ITKIONRRD ITKIONIFTI ITKNIFTI)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(braggtrace_io STATIC ${sources})
target_link_libraries(braggtrace_io PUBLIC braggtrace_core DCMTK::dcmdata PRIVATE PNG::PNG DCMTK::dcmjpeg DCMTK::dcmjpls ${ITK_LIBRARIES})
target_include_directories(braggtrace_io SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_compile_definitions(braggtrace_io PRIVATE BRAGGTRACE_VERSION="${PROJECT_VERSION}")
target_precompile_headers(braggtrace_io PRIVATE <Eigen/Geometry> <fmt/format.h> <filesystem> <dcmtk/dcmdata/dctk.h>)
# The Eigen inside ITK's headers is older than ours, and the two do not mix.
set_source_files_properties(itk_volume.cpp nifti_guards.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS ITK_USE_SYSTEM_EIGEN)

include(${PROJECT_SOURCE_DIR}/cmake/DicomDictionary.cmake)
braggtrace_embed_dicom_dictionary(braggtrace_io)
braggtrace_embed_text(braggtrace_io generic_machine.txt)
braggtrace_embed_text(braggtrace_io generic_calibration.csv)
