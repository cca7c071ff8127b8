#include <ATen/Context.h>
#include <ATen/ops/empty.h>
#include <c10/util/ScopeExit.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/matmul/matmul.h"
#include "backend/machine.h"

namespace acclimate::cpu {
namespace {

// Null where libtorch multiplies.
const matmul::Kernel* float_kernel(Precision precision) {
  const matmul::Kernels& kernels = matmul::kernels();
  return precision == Precision::kBf16 && (kernels.bf16 != nullptr || kernels.amx) ? kernels.bf16
                                                                                   : kernels.fp32;
}

// At "medium", oneDNN rounds fp32 operands to bf16 for AMX, and sums in fp32.
template <typename Multiply>
void with_libtorch(Precision precision, const Multiply& multiply) {
  if (precision != Precision::kBf16 || !matmul::kernels().amx) return multiply();
  at::globalContext().setFloat32MatmulPrecision("medium");
  const auto restore = c10::make_scope_exit([] { at::globalContext().setFloat32MatmulPrecision("highest"); });
  multiply();
}

matmul::Matrix matrix_of(const at::Tensor& tensor) {
  if (tensor.size(1) == 1 || tensor.stride(1) == 1) return {tensor.const_data_ptr<float>(), tensor.stride(0)};
  TORCH_CHECK(tensor.size(0) == 1 || tensor.stride(0) == 1, "a product needs contiguous rows or columns");
  return {tensor.const_data_ptr<float>(), 1, tensor.stride(1)};
}

matmul::Product product_of(const at::Tensor& left, const at::Tensor& right, const at::Tensor& out) {
  TORCH_CHECK(left.size(0) == out.size(0) && left.size(1) == right.size(0) && right.size(1) == out.size(1),
              "a product needs matching shapes");
  return {out.size(0),      left.size(1), out.size(1), matrix_of(left),
          matrix_of(right), floats(out),  out.size(1)};
}

const float* int8_panels(const matmul::Int8Kernel& kernel, const Weight& weight) {
  at::Tensor& kept = (*weight.forms)[static_cast<size_t>(at::kChar)];
  if (!kept.defined()) {
    const int64_t columns = weight.values.size(0);
    const int64_t depth = weight.values.numel() / columns;
    const at::Tensor panels = at::empty({matmul::prepared_size(kernel, columns, depth)}, at::kFloat);
    matmul::prepare(kernel, floats(weight.values), columns, depth, floats(panels));
    kept = panels;
  }
  return floats(kept);
}

}  // namespace

void CpuBackend::linear(Precision precision, const at::Tensor& x, const Weight& weight,
                        const at::Tensor& bias, at::Tensor y) const {
  const matmul::Kernel* kernel = float_kernel(precision);
  const matmul::Int8Kernel* int8 = matmul::kernels().int8;
  const bool quantises =
      precision == Precision::kInt8 && int8 != nullptr && weight.forms && x.is_contiguous();
  if ((kernel == nullptr && !quantises) || x.numel() == 0 || y.numel() == 0)
    return with_libtorch(precision, [&] { Backend::linear(precision, x, weight, bias, y); });
  matmul::Product product = product_of(x, operand(weight, at::kFloat).t(), y);
  product.bias = floats(bias);
  if (quantises) {
    matmul::multiply(*int8, product, int8_panels(*int8, weight));
  } else {
    matmul::multiply(*kernel, product);
  }
}

void CpuBackend::multiply(Precision precision, const at::Tensor& left, const at::Tensor& right,
                          at::Tensor out, bool accumulate) const {
  const matmul::Kernel* kernel = float_kernel(precision);
  if (kernel == nullptr || left.numel() == 0 || out.numel() == 0)
    return with_libtorch(precision, [&] { Backend::multiply(precision, left, right, out, accumulate); });
  matmul::Product product = product_of(left, right, out);
  product.accumulate = accumulate;
  matmul::multiply(*kernel, product);
}

}  // namespace acclimate::cpu

const char* acclimate::matrix_kernels(Precision precision) {
  const matmul::Kernels& kernels = matmul::kernels();
  if (precision == Precision::kFp32) return kernels.fp32 != nullptr ? kernels.fp32->name : "libtorch";
  if (precision == Precision::kBf16 && kernels.amx) return "onednn-amx";
  if (precision == Precision::kBf16 && kernels.bf16 != nullptr) return kernels.bf16->name;
  if (precision == Precision::kInt8 && kernels.int8 != nullptr) return kernels.int8->name;
  return nullptr;
}
