#include "backend/cpu/rows.h"

namespace acclimate::cpu {
namespace {

ACCLIMATE_VECTORIZED void rotate_row(float* row, int64_t width, const float* cosines, const float* sines,
                                     int64_t half) {
  for (float* a = row; a != row + width; a += 2 * half) {
#pragma omp simd
    for (int64_t i = 0; i < half; ++i) {
      const float first = a[i];
      a[i] = first * cosines[i] - a[half + i] * sines[i];
      a[half + i] = a[half + i] * cosines[i] + first * sines[i];
    }
  }
}

}  // namespace

void CpuBackend::rotate(const at::Tensor& qkv, const at::Tensor& positions, const at::Tensor& cosines,
                        const at::Tensor& sines) const {
  const int64_t half = cosines.size(1);
  for_rows(qkv, [&, rows = floats(qkv), places = positions.const_data_ptr<int64_t>(), c = floats(cosines),
                 s = floats(sines)](int64_t row, int64_t width) {
    rotate_row(rows + row * width, width / 3 * 2, c + places[row] * half, s + places[row] * half, half);
  });
}

}  // namespace acclimate::cpu
