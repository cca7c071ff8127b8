# Not tried on Windows.
# cmake-js asks for the static C++ runtime, but memory passes between the addon and libtorch's DLLs.
set_target_properties(acclimate PROPERTIES MSVC_RUNTIME_LIBRARY MultiThreadedDLL)
target_compile_definitions(acclimate PRIVATE NOMINMAX _USE_MATH_DEFINES)
# Plain /openmp refuses `omp simd`.
target_compile_options(acclimate PRIVATE /openmp:experimental /bigobj /permissive- /utf-8 /Zc:__cplusplus)
if(DEFINED ENV{CMAKE_BUILD_PARALLEL_LEVEL})
  target_compile_options(acclimate PRIVATE /MP$ENV{CMAKE_BUILD_PARALLEL_LEVEL})
endif()

# The import library for Node-API, which cmake-js has node.exe's symbols delay-loaded through.
execute_process(
  COMMAND "${CMAKE_AR}" "/def:${CMAKE_JS_NODELIB_DEF}" "/out:${CMAKE_JS_NODELIB_TARGET}" ${CMAKE_STATIC_LINKER_FLAGS}
  COMMAND_ERROR_IS_FATAL ANY)
target_link_libraries(acclimate PRIVATE delayimp)

target_sources(acclimate PRIVATE cmake/stay_loaded.cpp)
