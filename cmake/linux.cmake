# The OpenMP runtime is the one that libtorch ships, so none is linked.
find_package(OpenMP)
if(OpenMP_CXX_FOUND)
  separate_arguments(openmp_flags NATIVE_COMMAND "${OpenMP_CXX_FLAGS}")
  target_compile_options(engine PUBLIC ${openmp_flags})
endif()

target_link_options(engine PUBLIC "LINKER:-z,nodelete")
