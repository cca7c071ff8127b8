// A GPU's memory, graphs and matrix products.
#include "backend/cuda/cuda.h"

#include <ATen/Context.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/empty.h>
#include <c10/core/Event.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <cstring>
#include <mutex>

#include "backend/cuda/launch.h"

namespace acclimate::gpu {
namespace {

int64_t power_of_two_from(int64_t least) { return static_cast<int64_t>(std::bit_ceil<uint64_t>(least)); }

// libtorch does not hand a pinned buffer out again until the copy from it has ended.
at::Tensor pinned_like(const at::Tensor& tensor) {
  return at::empty(tensor.sizes(), at::dtype(tensor.dtype()).pinned_memory(tensor.is_cuda()));
}

}  // namespace

int CudaBackend::capability() const {
  return device().is_cuda() ? cuda_installation().devices.at(device().index()).capability
                            : emulation().capability;
}

at::ScalarType CudaBackend::activation_type(std::optional<Precision> precision) const {
  if (precision == Precision::kFp32) return at::kFloat;
  return capability() >= 80 ? at::kBFloat16 : at::kHalf;
}

// Four sizes to each doubling, all multiples of the products' tiles. Above 256 tokens, under a fifth are
// padding.
Shape CudaBackend::bucket_of(const Shape& shape) const {
  const int64_t stride = std::max<int64_t>(power_of_two_from(shape.tokens) / 8, 64);
  const int64_t tokens = blocks_for(shape.tokens, stride) * stride;
  return {.tokens = tokens,
          .units = 2 * shape.units > shape.tokens ? tokens : std::min(tokens, power_of_two_from(shape.units)),
          .slots = power_of_two_from(shape.slots),
          .longest = std::max<int64_t>(power_of_two_from(shape.longest), 128)};
}

std::unique_ptr<Graphs> CudaBackend::graphs() const {
  return device().is_cuda() ? cuda::graphs(device()) : emulation().eager ? nullptr : emulated_graphs();
}

// libtorch's attention draws its dropout from the device's generator, also in a graph.
void CudaBackend::seed(uint64_t seed) const {
  if (!device().is_cuda()) return;
  at::Generator generator = at::globalContext().defaultGenerator(device());
  const std::scoped_lock lock(generator.mutex());
  generator.set_current_seed(seed);
}

// libtorch's allocator reuses the memory, and while a graph is being captured takes it from that graph's
// pool.
at::Tensor CudaBackend::scratch(at::IntArrayRef sizes, at::ScalarType type) const {
  at::Tensor tensor = Backend::scratch(sizes, type);
  if (device().is_cuda()) return tensor;
  TORCH_CHECK_WITH(OutOfMemoryError, static_cast<int64_t>(tensor.nbytes()) <= emulation().largest_buffer,
                   "The emulated device is out of memory.");
  std::memset(tensor.data_ptr(), 0xff, tensor.nbytes());  // NaN
  return tensor;
}

int64_t CudaBackend::free_bytes() const {
  return device().is_cuda() ? cuda::free_bytes(device()) : emulation().memory;
}

void CudaBackend::upload(std::span<const std::byte> bytes, const at::Tensor& into) const {
  require(recording == nullptr, "no upload inside a graph");
  require(bytes.size() == into.nbytes(), "as many values as their tensor holds");
  if (bytes.empty()) return;
  const c10::DeviceGuard guard(device());
  const at::Tensor host = pinned_like(into);
  std::memcpy(host.data_ptr(), bytes.data(), bytes.size());
  into.copy_(host, /*non_blocking=*/true);
}

Arriving CudaBackend::download(const at::Tensor& values) const {
  const c10::DeviceGuard guard(device());
  const at::Tensor host = pinned_like(values).copy_(values, /*non_blocking=*/true);
  // An emulated copy arrives as late as it may.
  if (!device().is_cuda()) return {host, [](bool wait) { return wait; }};
  const auto copied = std::make_shared<c10::Event>(device().type());
  copied->record(c10::impl::VirtualGuardImpl(device().type()).getStream(device()));
  return {host, [copied](bool wait) {
            if (wait) copied->synchronize();
            return copied->query();
          }};
}

at::Tensor CudaBackend::operand(const Weight& weight, at::ScalarType type) const {
  if (type == at::kFloat) return weight.values.flatten(1);
  if (!weight.forms) return (weight.halves.defined() ? weight.halves : weight.values.to(type)).flatten(1);
  at::Tensor& kept = (*weight.forms)[static_cast<size_t>(type)];
  if (!kept.defined()) {
    require(recording == nullptr, "no weight made inside a graph");
    kept = weight.values.to(type).flatten(1);
  }
  return kept;
}

void CudaBackend::multiply(Precision precision, const at::Tensor& left, const at::Tensor& right,
                           at::Tensor out, bool accumulate) const {
  if (left.dtype() == out.dtype()) return Backend::multiply(precision, left, right, out, accumulate);
  require(accumulate, "only a sum in another type than its operands");
  if (out.is_cuda()) {
    at::addmm_out(out, out, left, right, at::kFloat);
  } else {
    out.addmm_(left.to(at::kFloat), right.to(at::kFloat));  // libtorch mixes types only on CUDA
  }
}

}  // namespace acclimate::gpu
