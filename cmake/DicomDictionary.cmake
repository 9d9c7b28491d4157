# DCMTK parses its data dictionary from text at every start, which takes longer than reading a small CT.
# This turns the installed dictionary into initialisers, for `#include "dicom_dictionary.inc"`.
function(braggtrace_embed_dicom_dictionary target)
  find_file(DCMTK_OSCONFIG dcmtk/config/osconfig.h HINTS ${DCMTK_INCLUDE_DIRS} REQUIRED)
  file(STRINGS ${DCMTK_OSCONFIG} setting REGEX "^#define DCM_DICT_DEFAULT_PATH ")
  string(REGEX MATCH "[^\":]*dicom\\.dic" dictionary "${setting}")
  # A DCMTK that names no file has its dictionary built in.
  set(rows "")
  if(dictionary)
    set(entry "\\(([0-9A-F]+),([0-9A-F]+)\\)\t([A-Za-z]+)\t([A-Za-z0-9_]+)\t")
    file(STRINGS ${dictionary} rows REGEX "^${entry}")
    list(TRANSFORM rows REPLACE "^${entry}.*" "{0x\\1, 0x\\2, EVR_\\3, \"\\4\"},\n")
    list(JOIN rows "" rows)
  endif()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/dicom_dictionary.inc CONTENT "${rows}" @ONLY)
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/embedded)
endfunction()
