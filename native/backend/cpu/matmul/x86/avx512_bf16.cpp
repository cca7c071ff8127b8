#include "backend/cpu/matmul/blocks.h"
#include "backend/cpu/matmul/x86/avx512.h"

namespace acclimate::matmul {
namespace {

struct Bf16 : Avx512 {
  static constexpr int64_t kWordValues = 2;
  static constexpr int64_t kBlockWords = 384;
  static constexpr int64_t kBlockColumns = 256;

  static Vector rounded(Vector low, Vector high) { return (Vector)_mm512_cvtne2ps_pbh(high, low); }

  static Vector along(const float* from, int64_t depth) {
    return rounded(load(from, depth), load(from + kLanes, depth - kLanes));
  }
  static Vector across(const float* from, int64_t stride, int64_t depth, int64_t lines) {
    Vector even = load(from, lines);
    Vector odd = depth > 1 ? load(from + stride, lines) : broadcast(0);
    interleave(even, odd);
    return rounded(even, odd);
  }
  static Vector add_products(Vector a, Vector b, Vector sum) {
    return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b);
  }
};

}  // namespace

const Kernel kAvx512Bf16 = kernel_of<Bf16>("avx512-bf16");

}  // namespace acclimate::matmul
