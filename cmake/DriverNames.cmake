include_guard(GLOBAL)

# Sets <result> to the names of the driver's functions that the toolkit's header has.
function(streamjam_driver_names result)
  find_file(STREAMJAM_CUDA_HEADER cuda.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
  file(READ ${STREAMJAM_CUDA_HEADER} header)
  set(name "cu[A-Z][A-Za-z0-9_]*")

  # The header declares most functions by their plain names, and has macros that add the suffixes.
  string(REGEX MATCHALL "CUDAAPI[ \n]+${name}|#define +${name} +${name}" names "${header}")
  list(TRANSFORM names REPLACE ".*[ \n]" "")
  foreach(suffix ptsz ptds)
    string(TOUPPER ${suffix} macro)
    string(REGEX MATCHALL "__CUDA_API_${macro}\\(${name}" per_thread "${header}")
    list(TRANSFORM per_thread REPLACE ".*\\(" "")
    list(APPEND names ${per_thread})
    list(TRANSFORM per_thread APPEND _${suffix})
    list(APPEND names ${per_thread})
  endforeach()
  set(${result} ${names} PARENT_SCOPE)
endfunction()

# Writes a line STREAMJAM_DRIVER_NAME("...") to <file> for each name that the driver exports. The injected library
# exports the same names, and so sees the calls of a program that links the driver.
function(streamjam_list_driver_names file)
  streamjam_driver_names(names)
  set(name "cu[A-Z][A-Za-z0-9_]*")

  # The program may have been built with another toolkit, so every function that has a handler is added.
  file(GLOB tables ${PROJECT_SOURCE_DIR}/device/inject/handlers/*_handlers.cpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tables})
  foreach(table IN LISTS tables)
    file(READ ${table} source)
    string(REGEX MATCHALL "\"${name}" handled "${source}")
    list(TRANSFORM handled REPLACE "\"" "")
    list(APPEND names ${handled})
    list(FILTER handled INCLUDE REGEX "Async|Launch|Stream")
    list(TRANSFORM handled APPEND _ptsz)
    list(APPEND names ${handled})
  endforeach()

  list(REMOVE_DUPLICATES names)
  list(SORT names)
  list(TRANSFORM names REPLACE ".+" "STREAMJAM_DRIVER_NAME(\"\\0\")\n")
  list(JOIN names "" lines)
  file(CONFIGURE OUTPUT ${file} CONTENT "${lines}")
endfunction()
