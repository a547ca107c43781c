streamjam_layer(host/process USES common/driver SELDOM_RUN)
streamjam_layer(host/symbols USES common/finding host/process LINKS streamjam_libdw FOR_SPEED)

streamjam_layer(host/analysis/diagnose USES common/finding FOR_SPEED)
streamjam_layer(host/analysis/timeline USES common/journal)

streamjam_layer(host/harness/pool USES common/output device/interface LINKS Boost::thread streamjam_nvtx FOR_SPEED)
streamjam_layer(host/harness/watchdog USES common/output host/process host/analysis/diagnose host/analysis/timeline)
streamjam_layer(host/harness/replay USES host/harness/watchdog)

streamjam_layer(host/explore USES device/model host/harness/pool host/harness/watchdog FOR_SPEED)
streamjam_layer(host/shrink USES common/scenario SELDOM_RUN)

streamjam_layer(host/trace USES common/watch host/process host/symbols)
streamjam_layer(host/analysis/predict USES host/trace)
streamjam_layer(host/analysis/program USES host/analysis/predict host/analysis/diagnose)
streamjam_layer(host/analysis/blame USES common/finding host/analysis/timeline FOR_SPEED)
streamjam_layer(host/analysis/record USES host/analysis/program)
streamjam_layer(host/kernels USES host/symbols SELDOM_RUN)
streamjam_layer(host/stand_in USES common/stand_in host/symbols LINKS streamjam_libdw SELDOM_RUN)
streamjam_layer(host/watch USES host/stand_in common/output host/analysis/program host/kernels SELDOM_RUN)
streamjam_layer(host/steer USES host/watch)
streamjam_layer(host/attach USES common/python host/watch SELDOM_RUN)
# Its fence pairs with a writer in another process, which ThreadSanitizer could not follow anyway.
target_compile_options(streamjam_host_trace PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)

streamjam_layer(host/run USES device/cuda host/harness/replay host/explore host/shrink)
streamjam_layer(host/sweep USES host/run SELDOM_RUN)
streamjam_layer(host/bench USES host/sweep host/watch host/analysis/blame)
streamjam_layer(host/probe USES host/run SELDOM_RUN)
streamjam_layer(host/validate USES host/run SELDOM_RUN)
streamjam_layer(host/report USES host/bench host/probe host/validate host/steer
                LINKS nlohmann_json::nlohmann_json SELDOM_RUN)

streamjam_layer(host/library USES host/report)
streamjam_layer(host/cli USES host/report host/attach host/analysis/record LINKS CLI11::CLI11 TARGET streamjam PROGRAM SELDOM_RUN)

# A user's code gets the library's archives, and none of the flags or headers that they were built with.
add_library(streamjam_library INTERFACE)
target_link_libraries(streamjam_library INTERFACE $<LINK_ONLY:streamjam_host_library>)

add_executable(streamjam::program ALIAS streamjam)
target_compile_definitions(streamjam PRIVATE STREAMJAM_VERSION="${PROJECT_VERSION}")
set_target_properties(streamjam PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
streamjam_link_portably(streamjam)
if(TARGET streamjam_inject)
  add_dependencies(streamjam streamjam_inject)
endif()
if(TARGET streamjam_device_stand_in_runtime)
  add_dependencies(streamjam streamjam_device_stand_in_runtime)
endif()
