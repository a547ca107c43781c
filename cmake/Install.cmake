# The rules of `make install` and `make package`. Nothing that they write holds the prefix, so the tree can move.

include(CMakePackageConfigHelpers)

# The program finds its own files from its folder, so these are fixed under the prefix.
set(private_folder lib/streamjam)
set(cmake_folder lib/cmake/streamjam)

add_custom_target(streamjam_installable ALL)
add_dependencies(streamjam_installable streamjam streamjam_host_library)

install(TARGETS streamjam RUNTIME DESTINATION bin)
if(TARGET streamjam_inject)
  add_dependencies(streamjam_installable streamjam_inject)
  install(TARGETS streamjam_inject LIBRARY DESTINATION ${private_folder})
endif()
if(TARGET streamjam_device_stand_in_runtime)
  install(TARGETS streamjam_device_stand_in_driver streamjam_device_stand_in_runtime
          LIBRARY DESTINATION ${private_folder}/model)
endif()
install(DIRECTORY include/streamjam DESTINATION include)
install(DIRECTORY docs examples DESTINATION share/doc/streamjam)
install(FILES README.md CONTRIBUTING.md LICENSE DESTINATION share/doc/streamjam)

# What the program prints about itself, where editors and shells look for it.
function(streamjam_install_output file)
  set(made ${PROJECT_BINARY_DIR}/printed/${file})
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/printed/${folder})
  add_custom_command(OUTPUT ${made} COMMAND streamjam ${ARGN} > ${made} DEPENDS streamjam VERBATIM)
  target_sources(streamjam_installable PRIVATE ${made})
  install(FILES ${made} DESTINATION share/${folder})
endfunction()
streamjam_install_output(streamjam/scenario.schema.json schema)
streamjam_install_output(streamjam/kernels.schema.json schema --kernels)
streamjam_install_output(bash-completion/completions/streamjam completion bash)
# Debian's zsh looks in the first of these under /usr, and in the second under /usr/local. Other systems' zsh
# looks in the second under both.
streamjam_install_output(zsh/vendor-completions/_streamjam completion zsh)
streamjam_install_output(zsh/site-functions/_streamjam completion zsh)
streamjam_install_output(fish/vendor_completions.d/streamjam.fish completion fish)

# The library brings the archives that it was built with, so that its users need none of those packages.
get_property(own_archives GLOBAL PROPERTY STREAMJAM_ARCHIVES)
install(TARGETS ${own_archives} ARCHIVE DESTINATION ${private_folder})
list(TRANSFORM own_archives REPLACE ".+" "lib\\0.a" OUTPUT_VARIABLE STREAMJAM_ARCHIVES)
install(FILES $<TARGET_FILE:Boost::thread> DESTINATION ${private_folder} RENAME libboost_thread.a)
list(APPEND STREAMJAM_ARCHIVES libboost_thread.a)
foreach(library ${STREAMJAM_YAML_LIBRARY} ${STREAMJAM_LIBDW_LIBRARIES})
  file(REAL_PATH ${library} library_file)
  cmake_path(GET library_file FILENAME library_name)
  install(FILES ${library_file} DESTINATION ${private_folder})
  list(APPEND STREAMJAM_ARCHIVES ${library_name})
endforeach()
if(STREAMJAM_HAS_CUDA)
  file(REAL_PATH ${STREAMJAM_CUDART} cudart)
  install(FILES ${cudart} DESTINATION ${private_folder} RENAME libcudart_static.a)
endif()

# The notices of what is compiled in, as far as the system's packages have them.
set(notices share/doc/streamjam/notices)
install(FILES third_party/chart.js/LICENSE.md DESTINATION ${notices} RENAME chart.js)
foreach(package libboost${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR} libbz2 libcli11 libdw libelf libfmt liblzma libspdlog
                libxxhash libyaml-cpp libzstd nlohmann-json3 zlib1g)
  install(FILES /usr/share/doc/${package}-dev/copyright DESTINATION ${notices} RENAME ${package} OPTIONAL)
endforeach()
if(STREAMJAM_HAS_CUDA)
  install(FILES ${CUDAToolkit_BIN_DIR}/../EULA.txt DESTINATION ${notices} RENAME cuda-runtime OPTIONAL)
endif()

# From 12.8 on, kernels are launched in a way that older runtimes refuse: see device/cuda/stream_calls.cu.
set(least_user_toolkit ${STREAMJAM_LEAST_TOOLKIT})
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  set(least_user_toolkit 12.8)
endif()
configure_package_config_file(cmake/streamjamConfig.cmake.in streamjamConfig.cmake
  INSTALL_DESTINATION ${cmake_folder} PATH_VARS private_folder)
write_basic_package_version_file(streamjamConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/streamjamConfig.cmake ${PROJECT_BINARY_DIR}/streamjamConfigVersion.cmake
              cmake/ForUsers.cmake
        DESTINATION ${cmake_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The streamjam authors")
  set(CPACK_PACKAGE_VENDOR ${CPACK_PACKAGE_CONTACT})
  set(CPACK_PACKAGE_DESCRIPTION "The program, its C++ library, GoogleTest matchers and CMake package.")
  set(CPACK_PACKAGE_FILE_NAME streamjam-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/model)
  # streamjam_add_functions() runs ld and objcopy.
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, libgmock-dev")
  include(CPack)
endif()
