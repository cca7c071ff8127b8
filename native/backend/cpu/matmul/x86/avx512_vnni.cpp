#include "backend/cpu/matmul/int8.h"
#include "backend/cpu/matmul/x86/avx512.h"

namespace acclimate::matmul {
namespace {

struct Int8 : Avx512 {
  static constexpr float kWeightLimit = 127;

  static Vector repeat(uint32_t word) { return (Vector)_mm512_set1_epi32(word); }

  // Walsh and Hadamard's transform of the lanes.
  static Vector mix_lanes(Vector v) {
    const auto step = [&](Vector partners, __mmask16 second) {
      v = multiply_add(v, _mm512_mask_blend_ps(second, broadcast(1), broadcast(-1)), partners);
    };
    step(_mm512_shuffle_ps(v, v, 0xb1), 0xaaaa);
    step(_mm512_shuffle_ps(v, v, 0x4e), 0xcccc);
    step(_mm512_shuffle_f32x4(v, v, 0xb1), 0xf0f0);
    step(_mm512_shuffle_f32x4(v, v, 0x4e), 0xff00);
    return v;
  }

  // Magnitudes are ordered as their bits are, with NaN highest.
  static Vector larger_magnitude(Vector largest, Vector v) {
    return (Vector)_mm512_max_epi32((__m512i)largest, (__m512i)_mm512_abs_ps(v));
  }

  // In an order of its own, which is the same for both operands.
  static Vector bytes(Vector a, Vector b, Vector c, Vector d) {
    return (Vector)_mm512_packs_epi16(_mm512_packs_epi32(_mm512_cvtps_epi32(a), _mm512_cvtps_epi32(b)),
                                      _mm512_packs_epi32(_mm512_cvtps_epi32(c), _mm512_cvtps_epi32(d)));
  }
  static Vector flip(Vector a, Vector bits) { return _mm512_xor_ps(a, bits); }

  static Vector add_products(Vector a, Vector b, Vector sum) {
    // With the intrinsic, GCC copies each sum to another register and back.
    asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
  }
  static Vector difference(Vector a, Vector b) {
    return _mm512_cvtepi32_ps(_mm512_sub_epi32((__m512i)a, (__m512i)b));
  }
};

}  // namespace

const Int8Kernel kAvx512Int8 = int8_kernel_of<Int8>("avx512-vnni");

}  // namespace acclimate::matmul
