#include "backend/cpu/matmul/x86/avx2.h"

#include "backend/cpu/matmul/blocks.h"
#include "backend/cpu/matmul/int8.h"

namespace acclimate::matmul {
namespace {

// avx512_vnni.cpp explains each member.
struct Int8 : Avx2 {
  static constexpr int kTileRows = 5;
  // Pairs of products are added in 16 bits, which hold 2 · 255 · 64.
  static constexpr float kWeightLimit = 64;

  static Vector repeat(uint32_t word) { return (Vector)_mm256_set1_epi32(word); }

  static Vector mix_lanes(Vector v) {
    v = multiply_add(v, _mm256_setr_ps(1, -1, 1, -1, 1, -1, 1, -1), _mm256_shuffle_ps(v, v, 0xb1));
    v = multiply_add(v, _mm256_setr_ps(1, 1, -1, -1, 1, 1, -1, -1), _mm256_shuffle_ps(v, v, 0x4e));
    return multiply_add(v, _mm256_setr_ps(1, 1, 1, 1, -1, -1, -1, -1), _mm256_permute2f128_ps(v, v, 1));
  }

  static Vector larger_magnitude(Vector largest, Vector v) {
    return (Vector)_mm256_max_epi32((__m256i)largest, (__m256i)_mm256_andnot_ps(broadcast(-0.0F), v));
  }

  static Vector bytes(Vector a, Vector b, Vector c, Vector d) {
    return (Vector)_mm256_packs_epi16(_mm256_packs_epi32(_mm256_cvtps_epi32(a), _mm256_cvtps_epi32(b)),
                                      _mm256_packs_epi32(_mm256_cvtps_epi32(c), _mm256_cvtps_epi32(d)));
  }
  static Vector flip(Vector a, Vector bits) { return _mm256_xor_ps(a, bits); }

  static Vector add_products(Vector a, Vector b, Vector sum) {
    const __m256i products =
        _mm256_madd_epi16(_mm256_maddubs_epi16((__m256i)a, (__m256i)b), _mm256_set1_epi16(1));
    asm("vpaddd %1, %0, %0" : "+x"(sum) : "x"(products));
    return sum;
  }
  static Vector difference(Vector a, Vector b) {
    return _mm256_cvtepi32_ps(_mm256_sub_epi32((__m256i)a, (__m256i)b));
  }
};

}  // namespace

const Kernel kAvx2 = kernel_of<Fp32<Avx2>>("avx2");
const Int8Kernel kAvx2Int8 = int8_kernel_of<Int8>("avx2");

}  // namespace acclimate::matmul
