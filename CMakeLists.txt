cmake_minimum_required(VERSION 3.20)
project(acclimate LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# scripts/setup puts libtorch's libraries beside the addon, so that its folder can be moved.
if(APPLE)
  set(CMAKE_BUILD_RPATH @loader_path)
elseif(NOT ACCLIMATE_CUDA_TORCH)
  set(CMAKE_BUILD_RPATH $ORIGIN)
endif()

if(ACCLIMATE_CUDA_TORCH)
  include(cmake/cuda.cmake)
else()
  find_package(Torch REQUIRED)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS native/*.cpp)
add_library(engine OBJECT ${sources} ${CMAKE_JS_SRC})
set_target_properties(engine PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(engine PUBLIC native)
target_include_directories(engine SYSTEM PUBLIC ${CMAKE_JS_INC})
# The last keeps a worker that is terminated in the middle of a call from aborting the process.
target_compile_definitions(engine PUBLIC NAPI_CPP_EXCEPTIONS NODE_ADDON_API_CPP_EXCEPTIONS_ALL
                                         NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)
target_link_libraries(engine PUBLIC ${TORCH_LIBRARIES} ${CMAKE_JS_LIB} ${CMAKE_DL_LIBS})

function(add_addon name)
  add_library(${name} SHARED ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX ".node")
  target_link_libraries(${name} PRIVATE engine)
  set(addons ${addons} ${name} PARENT_SCOPE)
endfunction()

add_addon(acclimate)
# For the platform's package: it looks for libtorch beside itself, and not also where it was built.
add_addon(portable)
set_target_properties(portable PROPERTIES EXCLUDE_FROM_ALL ON BUILD_WITH_INSTALL_RPATH ON
                                          INSTALL_RPATH "${CMAKE_BUILD_RPATH}")
# A checkout also builds the engine with the commands that only tests and benchmarks call.
file(GLOB probes CONFIGURE_DEPENDS test/native/*.cpp)
if(probes)
  add_addon(probes ${probes})
endif()

# Most files spend most of their time on this header. The others have no libtorch in them.
target_precompile_headers(engine PRIVATE <ATen/core/Tensor.h>)
file(GLOB_RECURSE without_torch native/crf/*.cpp native/backend/cpu/matmul/*.cpp native/store/*.cpp)
set_source_files_properties(${without_torch} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

# Each of these turns OpenMP on, since at::parallel_for is inline and serial without it. Each also keeps the addon
# from being unloaded, since the compute thread outlives the worker that first loads it.
if(MSVC)
  include(cmake/windows.cmake)
elseif(APPLE)
  include(cmake/macos.cmake)
else()
  include(cmake/linux.cmake)
endif()

if(NOT MSVC)
  # The math flags let loops with comparisons vectorise; neither changes a result.
  target_compile_options(engine PUBLIC -Wall -Wextra -Wno-psabi -fno-math-errno -fno-trapping-math)
endif()

include(cmake/cpu.cmake)
