// What a run's checkpoint stores of an object: its tensors' bytes, end to end, with no header. Their order is
// part of the checkpoint's format (docs/storage.md).
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "infer/outputs.h"

namespace acclimate {

// A view of an object: it follows the object's changes, and loading it changes the object.
class State {
 public:
  // Contiguous, on any device.
  explicit State(std::vector<at::Tensor> tensors, std::function<void()> after_load = nullptr);
  explicit State(const std::shared_ptr<Outputs>& outputs);

  int64_t bytes() const { return bytes_; }
  // Both return the checksum of the bytes. With no file, save() only computes that.
  uint64_t save(const std::optional<std::string>& file) const;
  uint64_t load(const std::string& file) const;
  // Sets it on every rank to what it is on rank `from`. Its tensors must be floats.
  void share(const Team& team, int from) const;

 private:
  int64_t bytes_ = 0;
  size_t count_;
  std::function<at::Tensor(size_t index)> tensor_at_;
  std::function<void(size_t index, const at::Tensor& tensor)> on_loaded_;
};

}  // namespace acclimate
