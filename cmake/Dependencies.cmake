find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS thread)

# yaml-cpp's own CMake package offers only the shared library.
find_library(STREAMJAM_YAML_LIBRARY NAMES libyaml-cpp.a yaml-cpp REQUIRED)
find_path(STREAMJAM_YAML_INCLUDE yaml-cpp/parser.h REQUIRED)
add_library(streamjam_yaml INTERFACE)
target_include_directories(streamjam_yaml SYSTEM INTERFACE ${STREAMJAM_YAML_INCLUDE})
target_link_libraries(streamjam_yaml INTERFACE ${STREAMJAM_YAML_LIBRARY})

# spdlog's own target would bring in fmt's shared library.
add_library(streamjam_spdlog INTERFACE)
target_include_directories(streamjam_spdlog SYSTEM INTERFACE
  $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(streamjam_spdlog INTERFACE SPDLOG_FMT_EXTERNAL)

# xxHash is used from its header alone, so there is nothing to link.
find_path(STREAMJAM_XXHASH_INCLUDE xxhash.h REQUIRED)
add_library(streamjam_xxhash INTERFACE)
target_include_directories(streamjam_xxhash SYSTEM INTERFACE ${STREAMJAM_XXHASH_INCLUDE})
target_compile_definitions(streamjam_xxhash INTERFACE XXH_INLINE_ALL)

# elfutils is linked statically, with what libelf needs to unpack compressed sections. From version 0.189 that
# includes zstd.
find_path(STREAMJAM_LIBDW_INCLUDE elfutils/libdw.h REQUIRED)
set(STREAMJAM_LIBDW_LIBRARIES "")
foreach(name dw elf z zstd)
  find_library(STREAMJAM_LIBRARY_${name} NAMES lib${name}.a ${name} REQUIRED)
  list(APPEND STREAMJAM_LIBDW_LIBRARIES ${STREAMJAM_LIBRARY_${name}})
endforeach()
add_library(streamjam_libdw INTERFACE)
target_include_directories(streamjam_libdw SYSTEM INTERFACE ${STREAMJAM_LIBDW_INCLUDE})
target_link_libraries(streamjam_libdw INTERFACE ${STREAMJAM_LIBDW_LIBRARIES})

# `watch --pid` unwinds with the part of that library called libdwfl, which needs bzip2 and xz too.
foreach(name bz2 lzma)
  find_library(STREAMJAM_LIBRARY_${name} NAMES lib${name}.a ${name} REQUIRED)
  target_link_libraries(streamjam_libdw INTERFACE ${STREAMJAM_LIBRARY_${name}})
endforeach()
