# Not tried on a Mac.
# Apple's clang has OpenMP but neither its header nor its runtime. libtorch ships both, and cmake-js leaves
# undefined symbols to be found at load time. A second runtime, such as Homebrew's, would abort the process.
find_path(openmp_headers omp.h HINTS ${TORCH_INCLUDE_DIRS} PATH_SUFFIXES ../opt/libomp/include)
if(openmp_headers)
  target_include_directories(engine SYSTEM PUBLIC ${openmp_headers})
  target_compile_options(engine PUBLIC "SHELL:-Xpreprocessor -fopenmp")
else()
  message(WARNING "Found no omp.h, so the addon's own kernels will use one thread. Run: brew install libomp")
  target_compile_options(engine PUBLIC -fopenmp-simd)
endif()

target_sources(engine PRIVATE cmake/stay_loaded.cpp)
