// Arrays of fp32, bf16 or fp16, read and written as floats. The format is a branch that all threads take
// alike, which costs a kernel bound by memory nothing, and lets one compiled kernel serve every mix of
// formats.
#pragma once

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#else
#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>
#endif

#include "backend/cuda/kernels/block.h"

namespace acclimate::gpu {

enum class Format : uint8_t { kFp32, kBf16, kFp16 };

ACCLIMATE_DEVICE float widened(uint16_t bits, Format format) {
  if (format == Format::kBf16) return std::bit_cast<float>(uint32_t{bits} << 16U);
#ifdef __CUDACC__
  return __half2float(__ushort_as_half(bits));
#else
  return c10::Half(bits, c10::Half::from_bits());
#endif
}

ACCLIMATE_DEVICE uint16_t rounded(float value, Format format) {
#ifdef __CUDACC__
  return format == Format::kBf16 ? __bfloat16_as_ushort(__float2bfloat16_rn(value))
                                 : __half_as_ushort(__float2half_rn(value));
#else
  return format == Format::kBf16 ? c10::BFloat16(value).x : c10::Half(value).x;
#endif
}

// Four neighbours, which a thread moves in one access.
struct alignas(16) Quad {
  float at[4];

  ACCLIMATE_DEVICE float operator[](int index) const { return at[index]; }
  ACCLIMATE_DEVICE float sum() const { return (at[0] + at[1]) + (at[2] + at[3]); }
};

template <typename F>
ACCLIMATE_DEVICE Quad quad_of(const F& f) {
  return {{f(0), f(1), f(2), f(3)}};
}

ACCLIMATE_DEVICE Quad operator+(const Quad& a, const Quad& b) {
  return quad_of([&](int k) { return a[k] + b[k]; });
}

ACCLIMATE_DEVICE Quad operator*(const Quad& a, const Quad& b) {
  return quad_of([&](int k) { return a[k] * b[k]; });
}

// `data` is aligned for a quad. load() and store() count in quads.
struct Values {
  void* data = nullptr;
  Format format = Format::kFp32;

  ACCLIMATE_DEVICE Quad load(int64_t quad) const {
    if (format == Format::kFp32) return static_cast<const Quad*>(data)[quad];
    const Halves halves = static_cast<const Halves*>(data)[quad];
    return quad_of([&](int k) { return widened(halves.at[k], format); });
  }

  ACCLIMATE_DEVICE void store(int64_t quad, const Quad& values) const {
    if (format == Format::kFp32) {
      static_cast<Quad*>(data)[quad] = values;
    } else {
      const auto half = [&](int k) { return rounded(values[k], format); };
      static_cast<Halves*>(data)[quad] = Halves{{half(0), half(1), half(2), half(3)}};
    }
  }

 private:
  struct alignas(8) Halves {
    uint16_t at[4];
  };
};

}  // namespace acclimate::gpu
