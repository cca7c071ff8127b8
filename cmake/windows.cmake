# Not tried on Windows.
# cmake-js asks for the static C++ runtime, but memory passes between the addon and libtorch's DLLs.
set_target_properties(engine ${addons} PROPERTIES MSVC_RUNTIME_LIBRARY MultiThreadedDLL)
target_compile_definitions(engine PUBLIC NOMINMAX _USE_MATH_DEFINES)
# Plain /openmp refuses `omp simd`.
target_compile_options(engine PUBLIC /openmp:experimental /bigobj /permissive- /utf-8 /Zc:__cplusplus)
if(DEFINED ENV{CMAKE_BUILD_PARALLEL_LEVEL})
  target_compile_options(engine PUBLIC /MP$ENV{CMAKE_BUILD_PARALLEL_LEVEL})
endif()

# The import library for Node-API, which cmake-js has node.exe's symbols delay-loaded through.
execute_process(
  COMMAND "${CMAKE_AR}" "/def:${CMAKE_JS_NODELIB_DEF}" "/out:${CMAKE_JS_NODELIB_TARGET}" ${CMAKE_STATIC_LINKER_FLAGS}
  COMMAND_ERROR_IS_FATAL ANY)
target_link_libraries(engine PUBLIC delayimp)

target_sources(engine PRIVATE cmake/stay_loaded.cpp)
