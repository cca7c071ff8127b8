#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include <vector>

#include "gpu/device.h"

namespace acclimate {

// A frame on this thread's stack of reusable float buffers. Fresh memory would cost a page fault for each
// 4 KB in every step. What a frame hands out is valid until it ends, and only the newest frame hands out.
// On a GPU it hands out fresh tensors, since a graph must not hold the address of a buffer that may move.
class Workspace {
 public:
  explicit Workspace(at::Device device) : device_(device), base_(stack().used) {}
  ~Workspace() { stack().used = base_; }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  // [rows, columns], with any contents. Only a GPU has other types than float.
  at::Tensor take(int64_t rows, int64_t columns, at::ScalarType type = at::kFloat) {
    if (ops::on_gpu(device_)) return gpu::scratch(device_, {rows, columns}, type);
    Stack& all = stack();
    if (all.used == all.buffers.size()) all.buffers.emplace_back();
    at::Tensor& buffer = all.buffers[all.used++];
    const int64_t size = rows * columns;
    if (!buffer.defined() || buffer.numel() < size || buffer.device() != device_) {
      buffer.reset();
      buffer = at::empty({size + size / 4}, at::TensorOptions(device_).dtype(at::kFloat));
    }
    return buffer.narrow(0, 0, size).view({rows, columns});
  }

  static void free_unused() { stack().buffers.resize(stack().used); }

 private:
  struct Stack {
    std::vector<at::Tensor> buffers;
    size_t used = 0;
  };

  static Stack& stack() {
    static thread_local Stack instance;
    return instance;
  }

  at::Device device_;
  size_t base_;
};

}  // namespace acclimate
