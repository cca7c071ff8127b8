// A GPU, or its emulation, as the rest of the engine sees it. All work goes to the device's current stream.
#pragma once

#include <optional>
#include <span>

#include "ops/dispatch.h"

namespace acclimate::gpu {

// Ten times the major number, plus the minor.
int capability(at::Device device);
int64_t free_bytes(at::Device device);

// Of hidden states and of the operands of their products: 16 bits, unless fp32 is asked for.
at::ScalarType activation_type(at::Device device, std::optional<ops::Precision> precision);

// With any contents: the emulation's are NaN. libtorch's allocator reuses the memory, and while a graph is
// being captured takes it from that graph's pool.
at::Tensor scratch(at::Device device, at::IntArrayRef sizes, at::ScalarType dtype = at::kFloat);

// Copies the values aside and returns without waiting for the device.
void upload(std::span<const std::byte> bytes, const at::Tensor& into);

template <typename T>
at::Tensor uploaded(at::Device device, const std::vector<T>& values) {
  at::Tensor tensor = scratch(device, {static_cast<int64_t>(values.size())}, c10::CppTypeToScalarType<T>());
  upload(std::as_bytes(std::span(values)), tensor);
  return tensor;
}

// Sets the first rows of `out` to the pieces, end to end, in few launches.
void concatenate(const std::vector<at::Tensor>& pieces, const at::Tensor& out);

// libtorch's attention draws its dropout from the device's generator, also in a graph.
void seed_generator(at::Device device, uint64_t seed);

bool is_out_of_memory(const c10::Error& error);

// Runs work(). Whenever that exhausts the device, it calls shed() to free what can be spared, halves
// `most_tokens`, and starts again. It gives up once a micro-batch of `least_tokens` has failed after shed().
void within_memory(int64_t& most_tokens, int64_t batch_tokens, int64_t least_tokens,
                   const std::function<void()>& work, const std::function<void()>& shed);

}  // namespace acclimate::gpu
