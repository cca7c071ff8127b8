// The products of linear.h on the processor's own matrix kernels. Each returns false, having done nothing,
// where libtorch's product is to be used.
#pragma once

#include "ops/dispatch.h"

namespace acclimate::ops::cpu {

// The name of the kernels that a precision gets on this processor, or null if it has none for it.
const char* matrix_kernels(Precision precision);

bool linear(Precision precision, const at::Tensor& x, const Affine& layer, bool with_bias,
            const at::Tensor& y);

// out [rows, columns] ← left · right, added to what it holds if `accumulate`. An operand may be transposed.
bool multiply(Precision precision, const at::Tensor& left, const at::Tensor& right, const at::Tensor& out,
              bool accumulate);

}  // namespace acclimate::ops::cpu
