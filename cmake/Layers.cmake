# Each folder of common/, device/ and host/ is a layer, and is built as one target. docs/architecture.md has
# the map.

# streamjam_layer(<folder> [USES <layer>...] [LINKS <library>...] [SOURCES <file>...] [TARGET <name>]
#                 [PROGRAM | MODULE | SHARED | OBJECTS | NOT_BUILT] [FOR_SPEED | SELDOM_RUN])
#
# Declares the layer in <folder>, a path from the project's root. Its files may include the headers of the
# layers under USES, and of the layers that those may use. The build fails on any other include of ours. A
# layer can use only layers that were declared before it, so there can be no cycle.
#
#   LINKS      Other people's libraries that its .cpp files need.
#   SOURCES    What to compile, if that is not every .cpp file in the folder.
#   TARGET     The target's name. By default host/run is streamjam_host_run.
#   PROGRAM    It is an executable. With MODULE it is a library to load at run time, with SHARED one that programs
#              link, and with OBJECTS it is linked whole into each target that names it. By default it is an archive.
#   NOT_BUILT  This machine cannot build it, so it has no target. Its includes are still checked.
#   FOR_SPEED  It runs once for each launch or each state of a search, so it is optimized fully.
#   SELDOM_RUN It only prepares or reports the work, so it is hardly optimized, and compiles sooner.
function(streamjam_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "PROGRAM;MODULE;SHARED;OBJECTS;NOT_BUILT;FOR_SPEED;SELDOM_RUN" TARGET "USES;LINKS;SOURCES")
  if(NOT layer_TARGET)
    string(REPLACE / _ layer_TARGET streamjam/${folder})
  endif()
  if(NOT layer_SOURCES)
    file(GLOB layer_SOURCES CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  endif()

  set(allowed ${folder})
  set(used_targets streamjam_options)
  foreach(used IN LISTS layer_USES)
    get_property(used_target GLOBAL PROPERTY STREAMJAM_TARGET_OF_${used})
    if(NOT used_target)
      message(FATAL_ERROR "The layer ${folder} uses ${used}, which is not declared before it.")
    endif()
    get_property(allowed_there GLOBAL PROPERTY STREAMJAM_ALLOWED_IN_${used})
    list(APPEND allowed ${allowed_there})
    list(APPEND used_targets ${used_target})
  endforeach()
  list(REMOVE_DUPLICATES allowed)
  set_property(GLOBAL PROPERTY STREAMJAM_TARGET_OF_${folder} ${layer_TARGET})
  set_property(GLOBAL PROPERTY STREAMJAM_ALLOWED_IN_${folder} ${allowed})
  set_property(GLOBAL APPEND PROPERTY STREAMJAM_LAYERS ${folder})

  if(layer_NOT_BUILT)
    return()
  elseif(NOT layer_SOURCES)
    add_library(${layer_TARGET} INTERFACE)
    target_link_libraries(${layer_TARGET} INTERFACE ${used_targets} ${layer_LINKS})
    return()
  elseif(layer_PROGRAM)
    add_executable(${layer_TARGET} ${layer_SOURCES})
  elseif(layer_MODULE)
    add_library(${layer_TARGET} MODULE ${layer_SOURCES})
  elseif(layer_SHARED)
    add_library(${layer_TARGET} SHARED ${layer_SOURCES})
  elseif(layer_OBJECTS)
    add_library(${layer_TARGET} OBJECT ${layer_SOURCES})
  else()
    add_library(${layer_TARGET} STATIC ${layer_SOURCES})
    # A linker needs each archive before those that it uses.
    get_property(archives GLOBAL PROPERTY STREAMJAM_ARCHIVES)
    set_property(GLOBAL PROPERTY STREAMJAM_ARCHIVES ${layer_TARGET} ${archives})
  endif()
  target_link_libraries(${layer_TARGET} PUBLIC ${used_targets} PRIVATE ${layer_LINKS})
  # Without this, a layer would not begin to compile until nvcc had finished with the layers below it.
  set_target_properties(${layer_TARGET} PROPERTIES OPTIMIZE_DEPENDENCIES ON)
  if(layer_FOR_SPEED)
    streamjam_compile_together(${layer_TARGET} -O2)
  elseif(layer_SELDOM_RUN)
    streamjam_compile_together(${layer_TARGET} -Og)
  else()
    streamjam_compile_together(${layer_TARGET} -O1)
  endif()
endfunction()

# Compiles a target's files as one, so that the headers that they share are read once, which halves the time.
# Hence two files of one target cannot give the same name to different private things. <optimization> applies
# to release builds.
function(streamjam_compile_together target optimization)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${target} PRIVATE
    $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<OR:$<CONFIG:Release>,$<CONFIG:>>>:${optimization}>)
endfunction()

# Call this after the last layer. From then on every layer's build begins with a check of all includes.
function(streamjam_check_layers)
  get_property(layers GLOBAL PROPERTY STREAMJAM_LAYERS)
  set(declarations "")
  foreach(layer IN LISTS layers)
    get_property(allowed GLOBAL PROPERTY STREAMJAM_ALLOWED_IN_${layer})
    string(APPEND declarations "set(allowed_in_${layer} ${allowed})\n")
  endforeach()
  set(declared ${PROJECT_BINARY_DIR}/layers.cmake)
  file(CONFIGURE OUTPUT ${declared} CONTENT "${declarations}")

  set(check ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CheckLayers.cmake)
  add_custom_target(streamjam_layer_check
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DDECLARED=${declared} -P ${check}
    COMMENT "Checking that each include follows the layers" VERBATIM)
  add_dependencies(streamjam_options streamjam_layer_check)
endfunction()
