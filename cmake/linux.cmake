# The OpenMP runtime is the one that libtorch ships, so none is linked. native/backend/parallel.h has Clang's way to it.
target_compile_options(engine PUBLIC $<IF:$<CXX_COMPILER_ID:GNU>,-fopenmp,-fopenmp-simd>)
target_link_options(engine PUBLIC "LINKER:-z,nodelete")
