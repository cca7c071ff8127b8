# Sets TORCH_LIBRARIES for the CUDA libtorch in ACCLIMATE_CUDA_TORCH, with the kernels if CMAKE_CUDA_COMPILER is set.
# libtorch's own CMake files are left out: they want a whole toolkit, though a wheel brings its libraries along.
set(torch "${ACCLIMATE_CUDA_TORCH}")
add_library(cuda_torch INTERFACE)
target_include_directories(cuda_torch SYSTEM INTERFACE "${torch}/include" "${torch}/include/torch/csrc/api/include")
foreach(name c10 torch_cpu c10_cuda torch_cuda)
  find_library(${name}_library ${name} PATHS "${torch}/lib" NO_DEFAULT_PATH REQUIRED)
  target_link_libraries(cuda_torch INTERFACE "${${name}_library}")
endforeach()
set(TORCH_LIBRARIES cuda_torch)

if(NOT CMAKE_CUDA_COMPILER)
  return()
endif()

# The addon and libtorch share one runtime: the wheel's if it has one, or else the toolkit's.
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
if(NOT DEFINED ENV{CUDAARCHS})
  # Code for 8.0 also runs on 8.6 and 8.9. A device with none of its own compiles that for 9.0 when it first loads it.
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
  execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code OUTPUT_VARIABLE known_devices)
  foreach(capability 100 120)
    if(known_devices MATCHES "sm_${capability}")
      list(APPEND CMAKE_CUDA_ARCHITECTURES ${capability}-real)
    endif()
  endforeach()
endif()
enable_language(CUDA)
# The kernels inherit the required C++20, whose flag CMake knows for CUDA only from 3.25.2.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)

list(TRANSFORM CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES APPEND /../lib OUTPUT_VARIABLE toolkit_libraries)
file(GLOB wheel_libraries "${torch}/../nvidia/cu[0-9]*/lib" "${torch}/../nvidia/cuda_runtime/lib")
set(CMAKE_BUILD_RPATH ${wheel_libraries} ${toolkit_libraries})

file(GLOB kernels CONFIGURE_DEPENDS native/backend/cuda/kernels/*.cu)
add_library(kernels STATIC ${kernels})
set_target_properties(kernels PROPERTIES POSITION_INDEPENDENT_CODE ON CUDA_VISIBILITY_PRESET hidden)
target_include_directories(kernels PRIVATE native)
# scripts/lint.js has the same flags.
target_compile_options(kernels PRIVATE -std=c++20 --expt-relaxed-constexpr --threads=0)

# libtorch's headers include cuBLAS's. A wheel keeps them beside itself, in one folder or in one for each library.
file(GLOB wheel_headers "${torch}/../nvidia/*/include")
target_include_directories(cuda_torch SYSTEM INTERFACE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES} ${wheel_headers})
target_compile_definitions(cuda_torch INTERFACE ACCLIMATE_CUDA)
target_link_libraries(cuda_torch INTERFACE kernels)
