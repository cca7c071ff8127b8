# sanitize.js has CMake read this just after project().
# libtorch's own classes are not instrumented, which the check of virtual calls needs.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all")
