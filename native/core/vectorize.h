// Plain loops that the compiler vectorises once for each instruction set; the loader picks among them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12
#define ACCLIMATE_VECTORIZED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#elif defined(__x86_64__) && defined(__GLIBC__) && (!defined(__clang__) || __clang_major__ >= 14)
#define ACCLIMATE_VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define ACCLIMATE_VECTORIZED
#endif

// What a vectorised function calls must be inlined, or it is compiled for the oldest processors alone.
#ifdef __CUDACC__
#define ACCLIMATE_INLINE __host__ __device__ __forceinline__
#elif defined(_MSC_VER)
#define ACCLIMATE_INLINE __forceinline
#else
#define ACCLIMATE_INLINE inline __attribute__((always_inline))
#endif

namespace acclimate {

// e^x for x ≤ 0, to float precision, as 2^n · e^r with |r| ≤ ln 2 / 2. A NaN stays one.
ACCLIMATE_INLINE float exp_of_negative(float x) {
  constexpr float kRounder = 12582912.0F;  // 1.5 · 2^23: adding it leaves the nearest integer in the low bits
  x = x < -87.0F ? -87.0F : x;
  const float shifted = x * 1.44269504F + kRounder;
  const float n = shifted - kRounder;
  const float r = x - n * 0.693359375F + n * 2.12194440e-4F;  // ln 2 in two parts, the first exact
  float series = 1.0F / 5040;
  series = series * r + 1.0F / 720;
  series = series * r + 1.0F / 120;
  series = series * r + 1.0F / 24;
  series = series * r + 1.0F / 6;
  series = series * r + 0.5F;
  series = series * r + 1.0F;
  series = series * r + 1.0F;
  return series * std::bit_cast<float>((std::bit_cast<uint32_t>(shifted) + 127U) << 23U);
}

}  // namespace acclimate
