#include "ops/linear_cpu.h"

namespace acclimate::ops::cpu {

const char* matrix_kernels(Precision precision) {
  return precision == Precision::kFp32 ? "libtorch" : nullptr;
}

bool linear(Precision, const at::Tensor&, const Affine&, bool, const at::Tensor&) { return false; }

bool multiply(Precision, const at::Tensor&, const at::Tensor&, const at::Tensor&, bool) { return false; }

}  // namespace acclimate::ops::cpu
