# sanitize.js has CMake read this just after project().
# libtorch's own classes are not instrumented, which the check of virtual calls needs.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all")

# Nearly every file reads this header, and most of its time goes there. Those for one instruction set must not.
cmake_language(DEFER CALL target_precompile_headers acclimate PRIVATE <ATen/core/Tensor.h>)
file(GLOB for_one_set ${PROJECT_SOURCE_DIR}/native/matmul/x86/*.cpp)
set_source_files_properties(${for_one_set} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
