// at::parallel_for is inline, and serial without OpenMP. Clang's OpenMP cannot use GCC's runtime, which is
// the one that libtorch ships on Linux. So there, that runtime is called directly.
#pragma once

#include <ATen/Parallel.h>

#if defined(__linux__) && !defined(_OPENMP)
#include <atomic>
#include <exception>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void GOMP_parallel(void (*work)(void*), void* data, unsigned threads, unsigned flags);

namespace acclimate {

template <typename Work>
void parallel_for(int64_t begin, int64_t end, int64_t grain, const Work& work) {
  if (begin >= end) return;
  const int64_t parts = std::min<int64_t>(at::get_num_threads(), at::divup(end - begin, grain));
  if (parts == 1 || at::in_parallel_region()) return work(begin, end);
  const int64_t size = at::divup(end - begin, parts);
  std::atomic<int64_t> next = begin;
  std::atomic_flag failed;
  std::exception_ptr failure;
  auto take_parts = [&] {
    try {
      for (int64_t at = next.fetch_add(size); at < end; at = next.fetch_add(size))
        work(at, std::min(end, at + size));
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };
  GOMP_parallel([](void* own) { (*static_cast<decltype(take_parts)*>(own))(); }, &take_parts, 0, 0);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace acclimate
#else
namespace acclimate {
using at::parallel_for;
}  // namespace acclimate
#endif
