# Files from data/ become part of the executable, so that it runs wherever it is copied.

function(_braggtrace_embed target file content)
  set(folder ${PROJECT_BINARY_DIR}/embedded)
  file(CONFIGURE OUTPUT ${folder}/${file}.inc CONTENT "${content}" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/${file})
  target_include_directories(${target} PRIVATE ${folder})
endfunction()

# `#include "<file>.inc"` gives the text of data/<file> as a string literal.
function(braggtrace_embed_text target file)
  file(READ ${PROJECT_SOURCE_DIR}/data/${file} text)
  _braggtrace_embed(${target} ${file} "R\"embedded(${text})embedded\"\n")
endfunction()

# `#include "<file>.inc"` gives the rows of a numeric CSV file as initialisers: nothing is parsed at start-up.
function(braggtrace_embed_numbers target file)
  file(STRINGS ${PROJECT_SOURCE_DIR}/data/${file} rows REGEX "^[0-9]")
  list(JOIN rows ",\n" numbers)
  _braggtrace_embed(${target} ${file} "${numbers}\n")
endfunction()
