#include "backend/cpu/matmul/arm/neon.h"
#include "backend/cpu/matmul/int8.h"

namespace acclimate::matmul {
namespace {

// x86/avx512_vnni.cpp explains each member.
struct Int8 : Neon {
  static constexpr float kWeightLimit = 127;

  static int32x4_t bits(Vector v) { return vreinterpretq_s32_f32(v); }
  static Vector repeat(uint32_t word) { return vreinterpretq_f32_u32(vdupq_n_u32(word)); }

  static Vector mix_lanes(Vector v) {
    v = multiply_add(v, Vector{1, -1, 1, -1}, vrev64q_f32(v));
    return multiply_add(v, Vector{1, 1, -1, -1}, vextq_f32(v, v, 2));
  }

  static Vector larger_magnitude(Vector largest, Vector v) {
    return vreinterpretq_f32_s32(vmaxq_s32(bits(largest), bits(vabsq_f32(v))));
  }

  static Vector bytes(Vector a, Vector b, Vector c, Vector d) {
    const auto halves = [](Vector low, Vector high) {
      return vqmovn_high_s32(vqmovn_s32(vcvtnq_s32_f32(low)), vcvtnq_s32_f32(high));
    };
    return vreinterpretq_f32_s8(vqmovn_high_s16(vqmovn_s16(halves(a, b)), halves(c, d)));
  }
  static Vector flip(Vector a, Vector mask) { return vreinterpretq_f32_s32(veorq_s32(bits(a), bits(mask))); }

  static Vector add_products(Vector a, Vector b, Vector sum) {
    return vreinterpretq_f32_s32(vdotq_s32(bits(sum), vreinterpretq_s8_f32(a), vreinterpretq_s8_f32(b)));
  }
  static Vector difference(Vector a, Vector b) { return vcvtq_f32_s32(vsubq_s32(bits(a), bits(b))); }
};

}  // namespace

const Int8Kernel kNeonInt8 = int8_kernel_of<Int8>("neon-dot");

}  // namespace acclimate::matmul
