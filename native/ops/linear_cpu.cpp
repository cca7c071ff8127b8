#include "ops/linear_cpu.h"

#include <ATen/ops/empty.h>

#include "matmul/matmul.h"

namespace acclimate::ops::cpu {
namespace {

const matmul::Kernel* float_kernel(Precision precision) {
  const matmul::Kernels& kernels = matmul::kernels();
  return precision == Precision::kBf16 && kernels.bf16 != nullptr ? kernels.bf16 : kernels.fp32;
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

const float* int8_panels(const matmul::Int8Kernel& kernel, const Affine& layer) {
  Prepared& prepared = *layer.prepared;
  if (prepared.precision != Precision::kInt8) {
    const int64_t columns = layer.weight.size(0);
    const int64_t depth = layer.weight.size(1);
    const at::Tensor panels = at::empty({matmul::prepared_size(kernel, columns, depth)}, at::kFloat);
    matmul::prepare(kernel, floats(layer.weight), columns, depth, floats(panels));
    prepared = {Precision::kInt8, panels};
  }
  return floats(prepared.values);
}

}  // namespace

const char* matrix_kernels(Precision precision) {
  const matmul::Kernels& kernels = matmul::kernels();
  if (precision == Precision::kFp32) return kernels.fp32 != nullptr ? kernels.fp32->name : "libtorch";
  if (precision == Precision::kBf16 && kernels.bf16 != nullptr) return kernels.bf16->name;
  if (precision == Precision::kInt8 && kernels.int8 != nullptr) return kernels.int8->name;
  return nullptr;
}

bool linear(Precision precision, const at::Tensor& x, const Affine& layer, bool with_bias,
            const at::Tensor& y) {
  const matmul::Kernel* kernel = float_kernel(precision);
  if (kernel == nullptr || x.numel() == 0 || y.numel() == 0) return false;
  matmul::Product product = product_of(x, layer.weight.t(), y);
  if (with_bias) product.bias = floats(layer.bias);
  const matmul::Int8Kernel* int8 = matmul::kernels().int8;
  if (precision == Precision::kInt8 && int8 != nullptr && layer.prepared && x.is_contiguous()) {
    matmul::multiply(*int8, product, int8_panels(*int8, layer));
  } else {
    matmul::multiply(*kernel, product);
  }
  return true;
}

bool multiply(Precision precision, const at::Tensor& left, const at::Tensor& right, const at::Tensor& out,
              bool accumulate) {
  const matmul::Kernel* kernel = float_kernel(precision);
  if (kernel == nullptr || left.numel() == 0 || out.numel() == 0) return false;
  matmul::Product product = product_of(left, right, out);
  product.accumulate = accumulate;
  matmul::multiply(*kernel, product);
  return true;
}

}  // namespace acclimate::ops::cpu
