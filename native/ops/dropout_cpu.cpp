#include "ops/rows_cpu.h"

namespace acclimate::ops::cpu {
namespace {

ACCLIMATE_VECTORIZED void drop_row(float* x, int64_t row, int64_t width, Mask mask) {
  mask.apply(x + row * width, row, 0, width);
}

}  // namespace

void dropout(Shape shape, float* x, Mask mask) {
  for_rows(shape, [&](int64_t row) { drop_row(x, row, shape.width, mask); });
}

}  // namespace acclimate::ops::cpu
